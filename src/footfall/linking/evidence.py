"""What the default linker knows of each detection, and the costs that follow from two of them."""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.jit import kernel
from footfall.linking.motion import Gait

_FLOW_OUTLIER = 8
"""As `misfit` takes it; even, so that its power is whole."""


class Prices(NamedTuple):
    vanishing: float = 2.5
    """The cost of being missed at all."""
    staying_hidden: float = 3.5
    """The cost of being missed for e times as long."""
    longest_gap: float = 10.0
    longest_exit: float = 4.0
    """Seconds off the tracked floor after which whoever comes in starts a new track."""
    flow: float = 0.5
    """The weight of the network's flow beside the tracks' own motion."""
    outlier: float = 15.0
    """The squared Mahalanobis distance at which a jump starts to count for less."""


class Evidence(NamedTuple):
    """Columns over the detections, and the constants that weigh them."""

    time: np.ndarray
    following: np.ndarray
    """The time of the next step."""
    position: np.ndarray
    variance: np.ndarray
    ahead: np.ndarray
    behind: np.ndarray
    entry: np.ndarray
    exit: np.ndarray
    depth: np.ndarray
    """From 0 at the edge of the visible floor to 1 well inside it."""
    gait: Gait
    prices: Prices

    def of(self, rows: np.ndarray) -> Evidence:
        columns = self._asdict().items()
        taken: dict = {k: v[rows] for k, v in columns if isinstance(v, np.ndarray)}
        return self._replace(**taken)


@kernel
def misfit(squared: float, dimensions: int, outlier: float) -> float:
    """Student's t: half the squared Mahalanobis distance at first, then ever less."""
    return (outlier + dimensions) / 2 * math.log1p(squared / outlier)


@kernel
def unseen_cost(skipped: float, depths: float, prices: Prices) -> float:
    """Going unseen is dear, and staying unseen less so: an occlusion lasts, and an exit longer.

    `skipped` is in seconds, and `depths` is the sum of those at both ends.
    """
    if skipped <= 0:
        return 0.0
    rate = prices.staying_hidden * (0.3 + 0.35 * depths)
    return prices.vanishing + rate * math.log(1 + skipped / 0.5)


def flow_costs(tail: np.ndarray, head: np.ndarray, seen: Evidence, error: float) -> np.ndarray:
    """Cost each link by how far the velocities at both of its ends, good to `error`, miss it."""
    costs = np.empty(len(tail))  # By NumPy, for its huge pages.
    _flow_costs(tail, head, seen, error, costs)
    return costs


@kernel(error_model="numpy")
def _flow_costs(
    tail: np.ndarray, head: np.ndarray, seen: Evidence, error: float, costs: np.ndarray
) -> None:
    time, following, position, variance, ahead, behind, _, _, depth, gait, prices = seen
    for link in range(len(tail)):
        i, j = tail[link], head[link]
        seconds, moved = time[j] - time[i], position[j] - position[i]
        spreads = misfits = 1.0  # Multiplied, to take one logarithm for both ends.
        for velocity in (ahead[i], behind[j]):
            known = not math.isnan(velocity.real)
            spread = variance[i] + variance[j] + (seconds * (error if known else gait.speed)) ** 2
            astray = moved - seconds * velocity if known else moved
            spreads *= 2 * math.pi * spread
            misfits *= 1 + (astray.real**2 + astray.imag**2) / (spread * _FLOW_OUTLIER)
        costs[link] = math.log(spreads * misfits ** (_FLOW_OUTLIER // 2 + 1)) / 2
        costs[link] += unseen_cost(time[j] - following[i], depth[i] + depth[j], prices)
