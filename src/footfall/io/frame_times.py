"""The frames of a table and their times, whether it gives one, the other or both."""

from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.errors import FileError
from footfall.io.stamps import read_times
from footfall.io.table import Table

_PERIODS = 1e-4, 10.0
"""Seconds between steps. A time column beyond these is in other units."""
_LONGEST_WRITING = 0.25
"""Seconds between the stamps of one frame's rows."""
_SAME_PLACE = 0.3, 0.2
"""The side of a cell that holds one person: in metres, and in heights of a box."""
_TURN = 0.75
"""The share of a period within which nobody is seen twice."""
_SAMPLE, _MOST_AT_ONCE = 1000, 256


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
    each person once. With no pause between frames, one lasts most of the time in which a person
    is seen again.
    """
    stamps, stamp = np.unique(time, return_inverse=True)
    if len(people := table.people()) < 10:
        return stamp + 1
    cells, seen, gaps = _cells(people), ~table.nobody(), np.diff(stamps)
    tracked = "id" in people and not people.missing("id").all()
    if not tracked and np.allclose(gaps, gaps.round(), 0, 1e-6):
        _check_resolution(table, stamp[seen], cells)
    apart = not tracked and len(stamps) > 0.7 * len(people)
    turn, sizes = _TURN * _period(time[seen], cells) if apart else 0, np.unique(gaps)
    # Where the sorted gaps leap, those within frames may end and those between them begin.
    limits = sizes[:-1][(sizes[1:] > 1.5 * sizes[:-1]) & (sizes[:-1] < _LONGEST_WRITING)]
    for limit in limits[::-1]:
        opens = np.append(True, gaps > limit)
        first, last = stamps[opens], stamps[np.roll(opens, -1)]
        if (period := np.median(np.diff(first))) < turn:
            break
        brief = min(_TURN * period, _LONGEST_WRITING)
        frame = np.cumsum(opens)[stamp]
        short = np.quantile(last - first, 0.95) < brief
        if short and _occupied(cells, frame[seen]) > 0.8 * _occupied(cells, stamp[seen]):
            return frame
    return _in_turns(stamps, turn)[stamp] if turn else stamp + 1


def _period(time: np.ndarray, cells: np.ndarray) -> float:
    """Return the usual seconds until the next row in the same place; 0 if that is the next row."""
    order = np.argsort(time, kind="stable")
    time, cells = time[order], cells[order]
    reach = min(_MOST_AT_ONCE, len(time) // 2)
    rows = np.unique(np.linspace(0, len(time) - reach - 1, _SAMPLE).astype(int))
    distance = np.linalg.norm(
        cells[rows[:, None] + 1 + np.arange(reach)] - cells[rows, None], axis=2
    )
    lag = np.argmax(distance <= np.maximum(1.5 * distance.min(1, keepdims=True), 1), 1) + 1
    period = float(np.median(time[rows + lag] - time[rows]))
    return period if np.median(lag) > 1 and period < 4 * _LONGEST_WRITING else 0.0


def _in_turns(stamps: np.ndarray, seconds: float) -> np.ndarray:
    """Number sorted stamps from 1, in runs that last up to so many seconds."""
    following, row = np.searchsorted(stamps, stamps + seconds, "right"), 0
    opens = np.zeros(len(stamps), bool)
    while row < len(stamps):
        opens[row], row = True, following[row]
    return np.cumsum(opens)


def _check_resolution(table: Table, stamp: np.ndarray, cells: np.ndarray) -> None:
    """Refuse whole seconds that each stand for several frames, as most rows have a twin."""
    from scipy.spatial import KDTree  # SciPy is slow to load.

    points = np.column_stack([10 * stamp, cells])[: 50 * _SAMPLE]
    if np.median(KDTree(points).query(points, 2)[0][:, 1]) < 1:
        cause = "its times are whole seconds, and each holds several frames"
        raise FileError(table.source, f"{cause}; add a column frame, or fractions of a second")


def _cells(people: Table) -> np.ndarray:
    """Return each row's place, in sides of a cell that holds one person."""
    xy = np.column_stack([people.numbers(name) for name in people.place_names()])
    height = xy[:, -1] - xy[:, 1] * ("bottom" in people.place_names())
    side = _SAME_PLACE[0] if xy.shape[1] == 2 else _SAME_PLACE[1] * np.median(height)
    return xy[:, :2] / (side or 1)


def _occupied(cells: np.ndarray, frame: np.ndarray) -> int:
    """Count the distinct pairs of a frame and a cell that someone is in."""
    return pl.DataFrame(np.column_stack([frame, cells // 1])).n_unique()
