"""Faint detections: they may continue a track, but neither start one nor prolong it for ever.

A detector that is run with a low floor reports reflections, posters and parts of people steadily
enough to pass for people. So only their scores can tell.
"""

import numpy as np

from footfall.core.config import FaintConfig, TrackerConfig
from footfall.core.detections import Detections
from footfall.core.jit import kernel
from footfall.core.scores import as_probability
from footfall.linking.chains import Chains
from footfall.linking.measurements import Measurements, rows_by_kind


def usual_score(score: np.ndarray, share: float) -> float | None:
    """Return the median of the scores above a `share` of it; None if they are not probabilities.

    It is found from the top down, so the detector's floor does not move it.

    >>> usual_score(np.array([0.01, 0.01, 0.02, 0.1, 0.6, 0.8, 0.9]), 0.6)
    0.8
    """
    if as_probability(score) is None or not score.any():
        return None
    ordered, first = np.sort(score), len(score) - 1
    while (lower := ordered.searchsorted(share * ordered[(first + len(score)) // 2])) < first:
        first = int(lower)
    return float(ordered[(first + len(score)) // 2])


def relative_scores(score: np.ndarray, share: float) -> np.ndarray:
    """Return each score over the usual one, or 1 if there is none."""
    return score / usual if (usual := usual_score(score, share)) else np.ones(len(score))


def without_faint_ends(
    detections: Detections, m: Measurements, tracks: Chains, config: TrackerConfig
) -> Chains:
    """Trim each track's faint ends, cut it where it stays faint for too long, and keep the pieces
    that are often enough sure. A bias of 1 makes every score e^0.5 times as strong.

    The limits suit detectors of boxes, so points are left as they are.
    """
    if detections.box is None:
        return tracks
    strength = np.empty(len(detections))
    for rows in rows_by_kind(m):
        strength[rows] = relative_scores(detections.score[rows], config.faint.share)
    if (probability := as_probability(detections.score)) is not None:
        strength = np.maximum(strength, probability / config.faint.most_usual)
    strength *= np.exp(config.bias / 2)
    if strength.min() >= config.faint.sure:
        return tracks
    return Chains(*_trimmed(m.time, tracks, strength, config.faint))


@kernel
def _trimmed(
    time: np.ndarray, tracks: Chains, strength: np.ndarray, config: FaintConfig
) -> tuple[np.ndarray, np.ndarray]:
    rows, kept = tracks.rows, np.empty(len(tracks.rows), np.int64)
    bounds, count = np.zeros(len(rows) + 1, np.int64), 0
    for chain in range(len(tracks.bounds) - 1):
        first, stop = tracks.bounds[chain], tracks.bounds[chain + 1]
        while first < stop:
            last, sure = first, 0
            if strength[rows[first]] >= config.share:
                for k in range(first, stop):
                    if k > last + 1 and time[rows[k]] - time[rows[last]] > config.bridge:
                        break
                    last = k if strength[rows[k]] >= config.share else last
                    sure += strength[rows[k]] >= config.sure
                    kept[bounds[count] + k - first] = rows[k]
            if sure and sure >= config.least_sure * (last + 1 - first):
                bounds[count + 1], count = bounds[count] + last + 1 - first, count + 1
            first = last + 1
    return kept[: bounds[count]], bounds[: count + 1]
