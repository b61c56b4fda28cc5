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


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the area that two boxes share."""
    sides = [
        np.minimum(first[..., a] + first[..., a + 2], second[..., a] + second[..., a + 2])
        - np.maximum(first[..., a], second[..., a])
        for a in (0, 1)
    ]
    return np.maximum(sides[0], 0) * np.maximum(sides[1], 0)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the intersection over the union.

    >>> float(iou(np.array([0, 0, 2, 2]), np.array([1, 0, 1, 2])))
    0.5
    """
    shared = intersection(first, second)
    return shared / np.maximum(area(first) + area(second) - shared, 1e-300)
