"""What chains of matched detections show of the detector, and of how its subjects move."""

import numpy as np

from footfall.core.jit import kernel
from footfall.linking.matching import CHANNELS, Seen

FIRST_JITTER = np.array([0.08, 0.08, 0.08, 0.12])
FIRST_SPEED = np.array([1.2, 0.5, 0.2, 0.1])
"""Wide enough for any detector of people, and worth a few measurements."""
_PRIOR_WEIGHT = 3.0
_LEAST_JITTER = np.array([0.012, 0.012, 0.008, 0.03])
_LEAST_SPEED = np.array([0.4, 0.12, 0.04, 0.03])
_WHILE = 0.3
"""Seconds over which lasting errors and speeds are measured."""
_FROM_MEAN = np.sqrt(np.pi / 2)
"""From the mean size of normal values to their deviation. The mean shrugs off outliers, and unlike
the median it is not zero when boxes snap to a grid."""


@kernel(fastmath=True, error_model="numpy")
def measure_chains(
    seen: Seen, nodes: np.ndarray, bounds: np.ndarray, trust: np.ndarray, placed: int
) -> tuple[np.ndarray, ...]:
    """Return how far each detection lies off its neighbours' line, and three measures of each kind.

    The first is in units of the jitter, over the first `placed` channels, and is -1 at the ends of
    chains. The others are (kinds, CHANNELS): the jitter, a gait's wander, and the speed.
    """
    times, _, step, kind, value, scale, variance, gait = seen[:8]
    lag = max(round(_WHILE / seen.period), 2)
    bends, off = np.zeros(value.shape), np.full(len(value), -1.0)
    jitter, wander, speed = np.zeros((3, len(gait), CHANNELS))
    near, far = np.full((2, len(gait)), _PRIOR_WEIGHT)
    for chain in range(len(bounds) - 1):
        start, stop = bounds[chain], bounds[chain + 1]
        for k in range(start + 1, stop - 1):
            h, i, j = nodes[k - 1], nodes[k], nodes[k + 1]
            share = (times[step[i]] - times[step[h]]) / (times[step[j]] - times[step[h]])
            off[i], near[kind[i]] = 0.0, near[kind[i]] + trust[i]
            for c in range(CHANNELS):
                bend = value[h, c] + share * (value[j, c] - value[h, c]) - value[i, c]
                unit = np.sqrt(1.5 * variance[i, c]) * (scale[i] if c < 2 else 1)
                bends[i, c] = _FROM_MEAN * FIRST_JITTER[c] * abs(bend) / unit
                jitter[kind[i], c] += trust[i] * bends[i, c]
            if start <= k - lag and k + lag < stop:
                h, j = nodes[k - lag], nodes[k + lag]
                seconds, far[kind[i]] = times[step[j]] - times[step[h]], far[kind[i]] + trust[i]
                for c in range(CHANNELS):
                    weight = trust[i] * _FROM_MEAN / (scale[i] if c < 2 else 1)
                    wander[kind[i], c] += weight * abs(value[h, c] + value[j, c] - 2 * value[i, c])
                    speed[kind[i], c] += weight * abs(value[j, c] - value[h, c]) / seconds
    for k in range(len(gait)):
        for c in range(CHANNELS):
            own = (jitter[k, c] + _PRIOR_WEIGHT * FIRST_JITTER[c] / 2) / near[k]
            jitter[k, c] = own = max(own, _LEAST_JITTER[c])
            # A bend over a while has the variance 6 jitter^2 + 2 wander while.
            bend = (wander[k, c] + _PRIOR_WEIGHT * 3 * own) / far[k]
            wander[k, c] = max(bend**2 - 6 * own**2, own**2) / (2 * _WHILE)
            speed[k, c] = max(
                (speed[k, c] + _PRIOR_WEIGHT * gait[k, c, 0]) / far[k], _LEAST_SPEED[c]
            )
    for i in range(len(off)):
        for c in range(placed):
            off[i] += bends[i, c] / jitter[kind[i], c] / placed
    return off, jitter, wander, speed
