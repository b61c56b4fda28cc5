"""What every metric is computed from."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment


class Frame(NamedTuple):
    """Identities count from 0 with no gaps, on each side."""

    true: np.ndarray
    found: np.ndarray
    distance: np.ndarray
    """(true, found), in units of the matching threshold: a pair may match up to 1."""


def best_matches(distance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Match as many pairs within the threshold as can be, and among such matchings the closest."""
    rows, columns = linear_sum_assignment(np.where(distance <= 1, distance, 1e6))
    close = distance[rows, columns] <= 1
    return rows[close], columns[close]


def appearances(frames: list[Frame]) -> tuple[np.ndarray, np.ndarray]:
    """Count the frames of each true identity, and of each found one."""
    none = np.empty(0, int)
    true = np.concatenate([none, *(frame.true for frame in frames)])
    found = np.concatenate([none, *(frame.found for frame in frames)])
    return np.bincount(true), np.bincount(found)
