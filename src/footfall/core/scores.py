"""Detectors' scores as ranks, probabilities and log odds."""

import numpy as np

_UNSCORED = 0.9


def log_odds(probability: np.ndarray, margin: float) -> np.ndarray:
    """Return log(p / (1 - p)), with p kept `margin` away from certainty."""
    probability = np.clip(probability, margin, 1 - margin)
    return np.log(probability / (1 - probability))


def sigmoid(odds: np.ndarray) -> np.ndarray:
    """Return the probability that has these log odds."""
    return 1 / (1 + np.exp(-odds))


def ranks(score: np.ndarray) -> np.ndarray:
    """Return the share of the scores that are lower than each, with half of its equals.

    >>> ranks(np.array([7, -3, 7, 9])).tolist()
    [0.5, 0.125, 0.5, 0.875]
    """
    _, level, counts = np.unique(score, return_inverse=True, return_counts=True)
    return ((counts.cumsum() - counts / 2) / len(score))[level]


def as_probability(score: np.ndarray) -> np.ndarray | None:
    """Return probabilities and percentages as probabilities, and None for any other scale.

    >>> as_probability(np.array([5.0, 80.0])).tolist(), as_probability(np.array([-1.0, 0.5]))
    ([0.05, 0.8], None)
    """
    top = score.max(initial=0)
    if score.min(initial=0) < 0 or 1 < top < 30 or top > 100:
        return None
    return score / 100 if top > 1 else score


def probabilities(score: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Return scores from 0 to 1, given a sample that ends in them.

    Probabilities and percentages are taken as they are. Of any other scale, only the order counts.
    """
    if not len(among) or among.min() == among.max():
        return np.full(len(score), _UNSCORED)
    known = as_probability(among)
    return (ranks(among) if known is None else known)[len(among) - len(score) :]
