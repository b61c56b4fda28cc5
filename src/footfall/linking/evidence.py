"""What the default linker knows of each detection, and the costs that follow from two of them."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from footfall.compiling import kernel
from footfall.linking.motion import Gait

_FLOW_OUTLIER = 8.0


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


@kernel
def misfit(squared: float, dimensions: int, outlier: float) -> float:
    """Student's t: half the squared Mahalanobis distance at first, then ever less."""
    return (outlier + dimensions) / 2 * math.log1p(squared / outlier)


@njit(inline="always")
def unseen_cost(tail: int, head: int, seen: Evidence) -> float:
    """Going unseen is dear, and staying unseen less so: an occlusion lasts, and an exit longer."""
    skipped = seen.time[head] - seen.following[tail]
    rate = seen.prices.staying_hidden * (0.3 + 0.35 * (seen.depth[tail] + seen.depth[head]))
    return (skipped > 0) * (seen.prices.vanishing + rate * math.log1p(skipped / 0.5))


@kernel
def flow_costs(tail: np.ndarray, head: np.ndarray, seen: Evidence, error: float) -> np.ndarray:
    """Cost each link by how far the velocities at both of its ends, good to `error`, miss it."""
    costs = np.empty(len(tail))
    for link in range(len(tail)):
        i, j = tail[link], head[link]
        seconds, moved = seen.time[j] - seen.time[i], seen.position[j] - seen.position[i]
        costs[link] = unseen_cost(i, j, seen)
        for velocity in (seen.ahead[i], seen.behind[j]):
            known = not math.isnan(velocity.real)
            doubt = seconds * (error if known else seen.gait.speed)
            spread = seen.variance[i] + seen.variance[j] + doubt**2
            astray = moved - seconds * velocity if known else moved
            squared = (astray.real**2 + astray.imag**2) / spread
            costs[link] += (math.log(2 * math.pi * spread) + misfit(squared, 2, _FLOW_OUTLIER)) / 2
    return costs
