"""Linking footage of any length in overlapping windows, with identities carried across."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import shapely

from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.linking import Linker
from footfall.linking.chains import Paths
from footfall.linking.finishing import finish, within

WINDOW, MARGIN = 120.0, 45.0
"""Seconds that a window settles, and that it sees before and after them."""


@dataclass(frozen=True)
class Recipe:
    linker: Linker
    area: shapely.Geometry | None = None
    fill: bool = True
    smooth: bool = True


class SlidingWindowTracker:
    """Takes detections as they come, and gives out rows that will never change."""

    def __init__(self, recipe: Recipe, hindsight: float) -> None:
        self._recipe, self._hindsight = recipe, hindsight
        self._parts: list[Detections] = []
        self._owner = np.empty(0, np.int64)
        """For each settled detection still held, the track that it was given to; 0 for none."""
        self._numbers: dict[int, int] = {}
        """A track gets its public number at its first row, as some never enter the area."""
        self._owners = self._numbered = 0
        self.settled = -np.inf

    def add(self, detections: Detections) -> None:
        self._parts.append(detections)

    @property
    def earliest(self) -> float:
        return self._parts[0].times[0]

    @property
    def unsettled(self) -> float:
        """The time of the first step whose rows are still to come."""
        times = self._parts[0].times
        return times[np.searchsorted(times, self.settled)]

    @property
    def latest(self) -> float:
        return self._parts[-1].times[-1]

    def settle(self, until: float, timeline: Timeline, horizon: float = np.inf) -> Tracks:
        """Return the rows from the last call's `until` up to this one's, seeing up to `horizon`."""
        held = self._parts[0] if len(self._parts) == 1 else Detections.joined(self._parts)
        window, recipe = held.during(-np.inf, horizon), self._recipe
        paths = recipe.linker(window)
        owners = self._carried(window, paths)
        first, last = np.searchsorted(timeline.time, window.times[[0, -1]])
        span = timeline[first : last + 1]
        rows = finish(window, paths, span, fill=recipe.fill, smooth=recipe.smooth)
        rows = within(rows[(rows.time >= self.settled) & (rows.time < until)], recipe.area)
        rows = self._in_public(replace(rows, id=owners[rows.id - 1]))

        owner = np.zeros(len(window), np.int64)
        for path, own in zip(paths, owners, strict=True):
            owner[path] = own
        owner[: len(self._owner)] = self._owner
        # At least the last settled step stays, so that rows can be drawn from it.
        anchor = held.times[max(int(np.searchsorted(held.times, until)) - 1, 0)]
        kept = min(until - self._hindsight, anchor)
        self._owner = owner[(window.time >= kept) & (window.time < until)]
        self._parts, self.settled = [held.during(kept, np.inf)], until
        self._numbers = {k: self._numbers[k] for k in self._numbers.keys() & self._owner.tolist()}
        return rows

    def _carried(self, window: Detections, paths: Paths) -> np.ndarray:
        """Give each path that goes on the track that it shares most with, or else a new one."""
        time, known, votes = window.time, len(self._owner), Counter[tuple[int, int]]()
        for number, path in enumerate(paths):
            if time[path[-1]] >= self.settled:
                past = self._owner[path[path < known]]
                votes.update((number, own) for own in past[past > 0].tolist())
        owners, taken = np.zeros(len(paths), np.int64), set()
        for (number, own), _ in votes.most_common():
            if not owners[number] and own not in taken:
                owners[number] = own
                taken.add(own)
        fresh = np.flatnonzero(owners == 0)
        owners[fresh] = self._owners + 1 + np.arange(len(fresh))
        self._owners += len(fresh)
        return owners

    def _in_public(self, rows: Tracks) -> Tracks:
        for own in dict.fromkeys(rows.id[np.argsort(rows.frame, kind="stable")].tolist()):
            if own not in self._numbers:
                self._numbers[own] = self._numbered = self._numbered + 1
        owners, place = np.unique(rows.id, return_inverse=True)
        identity = np.array([self._numbers[own] for own in owners.tolist()], np.int64)[place]
        return replace(rows, id=identity)[np.lexsort((identity, rows.frame))]


def link_in_windows(
    chunks: Iterable[Detections],
    timeline: Timeline,
    recipe: Recipe,
    window: float = WINDOW,
    margin: float = MARGIN,
) -> Iterator[Tracks]:
    """Yield the tracks piece by piece. How the steps are cut into chunks changes nothing."""
    rolling = SlidingWindowTracker(recipe, margin)
    for chunk in chunks:
        # Small parts, so that settling a window copies little more than that window.
        for start in np.unique(chunk.times // margin) * margin:
            rolling.add(chunk.during(start, start + margin))
            while rolling.latest >= (until := rolling.unsettled + window) + margin:
                yield rolling.settle(until, timeline, until + margin)
    yield rolling.settle(np.inf, timeline)
