"""Which boxes overlap, and non-maximum suppression (NMS)."""

import numpy as np

from footfall.core.boxes import iou, shared_length
from footfall.core.jit import grown, kernel

_shared_length = kernel(shared_length, fastmath=True)


@kernel(fastmath=True)
def overlapping(step: np.ndarray, box: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of boxes in one of the sorted steps that overlap.

    Along each axis they must share over `least` of the shorter one. An IoU, or a share of either
    area, above `least` needs that.
    """
    one, other, count, stop = np.empty(len(box), np.int64), np.empty(len(box), np.int64), 0, 0
    left, width = box[:, 0].copy(), box[:, 2].copy()
    for i in range(len(box)):
        while stop < len(box) and step[stop] == step[i]:
            stop += 1
        if count + stop - i > len(one):
            one, other = grown(one, len(one)), grown(other, len(one))
        for j in range(np.uint64(i + 1), np.uint64(stop)):
            wide = _shared_length(left[i], width[i], left[j], width[j])
            if wide > least * min(width[i], width[j]):
                tall = _shared_length(box[i, 1], box[i, 3], box[j, 1], box[j, 3])
                one[count], other[count] = i, j
                count += tall > least * min(box[i, 3], box[j, 3])
    return one[:count], other[:count]


def suppressed(
    step: np.ndarray, box: np.ndarray, score: np.ndarray, kind: np.ndarray, limit: float
) -> np.ndarray:
    """Fast NMS: mark each box whose IoU with a better one of its step and kind reaches `limit`.

    >>> box, same = np.array([[0.0, 0, 10, 10], [1, 0, 10, 10], [8, 0, 10, 10]]), np.zeros(3, int)
    >>> suppressed(same, box, np.array([0.5, 0.9, 0.1]), same, 0.7).tolist()
    [True, False, False]
    """
    one, other = overlapping(step, box, limit)
    same = (iou(box[one], box[other]) >= limit) & (kind[one] == kind[other])
    marked = np.zeros(len(step), bool)
    marked[np.where(score[one] < score[other], one, other)[same]] = True
    return marked
