"""Output that has had no non-maximum suppression, or whose rows are repeated."""

import logging

import numpy as np

from footfall.core.detections import Detections
from footfall.core.jit import kernel

logger = logging.getLogger(__name__)
_SAME = 0.12
"""The share of a box's size within which each side of a copy lies."""
_PERSON_WIDTH = 0.4
_ENDEMIC = 0.25


def without_copies(detections: Detections) -> Detections:
    """Keep the best of each set of nearly equal detections, if copies are the rule.

    A few are left alone, since they may be two people passing. The rows of a step must be in order
    from left to right.
    """
    box, count = detections.box, len(detections)
    if box is None:
        box = np.column_stack([detections.xy, np.full((count, 2), _PERSON_WIDTH)])
    kind = np.zeros(count, np.int64) if detections.kind is None else detections.kind
    copy = _copies(detections.step, kind, box, detections.score)
    if np.count_nonzero(copy) <= _ENDEMIC * count:
        return detections
    logger.info("Left out %d of %d detections, which repeat better ones", copy.sum(), count)
    return detections[~copy]


@kernel
def _copies(step: np.ndarray, kind: np.ndarray, box: np.ndarray, score: np.ndarray) -> np.ndarray:
    copy = np.zeros(len(step), np.bool_)
    for i in range(len(step)):
        for j in range(i + 1, len(step)):
            if (
                step[j] != step[i]
                or box[j, 0] - box[i, 0] + (box[j, 2] - box[i, 2]) / 2 > _SAME * box[i, 2]
            ):
                break
            same = kind[i] == kind[j]
            for axis in range(2):
                near, size = box[j, axis] - box[i, axis], box[i, axis + 2]
                same &= max(abs(near), abs(near + box[j, axis + 2] - size)) <= _SAME * size
            copy[i if score[i] < score[j] else j] |= same
    return copy
