"""HOTA (Luiten et al.), as TrackEval computes it."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.metrics.frames import Frame, appearances

_LEVELS = np.arange(1, 20) / 20
_EPSILON = np.finfo(float).eps


def hota(frames: list[Frame]) -> tuple[float, float, float]:
    """Return HOTA, DetA and AssA.

    Similarity falls from 1 in a straight line, through 0.5 at the matching threshold.
    """
    true_count, found_count = appearances(frames)
    if not len(true_count) or not len(found_count):
        return 0.0, 0.0, 0.0
    either = true_count[:, None] + found_count
    similarities = [np.maximum(1 - frame.distance / 2, 0) for frame in frames]
    overlap = np.zeros(either.shape)
    for (true, found, *_), similarity in zip(frames, similarities, strict=True):
        rivals = similarity.sum(0) + similarity.sum(1)[:, None] - similarity
        overlap[true[:, None], found] += similarity / np.maximum(rivals, _EPSILON)
    alignment = overlap / (either - overlap)

    matched = []
    for (true, found, *_), similarity in zip(frames, similarities, strict=True):
        rows, columns = linear_sum_assignment(-alignment[true[:, None], found] * similarity)
        matched.append((true[rows] * len(found_count) + found[columns], similarity[rows, columns]))
    pair, closeness = map(np.concatenate, zip(*matched, strict=True))
    scores = []
    for level in _LEVELS:
        pairs, counts = np.unique(pair[closeness >= level - _EPSILON], return_counts=True)
        association = (counts**2 / (either.ravel()[pairs] - counts)).sum()
        hits = counts.sum()
        everyone = true_count.sum() + found_count.sum() - hits
        scores.append(
            (np.sqrt(association / everyone), hits / everyone, association / max(hits, 1))
        )
    overall, detection, association = np.mean(scores, 0).tolist()
    return overall, detection, association
