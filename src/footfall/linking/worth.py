"""What a score is worth, whatever its scale: only the order of the scores is used."""

import numpy as np
from numba import njit

_MOST_BINS, _LEAST_IN_A_BIN = 24, 30


def ranks(score: np.ndarray) -> np.ndarray:
    """Return the share of the scores that are lower than each, with half of its equals."""
    _, place, counts = np.unique(score, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(score))[place]


@njit(cache=True)
def by_rank(
    rank: np.ndarray, steady: np.ndarray, jitter: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return, for detections of each one's rank, the share that are not `steady`, and their jitter.

    Neither may rise with the rank.
    """
    bins = min(max(len(rank) // _LEAST_IN_A_BIN, 1), _MOST_BINS)
    count, middle, steadies, total = np.zeros((4, bins))
    for i, own in enumerate(rank):
        place = int(own * bins)
        count[place] += 1
        middle[place] += own
        steadies[place] += steady[i]
        total[place] += jitter[i]
    full = count > 0
    count, middle, steadies, total = count[full], middle[full], steadies[full], total[full]
    flicker = _falling((count - steadies + 0.2) / (count + 2), count)
    unsteady = _falling((total + 5) / (steadies + 5), steadies + 5)
    return np.interp(rank, middle / count, flicker), np.interp(rank, middle / count, unsteady)


@njit(cache=True)
def _falling(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Isotonic regression, by pooling adjacent violators."""
    means, sizes, ends = (
        np.empty(len(values)),
        np.empty(len(values)),
        np.zeros(len(values) + 1, np.int64),
    )
    pools = 0
    for k in range(len(values)):
        mean, size = values[k], weights[k]
        while pools and means[pools - 1] < mean:
            pools -= 1
            mean = (mean * size + means[pools] * sizes[pools]) / (size + sizes[pools])
            size += sizes[pools]
        means[pools], sizes[pools], ends[pools + 1] = mean, size, k + 1
        pools += 1
    for pool in range(pools):
        values[ends[pool] : ends[pool + 1]] = means[pool]
    return values


@njit(cache=True, fastmath=True)
def misfit_to_perspective(
    box: np.ndarray, kind: np.ndarray, kinds: int, trust: np.ndarray
) -> np.ndarray:
    """Return how oddly sized each box is for where it stands, from 0 to 1.

    On a flat floor, height is linear in the row of the feet. Where it is not, nothing is odd.
    """
    height, row = box[:, 3].copy(), box[:, 1] + box[:, 3]
    odd = np.zeros(len(box))
    for _ in range(3):
        sums = np.zeros((kinds, 5))
        for i, k in enumerate(kind):
            weight = (trust[i] + 1e-6) * (1 - odd[i]) / height[i] ** 2
            for place, term in enumerate((1.0, row[i], height[i], row[i] ** 2, row[i] * height[i])):
                sums[k, place] += weight * term
        total = sums[:, 0] + 1e-300
        mean_row, mean_height = sums[:, 1] / total, sums[:, 2] / total
        slope = (sums[:, 4] / total - mean_row * mean_height) / (
            sums[:, 3] / total - mean_row**2 + (0.02 * mean_height) ** 2 + 1e-300
        )
        spread, weights = np.zeros(kinds), np.full(kinds, 1e-300)
        for i, k in enumerate(kind):
            expected = max(mean_height[k] + slope[k] * (row[i] - mean_row[k]), 0.0)
            weight = trust[i] * (1 - odd[i])
            odd[i] = 2 * abs(height[i] - expected) / (height[i] + expected)
            spread[k], weights[k] = spread[k] + weight * odd[i], weights[k] + weight
        for i, k in enumerate(kind):
            ratio = (odd[i] / max(4 * spread[k] / weights[k], 0.3)) ** 4
            odd[i] = ratio / (1 + ratio)
    return odd
