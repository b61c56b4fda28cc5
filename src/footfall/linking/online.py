"""Linking footage of any length in sliding windows, with identities carried across."""

import math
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
from footfall.linking.ground.stitch import Stitch
from footfall.linking.pipeline import Pipeline
from footfall.linking.postprocess import in_order

_LONGEST_LAG, _SOON = 60.0, 1e-6
_LOOSE = 1.0
"""Seconds for which a settled detection may still pass to another track, or start one."""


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
        return self._parts[-1].times[-1] if self._parts else -np.inf

    def settle(
        self, until: float, timeline: Timeline, horizon: float = np.inf, *, brief: bool = False
    ) -> Tracks:
        """Return the rows from the last call's `until` up to this one's, seeing up to `horizon`.

        A `brief` pass sees only the end of each settled track, and leaves the past as it is.
        """
        held = self._parts[0] if len(self._parts) == 1 else Detections.joined(self._parts)
        time, past = held.time, len(self._owner)
        owner = np.append(self._owner, np.zeros(len(held) - past, np.int64))
        if brief:
            seen = np.append(self._ends(time[:past]), np.arange(past, len(held)))
            window = replace(held, appearance=None)[seen]
        else:
            window = held.during(-np.inf, horizon)
            seen = np.arange(len(window))
        first, last = np.searchsorted(timeline.time, window.times[[0, -1]])
        chains, rows = self._pipeline(window, timeline[first : last + 1])
        chains = chains._replace(rows=seen[chains.rows])
        goes_on = time[chains.last] >= self.settled
        owners = self._carried(chains, goes_on, owner, brief)
        rows = rows[(rows.time >= self.settled) & (rows.time < until)]
        rows = in_order(replace(rows, id=owners[rows.id - 1]), self._numbers, self._numbered)
        self._numbered = max(self._numbered, int(rows.id.max(initial=0)))

        # Of the past, a review changes only what brief passes go by: it may be the one that errs.
        recent = (time[chains.rows] >= self.settled - _LOOSE) & (not brief)
        changed = goes_on[chains.owner] & ((owner[chains.rows] == 0) | recent)
        owner[chains.rows[changed]] = owners[chains.owner[changed]]
        # At least the last settled step stays, so that rows can be drawn from it.
        anchor = held.times[max(int(np.searchsorted(held.times, until)) - 1, 0)]
        kept = held.times[0] if brief else min(until - self._hindsight, anchor)
        self._owner = owner[(time >= kept) & (time < until)]
        self._parts, self.settled = [held if brief else held.during(kept, np.inf)], until
        if not brief:
            alive = self._numbers.keys() & self._owner.tolist()
            self._numbers = {k: self._numbers[k] for k in alive}
        return rows

    def _ends(self, time: np.ndarray) -> np.ndarray:
        """Return each track's last few settled detections, and the latest that are in none."""
        config, order = self._pipeline.config, np.argsort(self._owner, kind="stable")
        owner = self._owner[order]
        last = owner.searchsorted(owner, "right") - 1
        tail = last - np.arange(len(order)) < config.window.tail
        tail &= time[order[last]] >= self.settled - config.ground.longest_gap
        loose = time[order] >= self.settled - _LOOSE
        return np.sort(order[np.where(owner > 0, tail, loose)])

    def _carried(
        self, chains: Chains, goes_on: np.ndarray, owner: np.ndarray, latest: bool
    ) -> np.ndarray:
        """Give each chain that goes on the track that it shares most with, or else a new one.

        With `latest`, it is the track of its latest settled detection.
        """
        past = goes_on[chains.owner] & (owner[chains.rows] > 0)
        chain, rows = chains.owner[past], chains.rows[past]
        if latest:
            order = np.argsort(-rows)
            claims = list(zip(chain[order].tolist(), owner[rows[order]].tolist(), strict=True))
        else:
            votes = Counter(zip(chain.tolist(), owner[rows].tolist(), strict=True))
            claims = [claim for claim, _ in votes.most_common()]
        owners, taken = np.zeros(len(goes_on), np.int64), set()
        for number, own in dict.fromkeys(claims):
            if not owners[number] and own not in taken:
                owners[number] = own
                taken.add(own)
        fresh = np.flatnonzero(owners == 0)
        owners[fresh] = self._owners + 1 + np.arange(len(fresh))
        self._owners += len(fresh)
        return owners


class FixedLagLinker:
    """Settles the rows that are `lag` seconds old, at a cost that does not grow with time.

    Most passes are brief. Now and then one reviews the whole window, with appearance, and so gives
    people back the identities that they have swapped.
    """

    def __init__(self, pipeline: Pipeline, lag: float) -> None:
        check_lag(lag)
        self._config, self._lag, self.nothing = pipeline.config.window, lag, Tracks.empty()
        # A short window holds too little for a birth map, and few tracklets that pass nobody.
        own, ground = self._config, pipeline.config.ground
        if isinstance(pipeline.linker, Stitch):
            ground = ground._replace(
                birth_rounds=0, flow_gap=own.live_flow_gap, confusable=own.live_confusable
            )
        pipeline = replace(pipeline, config=pipeline.config._replace(ground=ground))
        self._windows = SlidingWindowTracker(pipeline, own.live_hindsight)
        self._frames, self._reviewed = Timeline(np.empty(0), np.empty(0)), -np.inf
        # Other linkers may need every detection, as those on the grid do.
        self._review = self._config.review if isinstance(pipeline.linker, Stitch) else 0.0

    @property
    def settled(self) -> float:
        """Every row before this time has been given."""
        return self._windows.settled

    def is_due(self, now: float) -> bool:
        """Say whether some time that is not settled is as old as the lag."""
        return now - self._lag + _SOON >= self.settled

    def target(self, now: float) -> float:
        """Return the time up to which a pass settles."""
        return now - self._lag * (1 - self._config.early) + _SOON

    def add(self, detections: Detections, frames: Timeline) -> None:
        """Take the next steps, and the frames up to the last of them."""
        self._windows.add(detections)
        old = self._frames[self._frames.time >= self._windows.earliest]
        self._frames = Timeline(
            np.append(old.time, frames.time), np.append(old.frame, frames.frame)
        )

    def advance(self, now: float) -> Tracks:
        """Return the rows that are due at `now`, and some that soon will be."""
        latest = self._windows.latest
        if not self.is_due(now) or latest == -np.inf or latest < self.settled:
            return self.nothing
        until = math.nextafter(min(self.target(now), latest), math.inf)
        if until <= self._windows.earliest:
            return self.nothing
        if not (brief := latest < self._reviewed + self._review and now < np.inf):
            self._reviewed = latest
        return self._windows.settle(until, self._frames, brief=brief)


def check_lag(lag: float) -> None:
    """Refuse a lag that is out of range."""
    if not 0 <= lag <= _LONGEST_LAG:
        raise FootfallError(f"the lag must be from 0 to {_LONGEST_LAG:g} seconds, not {lag:g}")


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
