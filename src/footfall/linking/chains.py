"""Tracks as sequences of detections: by each one's successor, as paths, and laid end to end."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from footfall.core.tracks import Optimality
from footfall.solver import Bounded
from footfall.solver.search import trace_paths

type Paths = list[np.ndarray]
"""Each track's detections, as indices in order of time."""


class BoundedPaths(list[np.ndarray]):
    """Paths from a linker that knows how far from optimal they can be."""

    def __init__(self, paths: Paths, solution: Bounded) -> None:
        super().__init__(paths)
        self.optimality = Optimality(solution.cost, solution.bound, solution.gap)


class Chains(NamedTuple):
    """Paths laid end to end. Chain k is `rows[bounds[k] : bounds[k + 1]]`."""

    rows: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, paths: Paths) -> Self:
        """Lay paths end to end."""
        return cls(
            np.concatenate([np.empty(0, np.int64), *paths]), np.cumsum([0, *map(len, paths)])
        )

    @classmethod
    def following(cls, after: np.ndarray, wanted: np.ndarray | bool = True) -> Self:
        """Trace the chains that start at a `wanted` detection. `after` is -1 at a chain's end."""
        opens = np.ones(len(after) + 1, bool)
        opens[after] = False
        return cls(*trace_paths((opens[:-1] & wanted).nonzero()[0], after))

    @property
    def first(self) -> np.ndarray:
        """Each chain's first detection."""
        return self.rows[self.bounds[:-1]]

    @property
    def last(self) -> np.ndarray:
        """Each chain's last detection."""
        return self.rows[self.bounds[1:] - 1]

    @property
    def owner(self) -> np.ndarray:
        """The chain that each of `rows` is in."""
        return np.arange(len(self.bounds) - 1).repeat(self.bounds[1:] - self.bounds[:-1])

    @property
    def paths(self) -> Paths:
        """An array for each chain."""
        return [self.rows[start:stop] for start, stop in pairwise(self.bounds.tolist())]

    def successors(self, count: int) -> np.ndarray:
        """Return the detection after each of `count`, or -1."""
        after = np.full(count, -1)
        after[self.rows[:-1]] = self.rows[1:]
        after[self.last] = -1
        return after

    def members(self, count: int) -> np.ndarray:
        """Return the chain that each of `count` detections is in, or -1."""
        member = np.full(count, -1)
        member[self.rows] = self.owner
        return member


def predecessors(after: np.ndarray) -> np.ndarray:
    """Return the detection before each, or -1."""
    before = np.full(len(after) + 1, -1)
    before[after] = np.arange(len(after))
    return before[:-1]
