"""Which boxes overlap, and non-maximum suppression (NMS)."""

import numpy as np

from footfall.core.boxes import iou
from footfall.core.jit import kernel


@kernel
def overlapping(
    box: np.ndarray, rows: np.ndarray, starts: np.ndarray, stops: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Pair each of `rows` with the boxes from its start up to its stop that it overlaps.

    Along each axis they must share over `least` of the shorter one. An IoU, or a share of either
    area, above `least` needs that. Returns the places in `rows`, and the other boxes.
    """
    left, top = box[:, 0].copy(), box[:, 1].copy()
    right, bottom = left + box[:, 2], top + box[:, 3]
    one, other, count = np.empty(len(box), np.int64), np.empty(len(box), np.int64), 0
    for place, i in enumerate(rows):
        if count + stops[place] - starts[place] > len(one):
            one, other = np.concatenate((one, one)), np.concatenate((other, other))
        for j in range(np.uint64(starts[place]), np.uint64(stops[place])):
            wide = min(right[i], right[j]) - max(left[i], left[j])
            if wide > 0 and wide > least * min(box[i, 2], box[j, 2]):
                tall = min(bottom[i], bottom[j]) - max(top[i], top[j])
                one[count], other[count] = place, j
                count += tall > least * min(box[i, 3], box[j, 3])
    return one[:count], other[:count]


def overlapping_within(
    step: np.ndarray, box: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """As `overlapping`, for every two boxes of one step. The steps are sorted."""
    rows = np.arange(len(step))
    return overlapping(box, rows, rows + 1, np.bincount(step).cumsum()[step], least)


def suppressed(
    step: np.ndarray, box: np.ndarray, score: np.ndarray, kind: np.ndarray, limit: float
) -> np.ndarray:
    """Fast NMS: mark each box whose IoU with a better one of its step and kind reaches `limit`.

    >>> box, same = np.array([[0.0, 0, 10, 10], [1, 0, 10, 10], [8, 0, 10, 10]]), np.zeros(3, int)
    >>> suppressed(same, box, np.array([0.5, 0.9, 0.1]), same, 0.7).tolist()
    [True, False, False]
    """
    one, other = overlapping_within(step, box, limit)
    same = (iou(box[one], box[other]) >= limit) & (kind[one] == kind[other])
    marked = np.zeros(len(step), bool)
    marked[np.where(score[one] < score[other], one, other)[same]] = True
    return marked
