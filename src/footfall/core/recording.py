"""Which time a result covers, and what the wall clock said then."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

import numpy as np

from footfall.core.health import Health
from footfall.core.named_times import NO_DATE
from footfall.core.timeline import Timeline, within_stretches

UNDATED = datetime.combine(NO_DATE, datetime.min.time())
"""The day of a `start` that is only a time of day."""
ROUNDING = 0.001
"""Seconds by which a time may be off after it has been through tracks.csv."""


@dataclass(frozen=True, eq=False)
class Recording:
    """The stretches that were watched. Outside them there is no data, which is not nobody."""

    frame: np.ndarray
    """(n, 2): the first and the last frame of each stretch, in order."""
    time: np.ndarray
    """(n, 2): their seconds."""
    start: datetime | None = None
    """The wall clock at time 0."""
    footage: str | None = None
    """A digest of the footage that a scene named, if the tracks came from one."""
    stated_start: datetime | None = None
    """The `start` that the scene then stated, so that a correction of it can be told."""
    health: Health | None = None
    """The cameras' faults and the verdict, if `track` made the tracks."""

    @classmethod
    def of(cls, timeline: Timeline, stretches: np.ndarray, start: datetime | None) -> Self:
        """Take the numbered moments of `timeline` within (n, 2) `stretches` of seconds."""
        line = timeline[~np.isnan(timeline.frame)]
        first = np.searchsorted(line.time, stretches[:, 0] - ROUNDING)
        last = np.searchsorted(line.time, stretches[:, 1] + ROUNDING) - 1
        ends = np.column_stack([first, last])[first <= last]
        return cls(line.frame[ends].astype(np.int64), line.time[ends], start)

    def during(self, timeline: Timeline) -> Self:
        """Return the part that `timeline` has moments in."""
        part = self.of(timeline, self.time, self.start)
        return replace(self, frame=part.frame, time=part.time)

    def at_rate(self, fps: float) -> Self:
        """Return the recording of tracks resampled so that frame n is at n / fps seconds."""
        first, last = (self.time + np.array([-ROUNDING, ROUNDING])).T * fps
        frame = np.column_stack([np.ceil(first), np.floor(last)]).astype(np.int64)
        frame = frame[frame[:, 0] <= frame[:, 1]]
        return replace(self, frame=frame, time=frame / fps)

    def holds(self, times: np.ndarray) -> np.ndarray:
        """Say whether each time is in a stretch."""
        return within_stretches(times, self.time + np.array([-ROUNDING, ROUNDING]))
