"""Score calibration: the log odds that a detection is real, from the order of the scores alone."""

import numpy as np

from footfall.core.config.linking import EstimationConfig

_MOST_BINS, _LEAST_IN_A_BIN = 24, 30


def calibrate_scores(
    rank: np.ndarray, residual: np.ndarray, inner: np.ndarray, config: EstimationConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Return each detection's log odds, and the noise of those of its rank over the usual noise.

    A detection flickers if it lacks a match in the step before or after, which a `residual` of -1
    says, though it is in an `inner` step. The odds are those of not flickering, at its rank, over
    those at `even_flicker`. Neither flicker nor noise may rise with the rank.
    """
    place = (rank * min(max(len(rank) // _LEAST_IN_A_BIN, 1), _MOST_BINS)).astype(np.intp)
    matched = residual >= 0
    columns = None, rank, inner & ~matched, matched, residual * matched
    sums = np.array([np.bincount(place, column) for column in columns])
    count, middle, lost, steady, total = sums[:, sums[0] > 0]
    flicker = _falling((lost + 0.2) / (count + 2))
    excused = config.excused_flicker * flicker[-1]
    flicker = np.interp(rank, middle / count, (flicker - excused) / (1 - excused))
    noise = np.interp(rank, middle / count, _falling((total + 5) / (steady + 5)))
    even = config.even_flicker / (1 - config.even_flicker)
    return np.log(even * (1 - flicker) / (flicker + config.least_flicker)), noise


def _falling(values: np.ndarray) -> np.ndarray:
    """Isotonic regression in the maximum norm: midway between the two monotone envelopes."""
    return (np.minimum.accumulate(values) + np.maximum.accumulate(values[::-1])[::-1]) / 2


def perspective_error(box: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Return how oddly sized each box is for where it stands, from 0 to 1.

    On a flat floor, height is linear in the row of the feet: a reweighted least-squares line says
    what to expect. Where no line fits, nothing is odd.
    """
    height, row, odd = box[:, 3].copy(), box[:, 1] + box[:, 3], np.zeros(len(box))
    powers = np.array([np.ones(len(box)), row, height, row * row, row * height]) / height**2
    for _ in range(3):
        weight = (trust + 1e-6) * (1 - odd)
        total, *sums = (powers @ weight).tolist()
        x, y, xx, xy = (value / total for value in sums)
        expected = np.maximum((xy - x * y) / (xx - x**2 + (0.02 * y) ** 2) * (row - x) + y, 0)
        error = 2 * np.abs(height - expected) / (height + expected)
        ratio = np.square(np.square(error / max(4 * (weight @ error) / weight.sum(), 0.3)))
        odd = ratio / (1 + ratio)
    return odd
