"""People who sit or stand: lost from sight, they are most likely still where they were."""

import numpy as np

from footfall.core.config.linking import RestConfig
from footfall.core.scores import sigmoid
from footfall.linking.chains import Chains, Paths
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


def without_fixtures(m: Measurements, paths: Paths, config: RestConfig) -> Paths:
    """Drop the faint paths that never leave one spot: a post repeats one mistake at every step."""

    def is_fixture(path: np.ndarray) -> bool:
        if sigmoid(m.odds[path]).mean() >= config.least_score:
            return False
        away = np.linalg.norm(m.value[path] - np.median(m.value[path], 0), axis=1)
        return bool(np.quantile(away, 0.9) < 2 * config.radius)

    return [path for path in paths if not is_fixture(path)]
