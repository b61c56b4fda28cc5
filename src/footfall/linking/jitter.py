"""What chains of matched detections show of the detector, and of how its subjects move."""

import numpy as np
from numba import njit

from footfall.linking.matching import CHANNELS, Seen

_WHILE = 0.3
"""Seconds over which lasting errors and speeds are measured."""
_FROM_MEAN = np.sqrt(np.pi / 2)
"""From the mean size of normal values to their deviation. The mean shrugs off outliers, and unlike
the median it is not zero when boxes snap to a grid."""


@njit(cache=True, fastmath=True)
def measure_chains(
    seen: Seen, nodes: np.ndarray, bounds: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far each detection lies off its neighbours' line, and the habits of each kind.

    The first is (n, CHANNELS), in units of `seen.variance`'s deviation, and -1 where unknown. The
    second is (kinds, 3, CHANNELS): the weight of the evidence, and the deviations of the change in
    velocity times a while, and of the velocity.
    """
    times, _, step, kind, value, scale, variance, gait = seen[:8]
    period = seen.period
    lag = max(round(_WHILE / max(period, 1e-6)), 2)
    off, habits = np.full(value.shape, -1.0), np.zeros((len(gait), 3, CHANNELS))
    for chain in range(len(bounds) - 1):
        start, stop = bounds[chain], bounds[chain + 1]
        for k in range(start + 1, stop - 1):
            h, i, j = nodes[k - 1], nodes[k], nodes[k + 1]
            share = (times[step[i]] - times[step[h]]) / (times[step[j]] - times[step[h]])
            for c in range(CHANNELS):
                bend = value[h, c] + share * (value[j, c] - value[h, c]) - value[i, c]
                unit = np.sqrt(1.5 * variance[i, c]) * (scale[i] if c < 2 else 1)
                off[i, c] = _FROM_MEAN * abs(bend) / unit
            if start <= k - lag and k + lag < stop:
                h, j = nodes[k - lag], nodes[k + lag]
                seconds = times[step[j]] - times[step[h]]
                for c in range(CHANNELS):
                    weight = trust[i] * _FROM_MEAN / (scale[i] if c < 2 else 1)
                    bend = value[h, c] + value[j, c] - 2 * value[i, c]
                    habits[kind[i], 0, c] += trust[i]
                    habits[kind[i], 1, c] += weight * abs(bend)
                    habits[kind[i], 2, c] += weight * abs(value[j, c] - value[h, c]) / seconds
    return off, habits
