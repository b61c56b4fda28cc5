"""Pairwise costs (Chari et al.): what two detections, or two links, cost when both are in tracks.

A term is any function from a `Graph` to `Pairs`. A linker adds up all that it is given.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from footfall.core.detections import Detections
from footfall.core.ranges import ragged_ranges
from footfall.errors import FootfallError
from footfall.linking.measurements import Measurements

_MOST_PAIRS = 50_000_000


@dataclass(frozen=True, eq=False)
class Graph:
    """Variable i is detection i, and variable `len(detections) + k` is link k."""

    detections: Detections
    tail: np.ndarray
    head: np.ndarray
    measurements: Measurements
    """The detections with the camera's motion taken out, and their noise."""
    look: float
    """What a detection weighs: about what it earns for each unit of its log odds."""
    running: np.ndarray
    """Which detections may still be chosen. Pairs with any other count for nothing."""

    def column(self, name: str) -> np.ndarray:
        """Return one of the input's other columns, a value a detection."""
        if name not in self.detections.columns:
            have = ", ".join(self.detections.columns) or "none"
            raise FootfallError(f"a term needs the column {name!r}; the other columns are: {have}")
        return self.detections.columns[name]

    def together(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every two detections of one step, once."""
        rows = np.arange(len(self.detections))
        return pairs_within(rows + 1, self.measurements.first[self.detections.step + 1])

    def consecutive(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every two links of which the first ends where the second starts."""
        order = np.argsort(self.tail, kind="stable")
        starts, stops = (np.searchsorted(self.tail[order], self.head + n) for n in (0, 1))
        first, second = pairs_within(starts, stops)
        return first, order[second]


class Pairs(NamedTuple):
    """Taking both `first[k]` and `second[k]` costs `cost[k]`; a reward is negative."""

    first: np.ndarray
    second: np.ndarray
    cost: ArrayLike


type Term = Callable[[Graph], Pairs]


def pairs_within(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `ragged_ranges`, refusing more pairs than would fit in memory."""
    if (count := (stops - starts).sum()) > _MOST_PAIRS:
        raise FootfallError(
            f"a term would weigh {count:,} pairs, and the limit is {_MOST_PAIRS:,}; "
            "link a shorter stretch"
        )
    return ragged_ranges(starts, stops)
