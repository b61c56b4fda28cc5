"""Tracks regrouped person by person, with the places where each one is out of sight."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from footfall.core.ranges import ragged_ranges
from footfall.core.recording import ROUNDING
from footfall.core.tracks import Tracks

_LONGEST_STEP = 1.6
"""In usual steps. A missing row makes 2, and an uneven camera less."""
AT_ONCE = 2_000_000
"""Rows that are worked on together, which takes some 300 bytes for each."""


class Interpolation(NamedTuple):
    """Each says that at `moment` someone is `share` of the way from `row` to the next row."""

    moment: np.ndarray
    row: np.ndarray
    share: np.ndarray

    def of(self, column: np.ndarray) -> np.ndarray:
        """Interpolate a column of the trajectories' rows."""
        share = self.share.reshape(-1, *[1] * (column.ndim - 1))
        return column[self.row] * (1 - share) + column[self.row + (self.share > 0)] * share

    def by_moment(self, moments: int) -> list[np.ndarray]:
        """Return the indices of those who are there, for each of the moments."""
        order = np.argsort(self.moment, kind="stable")
        return np.split(order, np.searchsorted(self.moment[order], range(1, moments)))


@dataclass(frozen=True, eq=False)
class Trajectories:
    rows: Tracks
    """Sorted by identity and time."""
    breaks: np.ndarray
    """True at the first row of each stretch in which a person has a row at every step."""
    step: float
    """The seconds that a row stands for."""

    @classmethod
    def of(cls, tracks: Tracks) -> Trajectories:
        """Sort by person, and break wherever a row is over 1.6 usual steps after the last."""
        rows = tracks[np.lexsort((tracks.time, tracks.id))]
        same, gaps = np.diff(rows.id) == 0, np.diff(rows.time)
        usual = np.quantile(gaps[same], 0.75, method="lower") if same.any() else 0.0
        joined = same & (gaps <= _LONGEST_STEP * usual)
        step = gaps[joined].mean() if joined.any() else _least_gap(rows.time)
        return cls(rows, np.append(True, ~joined)[: len(rows)], float(step))

    @classmethod
    def in_groups(cls, tracks: Tracks) -> Iterator[Trajectories]:
        """Yield whole people in order of identity, about `AT_ONCE` rows at a time."""
        if len(tracks) <= AT_ONCE:
            yield cls.of(tracks)
            return
        order = np.argsort(tracks.id, kind="stable")
        even = np.linspace(0, len(order), len(order) // AT_ONCE + 1, endpoint=False).astype(int)
        firsts = np.unique(np.searchsorted(tracks.id, tracks.id[order[even]], sorter=order))
        for rows in np.split(order, firsts[1:]):
            yield cls.of(tracks[np.sort(rows)])

    @cached_property
    def stretches(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last row of each unbroken stretch."""
        return runs(self.breaks)

    @cached_property
    def people(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last row of each person."""
        return runs(changes(self.rows.id))

    def velocities(self, seconds: float, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the displacement over the `seconds` around some rows, by the second.

        That time is cut short at the ends of a stretch. A stretch of one row gives NaN.
        """
        time, (first, last) = self.rows.time, self.stretches
        if not len(time):
            return np.empty((0, 2))
        # One clock that runs through all the stretches, so that one interpolation serves them.
        clock = np.cumsum(np.where(self.breaks, 1, np.diff(time, prepend=0)))
        own = (np.cumsum(self.breaks) - 1)[rows]
        early = np.maximum(clock[rows] - seconds / 2, clock[first[own]])
        late = np.minimum(clock[rows] + seconds / 2, clock[last[own]])
        moves = [
            np.interp(late, clock, axis) - np.interp(early, clock, axis) for axis in self.rows.xy.T
        ]
        return np.column_stack(moves) / np.where(late > early, late - early, np.nan)[:, None]

    def at(self, times: np.ndarray) -> Interpolation:
        """Locate everyone at each of the increasing `times`, stretch by stretch."""
        time, (_, last) = self.rows.time, self.stretches
        opens = np.searchsorted(times, time - ROUNDING)
        closes = np.roll(opens, -1)
        closes[last] = np.searchsorted(times, time[last] + ROUNDING)
        lengths = np.diff(time, append=np.inf)
        lengths[last] = np.inf
        row, moment = ragged_ranges(opens, closes)
        late = times[moment] - time[row]
        return Interpolation(moment, row, np.where(late > ROUNDING, late, 0) / lengths[row])


def _least_gap(times: np.ndarray) -> float:
    return min(np.diff(np.unique(times)), default=ROUNDING)


def changes(values: np.ndarray) -> np.ndarray:
    """Mark the first value, and each that differs from the one before."""
    return np.append(True, values[1:] != values[:-1])[: len(values)]


def runs(opens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last index of each run that a True opens."""
    first = np.flatnonzero(opens)
    return first, np.append(first[1:], len(opens))[: len(first)] - 1
