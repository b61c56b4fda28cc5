"""The frames of a table and their times, whether it gives one, the other or both."""

from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np

from footfall.errors import FileError
from footfall.io.stamps import read_times
from footfall.io.table import Table

_PERIODS = 1e-4, 10.0
"""Seconds between steps. A time column beyond these is in other units."""
_LONGEST_WRITING = 0.25
"""Seconds between the stamps of one frame's rows."""
_SAME_PLACE = 0.3, 0.2
"""The side of a cell that holds one person: in metres, and in heights of a box."""


class FrameTimes(NamedTuple):
    frames: np.ndarray
    """Every frame that is listed, in order, those with nobody among them."""
    times: np.ndarray | None = None
    """The seconds of each, if there is a time column."""
    start: datetime | None = None
    """The wall clock at time 0, if that column gives one."""
    numbered: bool = True
    """False if the table has only times, and the frames are their places in order, from 1."""


def frame_times(table: Table, zone: tzinfo | None = None) -> FrameTimes:
    """Find the frames, and leave the table with a column of whole frame numbers.

    Where each row has a stamp of its own, a frame's time is the earliest of them.
    """
    if not len(table):
        return FrameTimes(np.empty(0, np.int64))
    if numbered := "frame" in table or "time" not in table:
        table.columns["frame"] = frame = table.numbers("frame", whole=True)
        if "time" not in table or table.missing("time").all():
            return FrameTimes(np.unique(frame))
        # A row that says "nobody" need not say when.
        untimed = table.nobody() & table.missing("time")
        timed = table[np.flatnonzero(~untimed)] if untimed.any() else table
        time, start = read_times(timed, np.argsort(frame[~untimed], kind="stable"), zone)
    else:
        timed, (time, start) = table, read_times(table, np.arange(len(table)), zone)
        table.columns["frame"] = frame = _frames_of_stamps(table, time)
    known, which = np.unique(timed.numbers("frame", whole=True), return_inverse=True)
    times = np.full(len(known), np.inf)
    np.minimum.at(times, which, time)
    steps = np.diff(times, prepend=-np.inf)
    if (steps == 0).any() and (steps >= 0).all() and (steps > 0).sum() > 3:
        times = _finer(known, times, steps > 0)
    else:
        timed.refuse("time", (steps <= 0)[which], "is not later than that of the frame before")
    frames = known if timed is table else np.unique(frame)
    return FrameTimes(frames, extended(frames, known, times), start, numbered)


def extended(
    frames: np.ndarray, known: np.ndarray, times: np.ndarray, fps: float = 1.0
) -> np.ndarray:
    """Interpolate the `times` of the `known` frames, and go on at their usual rate beyond them.

    `fps` is the rate if only one frame is known.
    """
    period = np.median(np.diff(times) / np.diff(known)) if len(known) > 1 else 1 / fps
    return np.interp(frames, known, times) + (frames - frames.clip(known[0], known[-1])) * period


def check_period(source: Path, times: np.ndarray) -> None:
    """Refuse the times of consecutive steps if they cannot be seconds."""
    period = np.median(np.diff(times)) if len(times) > 1 else 1
    if not _PERIODS[0] <= period <= _PERIODS[1]:
        advice = "give it in seconds, or put its unit in the heading, such as time_ms"
        raise FileError(source, f"its time column steps by {period:.3g}; {advice}")


def _finer(frames: np.ndarray, times: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """Time the frames of a coarse clock by those on which it ticks. The first may be partway."""
    return extended(frames, frames[ticks][1:], times[ticks][1:])


def _frames_of_stamps(table: Table, time: np.ndarray) -> np.ndarray:
    """Number the distinct times from 1, joining those that stamp the rows of one frame.

    Such stamps come in bursts that are short beside the time between them, and a burst holds
    each person once.
    """
    stamps, stamp = np.unique(time, return_inverse=True)
    gaps = np.diff(stamps)
    sizes = np.unique(gaps)
    # Where the sorted gaps leap, those within frames may end and those between them begin.
    limits = sizes[:-1][(sizes[1:] > 1.5 * sizes[:-1]) & (sizes[:-1] < _LONGEST_WRITING)]
    for limit in limits[::-1]:
        opens = np.append(True, gaps > limit)
        first, last = stamps[opens], stamps[np.roll(opens, -1)]
        brief = min(0.75 * np.median(np.diff(first)), _LONGEST_WRITING)
        frame = np.cumsum(opens)[stamp]
        short = np.quantile(last - first, 0.95) < brief
        if short and _occupied_cells(table, frame) > 0.8 * _occupied_cells(table, stamp):
            return frame
    return stamp + 1


def _occupied_cells(table: Table, frame: np.ndarray) -> int:
    """Count the distinct pairs of a frame and a cell that someone is in."""
    people = table.people()
    xy = np.column_stack([people.numbers(name) for name in people.place_names()])
    height = xy[:, -1] - xy[:, 1] * ("bottom" in people.place_names())
    side = _SAME_PLACE[0] if xy.shape[1] == 2 else _SAME_PLACE[1] * np.median(height)
    return len(np.unique(np.column_stack([frame[~table.nobody()], xy[:, :2] // side]), axis=0))
