"""Linking footage of any length in sliding windows, with identities carried across."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.linking.chains import Chains
from footfall.linking.pipeline import Pipeline
from footfall.linking.postprocess import in_order


class SlidingWindowTracker:
    """Takes detections as they come, and gives out rows that will never change."""

    def __init__(self, pipeline: Pipeline, hindsight: float) -> None:
        self._pipeline, self._hindsight = pipeline, hindsight
        self._parts: list[Detections] = []
        self._owner = np.empty(0, np.int64)
        """For each settled detection still held, the track that it was given to; 0 for none."""
        self._numbers: dict[int, int] = {}
        """A track gets its public number at its first row, as some never enter the area."""
        self._owners = self._numbered = 0
        self.settled = -np.inf

    def add(self, detections: Detections) -> None:
        """Take the next steps."""
        self._parts.append(detections)

    @property
    def earliest(self) -> float:
        """The time of the first step that is still held."""
        return self._parts[0].times[0]

    @property
    def unsettled(self) -> float:
        """The time of the first step whose rows are still to come."""
        times = self._parts[0].times
        return times[np.searchsorted(times, self.settled)]

    @property
    def latest(self) -> float:
        """The time of the last step so far."""
        return self._parts[-1].times[-1]

    def settle(self, until: float, timeline: Timeline, horizon: float = np.inf) -> Tracks:
        """Return the rows from the last call's `until` up to this one's, seeing up to `horizon`."""
        held = self._parts[0] if len(self._parts) == 1 else Detections.joined(self._parts)
        window = held.during(-np.inf, horizon)
        first, last = np.searchsorted(timeline.time, window.times[[0, -1]])
        chains, rows = self._pipeline(window, timeline[first : last + 1])
        owners = self._carried(window, chains)
        rows = rows[(rows.time >= self.settled) & (rows.time < until)]
        rows = in_order(replace(rows, id=owners[rows.id - 1]), self._numbers, self._numbered)
        self._numbered = max(self._numbered, int(rows.id.max(initial=0)))

        owner = np.append(owners, 0)[chains.members(len(window))]
        owner[: len(self._owner)] = self._owner
        # At least the last settled step stays, so that rows can be drawn from it.
        anchor = held.times[max(int(np.searchsorted(held.times, until)) - 1, 0)]
        kept = min(until - self._hindsight, anchor)
        self._owner = owner[(window.time >= kept) & (window.time < until)]
        self._parts, self.settled = [held.during(kept, np.inf)], until
        self._numbers = {k: self._numbers[k] for k in self._numbers.keys() & self._owner.tolist()}
        return rows

    def _carried(self, window: Detections, chains: Chains) -> np.ndarray:
        """Give each chain that goes on the track that it shares most with, or else a new one."""
        goes_on = window.time[chains.last] >= self.settled
        past = goes_on[chains.owner] & (chains.rows < len(self._owner))
        votes = zip(
            chains.owner[past].tolist(), self._owner[chains.rows[past]].tolist(), strict=True
        )
        owners, taken = np.zeros(len(goes_on), np.int64), {0}
        for (number, own), _ in Counter(votes).most_common():
            if not owners[number] and own not in taken:
                owners[number] = own
                taken.add(own)
        fresh = np.flatnonzero(owners == 0)
        owners[fresh] = self._owners + 1 + np.arange(len(fresh))
        self._owners += len(fresh)
        return owners


def link_in_windows(
    chunks: Iterable[Detections], timeline: Timeline, pipeline: Pipeline
) -> Iterator[Tracks]:
    """Yield the tracks piece by piece. How the steps are cut into chunks changes nothing."""
    length, margin = pipeline.config.window.length, pipeline.config.window.margin
    tracker = SlidingWindowTracker(pipeline, margin)
    for chunk in chunks:
        # Small parts, so that settling a window copies little more than that window.
        for start in np.unique(chunk.times // margin) * margin:
            tracker.add(chunk.during(start, start + margin))
            while tracker.latest >= (until := tracker.unsettled + length) + margin:
                yield tracker.settle(until, timeline, until + margin)
    yield tracker.settle(np.inf, timeline)


def warm_up(pipeline: Pipeline) -> None:
    """Link two made-up walkers, so that no live footage is lost while kernels load or compile."""
    times, (step, lane) = np.arange(40) / 8, np.divmod(np.arange(80), 2)
    walkers = Detections.at(times, step, np.column_stack([times[step], 3 * lane]), np.ones(80))
    with suppress(FootfallError):  # The grid linkers need maps, and a user's terms their columns.
        pipeline(walkers, Timeline(times, 8 * times))
