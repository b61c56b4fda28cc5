"""Measurement noise, diffusion and speed, from chains of matched detections."""

import numpy as np

from footfall.core.jit import fast_kernel
from footfall.linking.chains import Chains
from footfall.linking.measurements import DIFFUSION, NOISE, SPEED, Measurements, coordinate

PRIOR_NOISE = np.array([0.08, 0.08, 0.08, 0.12])
PRIOR_SPEED = np.array([1.2, 0.5, 0.2, 0.1])
"""For each channel of a box: wide enough for any detector of people."""
_PRIOR_WEIGHT = 3.0
_LEAST_NOISE = np.array([0.012, 0.012, 0.008, 0.03])
_LEAST_SPEED = np.array([0.4, 0.12, 0.04, 0.03])
_FROM_MEAN = np.sqrt(np.pi / 2)
"""From the mean size of normal values to their deviation. The mean shrugs off outliers, and unlike
the median it is not zero when boxes snap to a grid."""


@fast_kernel
def motion_statistics(
    m: Measurements, chains: Chains, trust: np.ndarray, seconds: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each detection's residual, and `m.motion` as measured, with no time constant.

    The residual is the distance from its neighbours' line, whose variance is 1.5 noise^2, over the
    usual one; it is -1 at the ends of chains. Over `seconds` either way, the second difference has
    the variance 6 noise^2 + 2 seconds diffusion^2.
    """
    rows, value, lag = chains.rows, m.value, max(round(seconds / m.period), 2)
    off, residual = np.zeros(value.shape), np.full(len(value), -1.0)
    sums, channels = np.zeros(m.motion.shape), value.shape[1]
    near, far = np.full((2, len(sums)), _PRIOR_WEIGHT)
    for chain in range(len(chains.bounds) - 1):
        start, stop = chains.bounds[chain], chains.bounds[chain + 1]
        for k in range(start + 1, stop - 1):
            h, i, j = rows[k - 1], rows[k], rows[k + 1]
            kind, share = m.kind[i], (m.time[i] - m.time[h]) / (m.time[j] - m.time[h])
            residual[i], near[kind] = 0.0, near[kind] + trust[i]
            for c in range(channels):
                apart = (1 - share) * coordinate(m, h, c, m.bearing[i])
                apart += share * coordinate(m, j, c, m.bearing[i]) - coordinate(
                    m, i, c, m.bearing[i]
                )
                unit = np.sqrt(1.5 * m.variance[i, c]) * (m.scale[i] if c < 2 else 1)
                off[i, c] = _FROM_MEAN * m.motion[kind, c, NOISE] * abs(apart) / unit
                sums[kind, c, NOISE] += trust[i] * off[i, c]
            if start <= k - lag and k + lag < stop:
                h, j, far[kind] = rows[k - lag], rows[k + lag], far[kind] + trust[i]
                share = (m.time[i] - m.time[h]) / (m.time[j] - m.time[h])
                for c in range(channels):
                    weight = trust[i] * _FROM_MEAN / (m.scale[i] if c < 2 else 1)
                    back, ahead = value[i, c] - value[h, c], value[j, c] - value[i, c]
                    sums[kind, c, DIFFUSION] += weight * 2 * abs(share * (ahead + back) - back)
                    sums[kind, c, SPEED] += weight * abs(ahead + back) / (m.time[j] - m.time[h])
    for kind, c in np.ndindex(len(sums), channels):
        own = sums[kind, c]
        noise = (own[NOISE] + _PRIOR_WEIGHT * PRIOR_NOISE[c] / 2) / near[kind]
        own[NOISE] = noise = max(noise, _LEAST_NOISE[c])
        second = (own[DIFFUSION] + _PRIOR_WEIGHT * 3 * noise) / far[kind]
        own[DIFFUSION] = np.sqrt(max(second**2 - 6 * noise**2, noise**2) / (2 * seconds))
        speed = (own[SPEED] + _PRIOR_WEIGHT * m.motion[kind, c, SPEED]) / far[kind]
        own[SPEED] = max(speed, _LEAST_SPEED[c])
    for i in range(len(residual)):
        for c in range(min(channels, 3)):
            residual[i] += off[i, c] / sums[m.kind[i], c, NOISE] / min(channels, 3)
    return residual, sums
