"""What a score is worth, whatever its scale: only the order of the scores is used."""

import numpy as np

from footfall.core.jit import kernel
from footfall.linking.matching import Seen

_MOST_BINS, _LEAST_IN_A_BIN = 24, 30
_EXCUSED = 0.8


def ranks(score: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """Return the share of its kind's scores that are lower than each, with half of its equals."""
    return _ranks(np.argsort(score), score.astype(float), kind)


@kernel
def _ranks(order: np.ndarray, score: np.ndarray, kind: np.ndarray) -> np.ndarray:
    rank = np.zeros(len(order))
    for way in (1, -1):
        passed, beyond, latest = np.zeros((3, kind.max() + 1))
        for i in order[::way]:
            if score[i] != latest[kind[i]]:
                beyond[kind[i]], latest[kind[i]] = passed[kind[i]], score[i]
            rank[i] += way * beyond[kind[i]]
            passed[kind[i]] += 1
    for i in range(len(rank)):
        rank[i] = (rank[i] / passed[kind[i]] + 1) / 2
    return rank


@kernel(error_model="numpy")
def by_rank(seen: Seen, rank: np.ndarray, off: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how often detections of each one's kind and rank flicker, and how much they jitter.

    One flickers if it lacks a match in the step before or in the step after, which its `off` of -1
    says. Neither measure may rise with the rank.
    """
    kind, step, kinds = seen.kind, seen.step, len(seen.gait)
    bins, used = np.zeros((2, kinds), np.int64)
    for k in kind:
        bins[k] += 1
    for k in range(kinds):
        bins[k] = min(max(bins[k] // _LEAST_IN_A_BIN, 1), _MOST_BINS)
    count, middle, lost, steady, total = np.zeros((5, kinds, _MOST_BINS))
    for i, k in enumerate(kind):
        place = int(rank[i] * bins[k])
        count[k, place] += 1
        middle[k, place] += rank[i]
        lost[k, place] += off[i] < 0 and 0 < step[i] < len(seen.times) - 1
        steady[k, place] += off[i] >= 0
        total[k, place] += max(off[i], 0)
    slot = np.zeros((kinds, _MOST_BINS), np.int64)
    for k in range(kinds):
        for place in range(_MOST_BINS):  # Equal scores can leave bins empty, and these close up.
            slot[k, place] = n = used[k]
            if count[k, place]:
                middle[k, n] = middle[k, place] / count[k, place]
                lost[k, n] = (lost[k, place] + 0.2) / (count[k, place] + 2)
                total[k, n] = (total[k, place] + 5) / (steady[k, place] + 5)
                count[k, n], steady[k, n], used[k] = count[k, place], steady[k, place] + 5, n + 1
        _falling(lost[k, : used[k]], count[k])
        _falling(total[k, : used[k]], steady[k])
        # Where even the best scores flicker, most of that is the fault of the rough matching.
        excused = _EXCUSED * lost[k, max(used[k] - 1, 0)]
        for n in range(used[k]):
            lost[k, n] = (lost[k, n] - excused) / (1 - excused)
    flicker, unsteady = np.empty(len(rank)), np.empty(len(rank))
    for i, k in enumerate(kind):
        a = slot[k, int(rank[i] * bins[k])]
        b = min(a + 1, used[k] - 1) if rank[i] > middle[k, a] else max(a - 1, 0)
        share = (rank[i] - middle[k, a]) / (middle[k, b] - middle[k, a]) if a != b else 0.0
        flicker[i] = lost[k, a] + share * (lost[k, b] - lost[k, a])
        unsteady[i] = total[k, a] + share * (total[k, b] - total[k, a])
    return flicker, unsteady


@kernel
def _falling(values: np.ndarray, weights: np.ndarray) -> None:
    """Isotonic regression in place, by pooling adjacent violators."""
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


@kernel(fastmath=True, error_model="numpy")
def misfit_to_perspective(box: np.ndarray, seen: Seen, trust: np.ndarray) -> np.ndarray:
    """Return how oddly sized each box is for where it stands, from 0 to 1.

    On a flat floor, height is linear in the row of the feet. Where it is not, nothing is odd.
    """
    kind, kinds, odd = seen.kind, len(seen.gait), np.zeros(len(box))
    for _ in range(3):
        sums, lines = np.full((kinds, 7), 1e-300), np.empty((kinds, 2))
        for i, k in enumerate(kind):
            height, row = box[i, 3], box[i, 1] + box[i, 3]
            weight = (trust[i] + 1e-6) * (1 - odd[i]) / height**2
            for place, term in enumerate((1.0, row, height, row * row, row * height)):
                sums[k, place] += weight * term
        for k in range(kinds):
            row, height = sums[k, 1] / sums[k, 0], sums[k, 2] / sums[k, 0]
            spread = sums[k, 3] / sums[k, 0] - row**2 + (0.02 * height) ** 2
            lines[k, 0] = slope = (sums[k, 4] / sums[k, 0] - row * height) / spread
            lines[k, 1] = height - slope * row
        for i, k in enumerate(kind):
            expected = max(lines[k, 0] * (box[i, 1] + box[i, 3]) + lines[k, 1], 0.0)
            weight = (trust[i] + 1e-6) * (1 - odd[i])
            odd[i] = 2 * abs(box[i, 3] - expected) / (box[i, 3] + expected)
            sums[k, 5], sums[k, 6] = sums[k, 5] + weight * odd[i], sums[k, 6] + weight
        for i, k in enumerate(kind):
            ratio = (odd[i] / max(4 * sums[k, 5] / sums[k, 6], 0.3)) ** 4
            odd[i] = ratio / (1 + ratio)
    return odd
