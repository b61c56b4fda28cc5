"""Time cut into intervals, and into the pieces of them that were watched."""

import math
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from footfall.analysis.wall_clock import local_cuts
from footfall.core.recording import ROUNDING
from footfall.errors import FootfallError

_ROUND_INTERVALS = (10, 30, 60, 300, 900, 1800, 3600)
_USUAL_INTERVALS, _MOST_INTERVALS = 24, 100_000


class Intervals(NamedTuple):
    """Intervals, in pieces that are each either watched or not. Times are in seconds."""

    edges: np.ndarray
    pieces: np.ndarray
    """The edges of the pieces."""
    owner: np.ndarray
    """The interval that each piece is in."""
    watched: np.ndarray
    """The length of each piece, or 0 if it was not watched."""

    @classmethod
    def of(cls, edges: np.ndarray, covered: np.ndarray, unseen: np.ndarray) -> Self:
        """Take as watched what is in the (n, 2) stretches `covered`, and not in those `unseen`."""
        pieces = np.unique(np.concatenate([edges, covered, unseen], None).clip(*edges[[0, -1]]))
        middle = (pieces[1:] + pieces[:-1]) / 2
        inside, lost = (np.searchsorted(part.ravel(), middle) % 2 for part in (covered, unseen))
        watched = np.diff(pieces) * inside * (1 - lost)
        watched[watched < ROUNDING] = 0
        return cls(edges, pieces, np.searchsorted(edges[1:-1], middle), watched)

    @property
    def covered(self) -> np.ndarray:
        """The seconds of each interval that were watched."""
        return np.bincount(self.owner, self.watched, len(self.edges) - 1)

    def holds(self, times: np.ndarray) -> np.ndarray:
        """Say whether each time was watched."""
        return self.watched[_slots(self.pieces, times)] > 0

    def total(self, times: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """Return the number of the times in each interval, or the sum of their values."""
        own = times > self.edges[0] - ROUNDING
        weights = own if values is None else values * own
        return np.bincount(_slots(self.edges, times), weights, len(self.edges) - 1)

    def mean(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return the mean of the values in each interval, or NaN."""
        number = self.total(times)
        return self.total(times, values) / np.where(number, number, np.nan)

    def highest(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return the highest of the values in each interval, or NaN."""
        found, own = np.full(len(self.edges) - 1, np.nan), times > self.edges[0] - ROUNDING
        np.fmax.at(found, _slots(self.edges, times[own]), values[own])
        return found

    def per_second(self, totals: np.ndarray) -> np.ndarray:
        """Divide by each interval's watched seconds."""
        return totals / np.where(self.covered, self.covered, np.nan)

    def in_progress(
        self, start: np.ndarray, end: np.ndarray, step: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the highest number of stays at once, over the watched time."""
        means, peaks = occupancy(start, end, self.pieces, step)
        peak = np.zeros(len(self.edges) - 1)
        np.maximum.at(peak, self.owner, peaks * (self.watched > 0))
        return self.per_second(np.bincount(self.owner, means * self.watched, len(peak))), peak


def occupancy(
    start: np.ndarray, end: np.ndarray, edges: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the highest number of stays in progress between each pair of edges.

    The mean is the person-seconds in the interval over its length.
    """
    start, end = np.sort(start), np.sort(end)

    def elapsed(times: np.ndarray) -> np.ndarray:
        passed = np.searchsorted(times, edges)
        return passed * edges - np.append(0, np.cumsum(times))[passed]

    mean = np.diff(elapsed(start) - elapsed(end)) / np.diff(edges)
    # Half a step in, so that someone who leaves as another arrives is not counted with them.
    probes = np.append(start[start > edges[0]], edges[:-1])
    present = np.searchsorted(start, probes + ROUNDING) - np.searchsorted(end, probes + step / 2)
    peak = np.zeros(len(mean), int)
    np.maximum.at(peak, _slots(edges, probes), present)
    return mean.clip(0), peak


def interval_edges(
    start: float, end: float, interval: float | None, clock: datetime | None
) -> np.ndarray:
    """Cut at whole multiples of the interval on the wall clock."""
    if interval is None:
        fitting = (length for length in _ROUND_INTERVALS if end - start < length * _USUAL_INTERVALS)
        interval = next(fitting, _ROUND_INTERVALS[-1])
    if not 0 < interval < math.inf:
        raise FootfallError(f"the interval must be above 0 seconds, not {interval:g}")
    if (end - start) / interval > _MOST_INTERVALS:
        raise FootfallError(
            f"{end - start:.0f} s make more than {_MOST_INTERVALS} intervals of {interval:g} s; "
            "choose a longer interval"
        )
    cuts = local_cuts(clock, start, end, interval)
    return np.array([start, *cuts[(cuts > start + ROUNDING) & (cuts < end - ROUNDING)], end])


def _slots(edges: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges[1:-1], times + ROUNDING / 2)
