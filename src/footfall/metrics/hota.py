"""HOTA (Luiten et al.), as TrackEval computes it."""

import numpy as np

from footfall.metrics.assignment import heaviest
from footfall.metrics.frames import Frames

_LEVELS = np.arange(1, 20) / 20
_EPSILON = np.finfo(float).eps


def hota(sequences: list[Frames]) -> tuple[float, float, float]:
    """Return HOTA, DetA and AssA.

    Similarity falls from 1 in a straight line, through 0.5 at the matching threshold.
    """
    hits, association = np.sum([_tally(frames) for frames in sequences], 0)
    positions = sum(len(frames.true.row) + len(frames.found.row) for frames in sequences)
    everyone = np.maximum(positions - hits, 1)
    scores = np.sqrt(association / everyone), hits / everyone, association / np.maximum(hits, 1)
    overall, detected, associated = np.mean(scores, 1).tolist()
    return overall, detected, associated


def _tally(frames: Frames) -> tuple[np.ndarray, np.ndarray]:
    """Return the matches at each level, and the sum of their association accuracies."""
    true, found, one, other = frames.true, frames.found, frames.one, frames.other
    who, whom, which = frames.identity_pairs(one, other)
    either = np.bincount(true.id)[who] + np.bincount(found.id)[whom]
    similarity = 1 - frames.distance / 2
    rivals = np.bincount(one, similarity)[one] + np.bincount(other, similarity)[other] - similarity
    overlap = np.bincount(which, similarity / np.maximum(rivals, _EPSILON))
    matched = heaviest(one, other, (overlap / (either - overlap))[which] * similarity)
    pairs, which = np.unique(which[matched], return_inverse=True)
    reached = np.searchsorted(_LEVELS - _EPSILON, similarity[matched], "right")
    counts = np.zeros((len(_LEVELS) + 1, len(pairs)))
    np.add.at(counts, (reached, which), 1)
    counts = counts[::-1].cumsum(0)[-2::-1]
    return counts.sum(1), (counts**2 / (either[pairs] - counts)).sum(1)
