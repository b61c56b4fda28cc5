"""Boxes as (..., 4) arrays of left, top, width and height."""

import numpy as np


def feet(box: np.ndarray) -> np.ndarray:
    """Return the middle of each bottom edge."""
    xy = np.empty((*box.shape[:-1], 2))
    xy[..., 0], xy[..., 1] = box[..., 0] + box[..., 2] / 2, box[..., 1] + box[..., 3]
    return xy


def area(box: np.ndarray) -> np.ndarray:
    """Return width times height."""
    return box[..., 2] * box[..., 3]


def shared_length[T: (float, np.ndarray)](start: T, length: T, other: T, other_length: T) -> T:
    """Return the length that two intervals share. Kernels compile it too."""
    return np.maximum(
        np.minimum(start + length, other + other_length) - np.maximum(start, other), 0.0
    )


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the area that two boxes share."""
    wide, tall = (
        shared_length(first[..., a], first[..., a + 2], second[..., a], second[..., a + 2])
        for a in (0, 1)
    )
    return wide * tall


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the intersection over the union.

    >>> float(iou(np.array([0, 0, 2, 2]), np.array([1, 0, 1, 2])))
    0.5
    """
    shared = intersection(first, second)
    return shared / np.maximum(area(first) + area(second) - shared, 1e-300)
