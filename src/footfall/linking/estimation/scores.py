"""Score calibration: the log odds that a detection is real, from the order of the scores alone."""

import numpy as np

from footfall.core.config.linking import EstimationConfig
from footfall.core.jit import fast_kernel

_MOST_BINS, _LEAST_IN_A_BIN = 24, 30


@fast_kernel
def calibrate_scores(
    rank: np.ndarray, residual: np.ndarray, inner: np.ndarray, config: EstimationConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Return each detection's odds, and the noise of those of its rank over the usual noise.

    A detection flickers if it lacks a match in the step before or after, which a `residual` of -1
    says, though it is in an `inner` step. The odds are those of not flickering, at its rank, over
    those at `even_flicker`. No rank is taken to flicker or err less than a higher one.
    """
    bins = min(max(len(rank) // _LEAST_IN_A_BIN, 1), _MOST_BINS)
    count, middle, flicker, steady, noise = np.zeros((5, bins))
    for i, own in enumerate(rank):
        b, matched = int(own * bins), residual[i] >= 0
        count[b], middle[b], steady[b] = count[b] + 1, middle[b] + own, steady[b] + matched
        flicker[b] += inner[i] and not matched
        noise[b] += residual[i] * matched
    place, used = np.empty(bins, np.int64), 0
    for b in range(bins):  # Equal scores leave some bins empty.
        place[b] = used
        if count[b]:
            middle[used], flicker[used] = middle[b] / count[b], (flicker[b] + 0.2) / (count[b] + 2)
            noise[used], used = (noise[b] + 5) / (steady[b] + 5), used + 1
    for b in range(used - 2, -1, -1):
        flicker[b], noise[b] = max(flicker[b], flicker[b + 1]), max(noise[b], noise[b + 1])
    excused = config.excused_flicker * flicker[used - 1]
    even = config.even_flicker / (1 - config.even_flicker)
    odds, relative = np.empty(len(rank)), np.empty(len(rank))
    for i, own in enumerate(rank):
        b = place[int(own * bins)]
        low, high = max(b - (own < middle[b]), 0), min(b + (own >= middle[b]), used - 1)
        share = (own - middle[low]) / (middle[high] - middle[low]) if high > low else 0.0
        rate = (flicker[low] + share * (flicker[high] - flicker[low]) - excused) / (1 - excused)
        odds[i] = even * (1 - rate) / (rate + config.least_flicker)
        relative[i] = noise[low] + share * (noise[high] - noise[low])
    return odds, relative


@fast_kernel
def perspective_error(box: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Return how oddly sized each box is for where it stands, from 0 to 1.

    On a flat floor, height is linear in the row of the feet: a reweighted least-squares line says
    what to expect. Where no line fits, nothing is odd.
    """
    odd = np.zeros(len(box))
    for _ in range(3):
        total = x = y = xx = xy = weights = errors = 0.0
        for i in range(len(box)):
            height, row = box[i, 3], box[i, 1] + box[i, 3]
            weight = (trust[i] + 1e-6) * (1 - odd[i]) / height**2
            total, x, y = total + weight, x + weight * row, y + weight * height
            xx, xy = xx + weight * row * row, xy + weight * row * height
        x, y = x / total, y / total
        slope = (xy / total - x * y) / (xx / total - x**2 + (0.02 * y) ** 2)
        for i in range(len(box)):
            weight = (trust[i] + 1e-6) * (1 - odd[i])
            expected = max(slope * (box[i, 1] + box[i, 3] - x) + y, 0.0)
            odd[i] = 2 * abs(box[i, 3] - expected) / (box[i, 3] + expected)
            weights, errors = weights + weight, errors + weight * odd[i]
        for i in range(len(box)):
            ratio = (odd[i] / max(4 * errors / weights, 0.3)) ** 4
            odd[i] = ratio / (1 + ratio)
    return odd
