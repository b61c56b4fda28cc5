"""The costs of being absent: of a gap in a track, and of a track's birth and death."""

import math

import numpy as np

from footfall.core.config.linking import BirthCost, GapCost
from footfall.core.jit import scalar_kernel
from footfall.linking.measurements import Measurements

_SHORTEST_BREAK = 2.0
"""Seconds with no step, or three periods if that is more, which no track is expected to outlast."""


@scalar_kernel
def gap_cost(
    m: Measurements, i: int, step: int, cost: GapCost, relief: float, spared: float = 0.0
) -> float:
    """Return the cost of going undetected between detection i and a later step.

    That is dear, and staying so less: occlusions last. A break in the steps counts as a gap.
    `relief` is the share of the growth that is spared, and `spared` that of the onset.
    """
    seconds = m.times[step] - min(m.times[m.step[i] + 1], m.time[i] + m.longest_step)
    onset, growth = cost.onset * (1 - spared), cost.growth * (1 - relief)
    return onset + growth * math.log(1 + seconds / cost.timescale) if seconds > 0 else 0.0


def birth_costs(
    m: Measurements, step: np.ndarray, inside: np.ndarray, cost: BirthCost
) -> tuple[np.ndarray, np.ndarray]:
    """Return the costs of a birth and of a death at these steps, `inside` metres into the view."""
    breaks = np.ones(len(m.times) + 1, bool)
    breaks[1:-1] = m.times[1:] - m.times[:-1] > max(_SHORTEST_BREAK, 3 * m.period)
    usual = np.interp(inside, (0, cost.margin), (cost.border, cost.inner))
    return np.where(breaks[step], cost.border, usual), np.where(
        breaks[step + 1], cost.border, usual
    )
