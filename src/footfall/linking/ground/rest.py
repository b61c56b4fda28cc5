"""People who sit or stand: lost from sight, they are most likely still where they were."""

import numpy as np

from footfall.core.config.linking import RestConfig
from footfall.linking.chains import Chains
from footfall.linking.kalman import smooth_points
from footfall.linking.measurements import Measurements


def at_rest(m: Measurements, tracks: Chains, config: RestConfig) -> np.ndarray:
    """Mark the detections before or after which a track stays put."""
    time, owner = m.time[tracks.rows], tracks.owner
    position = smooth_points(m, tracks)[0]
    clock = time - m.time[0] + owner * (np.ptp(m.times) + 2 * config.shortest)
    resting = np.zeros(len(m.step), bool)
    earlier = np.maximum(np.searchsorted(clock, clock - config.shortest, "right") - 1, 0)
    later = np.minimum(np.searchsorted(clock, clock + config.shortest), len(clock) - 1)
    for other in (earlier, later):
        lasts = (owner[other] == owner) & (np.abs(time[other] - time) >= config.shortest)
        near = np.abs(position[other] - position) < config.radius
        resting[tracks.rows[lasts & near]] = True
    return resting
