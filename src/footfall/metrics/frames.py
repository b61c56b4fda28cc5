"""What every metric is computed from: the pairs of a true and a found position that are near."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.core.ranges import ragged_ranges
from footfall.core.tracks import Positions
from footfall.errors import FootfallError
from footfall.metrics.assignment import UNMATCHED

Matches = tuple[np.ndarray, np.ndarray]
Extent = tuple[np.ndarray, np.ndarray]
"""Where each row starts and ends on one axis. Rows whose extents do not meet are not near."""
_MOST_PAIRS = 200_000_000
_AT_ONCE = 16_384
"""Pairs whose temporary arrays fit the processor's cache."""


class ScoredRows(NamedTuple):
    """The scored positions of the truth or of the tracks, in order of frame."""

    row: np.ndarray
    """Where each is in its table."""
    step: np.ndarray
    """Its frame's place among those that are scored."""
    id: np.ndarray
    """From 0, with no gaps."""


class Frames(NamedTuple):
    """A sequence. Pair k is position `one[k]` of `true` and position `other[k]` of `found`."""

    true: ScoredRows
    found: ScoredRows
    one: np.ndarray
    """In order."""
    other: np.ndarray
    distance: np.ndarray
    """Below 2, in units of the matching threshold: a pair may match up to 1."""

    def close(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return `one`, `other` and `distance` of the pairs that may match."""
        near = np.flatnonzero(self.distance <= 1)
        return self.one[near], self.other[near], self.distance[near]

    def identity_pairs(self, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the two identities of each distinct pair of them, and which of those each is."""
        count = self.found.id.max(initial=0) + 1
        pairs, which = np.unique(
            self.true.id[one] * count + self.found.id[other], return_inverse=True
        )
        return *np.divmod(pairs, count), which

    def only(self, true: np.ndarray, found: np.ndarray) -> Frames:
        """Keep the positions that each side's mask marks."""
        both = np.flatnonzero(true[self.one] & found[self.other])
        sides = (
            ScoredRows(side.row[kept], side.step[kept], _renumbered(side.id[kept]))
            for side, kept in ((self.true, true), (self.found, found))
        )
        one, other = np.cumsum(true)[self.one[both]] - 1, np.cumsum(found)[self.other[both]] - 1
        return Frames(next(sides), next(sides), one, other, self.distance[both])


def best_matches(distance: np.ndarray, unmatched: float = UNMATCHED) -> Matches:
    """Match pairs up to a distance of 1, at the least total if no match costs `unmatched`."""
    rows, columns = linear_sum_assignment(np.where(distance <= 1, distance, unmatched))
    close = distance[rows, columns] <= 1
    return rows[close], columns[close]


def pair_up(
    tracks: Positions,
    truth: Positions,
    numbers: np.ndarray,
    extents: tuple[Extent, Extent],
    measure: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Frames:
    """Pair up the frames with these sorted `numbers`.

    `extents` are the truth's and the tracks'. `measure` takes true rows and as many found ones.
    """
    true, found = _scored_rows(truth, numbers), _scored_rows(tracks, numbers)
    reach = 4 * max(np.nanmax(np.abs(end), initial=1) for extent in extents for end in extent)
    # With a stretch of one line for each frame, a single search finds the neighbours in all.
    (true_low, true_high), (low, high) = (
        [side.step + np.nan_to_num(end[side.row] / reach, nan=nowhere) for end in extent]
        for side, extent, nowhere in zip((true, found), extents, (-0.4, 0.4), strict=True)
    )
    order = np.argsort(low)
    starts = np.searchsorted(np.maximum.accumulate(high[order]), true_low)
    stops = np.maximum(np.searchsorted(low[order], true_high, "right"), starts)
    passed = np.cumsum(stops - starts)
    if (total := passed.max(initial=0)) > _MOST_PAIRS:
        raise FootfallError(
            f"{total:,} pairs of positions are side by side, and the limit is {_MOST_PAIRS:,}; "
            "score fewer --frames at a time"
        )
    cuts = np.searchsorted(passed, np.arange(_AT_ONCE, total, _AT_ONCE))
    parts = []
    for first, last in pairwise([0, *cuts, len(starts)]):
        run, place = ragged_ranges(starts[first:last], stops[first:last])
        one, other = run + first, order[place]
        distance = measure(true.row[one], found.row[other])
        near = np.flatnonzero(distance < 2)
        parts.append((one[near], other[near], distance[near]))
    return Frames(true, found, *map(np.concatenate, zip(*parts, strict=True)))


def _scored_rows(positions: Positions, numbers: np.ndarray) -> ScoredRows:
    rows = np.flatnonzero(np.isin(positions.frame, numbers))
    rows = rows[np.argsort(positions.frame[rows], kind="stable")]
    identity = np.unique(positions.id, return_inverse=True)[1][rows]
    return ScoredRows(rows, np.searchsorted(numbers, positions.frame[rows]), _renumbered(identity))


def _renumbered(identity: np.ndarray) -> np.ndarray:
    return np.cumsum(np.bincount(identity) > 0)[identity] - 1
