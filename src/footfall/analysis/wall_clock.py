"""The wall clock of results: which start counts, and where local time cuts the intervals."""

import logging
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from footfall.core.recording import UNDATED, Recording
from footfall.core.timeline import wall_clock
from footfall.io.recording import footage_digest
from footfall.io.scene_file import SceneFile

logger = logging.getLogger(__name__)
_QUARTER = 900
"""Clocks change on a quarter of an hour."""


def start_in_scene(source: Path, recording: Recording, file: SceneFile) -> datetime | None:
    """Return the wall clock at time 0, in the scene's time zone if it names one.

    The tracks' own clock counts, unless the scene's `start` has been corrected since it was
    tracked and its footage is still the same. Other tracks with no clock take the scene's.
    """
    start, stated = recording.start, file.start
    if recording.footage is not None:
        if (
            stated
            and stated != recording.stated_start
            and recording.footage == footage_digest(file)
        ):
            logger.info("%s: using the scene's start, which has changed since tracking", source)
            start = stated
    elif start is None:
        start = stated
    elif stated and start.year <= UNDATED.year:
        start = datetime.combine(stated, start.time(), start.tzinfo or stated.tzinfo)
    elif (
        stated and abs(start.replace(tzinfo=None) - stated.replace(tzinfo=None)).total_seconds() > 1
    ):
        logger.info("%s: using its own clock, and not the scene's start", source)
    return start if start is None or start.year <= UNDATED.year else file.in_zone(start)


def local_shifts(
    start: datetime | None, first: float, last: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the times from which each shift holds, and the shifts, from `first` to `last`.

    A time plus its shift is the local time, in seconds since the midnight before `start`.
    """
    if start is None:
        return np.array([first]), np.zeros(1)
    naive = start.replace(tzinfo=None)
    midnight = datetime.combine(naive, datetime.min.time())
    times = np.array([first])
    if isinstance(start.tzinfo, ZoneInfo):
        past = start.astimezone(UTC).timestamp() % _QUARTER
        quarters = np.arange((first + past) // _QUARTER + 1, (last + past) / _QUARTER)
        times = np.append(times, quarters * _QUARTER - past)
    local = [wall_clock(start, time).replace(tzinfo=None) - midnight for time in times.tolist()]
    shifts = (np.array([time.total_seconds() for time in local]) - times).round(5)
    changed = np.abs(np.diff(shifts, prepend=np.inf)) > 1
    return times[changed], shifts[changed]


def local_cuts(start: datetime | None, first: float, last: float, interval: float) -> np.ndarray:
    """Return the times, from about `first` to `last`, when local time is a multiple of `interval`.

    A multiple that spring skips falls on the change. One that autumn repeats is cut twice only
    if the interval is no longer than the repeated hour.
    """
    times, shifts = local_shifts(start, first, last)
    cuts, reached = [], -np.inf
    for since, until, shift in zip(times, np.append(times[1:], last), shifts, strict=True):
        local = since + shift
        if reached > -np.inf and (reached < local or reached - local < interval - 1):
            local = reached
        multiples = np.arange(np.ceil(local / interval - 1e-9), (until + shift) / interval - 1e-9)
        cuts.append(np.maximum(multiples * interval - shift, since))
        reached = until + shift
    return np.unique(np.concatenate(cuts))
