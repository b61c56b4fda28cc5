"""Paths as each detection's neighbours in its track, and back."""

import numpy as np

from footfall.core.tracks import Optimality
from footfall.solver.search import trace_paths
from footfall.solver.solution import follow

__all__ = ["BoundedPaths", "Paths", "end_to_end", "follow", "log_odds", "neighbours"]

Paths = list[np.ndarray]
"""Each track's detections, as indices in order of time."""


class BoundedPaths(Paths):
    """Paths from a linker that knows how far from optimal they can be."""

    def __init__(self, paths: Paths, optimality: Optimality) -> None:
        super().__init__(paths)
        self.optimality = optimality


def neighbours(paths: Paths, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the detection before and the one after each; -1 where there is none."""
    before, after = np.full((2, count), -1)
    for path in paths:
        before[path[1:]], after[path[:-1]] = path[:-1], path[1:]
    return before, after


def end_to_end(after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return every detection, chain by chain, and where each chain starts and the last ends."""
    opens = np.ones(len(after) + 1, bool)
    opens[after] = False
    return trace_paths(np.flatnonzero(opens[:-1]), after)


def log_odds(probability: np.ndarray, margin: float) -> np.ndarray:
    """Return log(p / (1 - p)), with p kept `margin` away from certainty."""
    probability = np.clip(probability, margin, 1 - margin)
    return np.log(probability / (1 - probability))
