"""Paths as each detection's neighbours in its track, and back."""

import numpy as np

Paths = list[np.ndarray]
"""Each track's detections, as indices in order of time."""


def neighbours(paths: Paths, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the detection before and the one after each; -1 where there is none."""
    before, after = np.full((2, count), -1)
    for path in paths:
        before[path[1:]], after[path[:-1]] = path[:-1], path[1:]
    return before, after


def follow(starts: np.ndarray, after: np.ndarray) -> Paths:
    following, paths = after.tolist(), []
    for start in starts.tolist():
        path = [start]
        while following[path[-1]] >= 0:
            path.append(following[path[-1]])
        paths.append(np.array(path))
    return paths


def log_odds(probability: np.ndarray, margin: float) -> np.ndarray:
    """Return log(p / (1 - p)), with p kept `margin` away from certainty."""
    probability = np.clip(probability, margin, 1 - margin)
    return np.log(probability / (1 - probability))
