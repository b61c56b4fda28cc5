"""Tracklet splitting: where a track may have passed from one person to another."""

import numpy as np

from footfall.core.config.linking import HierarchicalConfig
from footfall.core.jit import kernel
from footfall.linking.chains import Chains
from footfall.linking.kalman import smooth
from footfall.linking.measurements import Measurements


def split_points(m: Measurements, tracks: Chains, config: HierarchicalConfig) -> np.ndarray:
    """Return the detections after which the filters from a track's two sides disagree most."""
    mismatch = smooth(m, tracks, min(m.value.shape[1], 3))[2]
    reach = int(config.split_spacing / m.period) + 1
    return tracks.rows[_peaks(mismatch, tracks.bounds, config.split_residual, reach)]


@kernel
def _peaks(values: np.ndarray, bounds: np.ndarray, least: float, reach: int) -> np.ndarray:
    """Mark the values above `least` that are the greatest of their chain within `reach` places."""
    peak = values > least
    for chain in range(len(bounds) - 1):
        start, stop = bounds[chain], bounds[chain + 1]
        for k in range(start, stop):
            if peak[k]:
                peak[k] = values[k] >= values[max(k - reach, start) : min(k + reach, stop)].max()
    return peak
