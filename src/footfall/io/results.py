"""Tracks read back: from tracks.csv, or from any table of who is where."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

import numpy as np
import polars as pl

from footfall.core.cadence import covered_rows
from footfall.core.recording import ROUNDING, Recording
from footfall.core.timeline import frame_stride
from footfall.core.tracks import Positions, Tracks
from footfall.io.frame_times import FrameTimes, check_period, extended, frame_times
from footfall.io.recording import meta_file, read_recording
from footfall.io.stamps import read_times
from footfall.io.table import Table
from footfall.io.table_file import read_table
from footfall.io.tracks import identified, positions_of

logger = logging.getLogger(__name__)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def read_results(
    path: Path,
    clock: Callable[[np.ndarray], np.ndarray],
    *,
    fps: float | None = None,
    usual_fps: float | None = None,
    zone: tzinfo | None = None,
    on_floor: bool = False,
) -> Tracks:
    """Read a file of tracks and the time that they cover, sorted by frame and identity.

    With no time column, times come from `fps`, else from what the file or its recording states,
    else from `clock`, which takes frames. `usual_fps` is the scene's, which shows the unit of a
    time column. `zone` is that of stamps that name none. `on_floor` takes the place on the floor
    of boxes that have one. Missing velocities are central differences.
    """
    table = read_table(path)
    others = {name.lower(): name for name in table.others}
    if "time" not in table and "clock" in others:
        table.columns["time"] = table.others.pop(others.pop("clock"))
    timing, people = frame_times(table, zone), identified(table)
    rows, recording = positions_of(people), read_recording(path)
    if on_floor and (floor := _floor(people, rows)) is not None:
        rows = replace(rows, xy=floor, box=None)
    frames, count = timing.frames, len(rows)
    if timing.times is not None:
        times = _in_seconds(path, timing, timing.times, fps or usual_fps)
    elif rate := fps or table.fps:
        times = frames / rate
    elif recording and np.isin(frames, frames.clip(*recording.frame.flat[[0, -1]])).all():
        known, first = np.unique(recording.frame, return_index=True)
        times = extended(frames, known, recording.time.flat[first])
    else:
        times = clock(frames) if len(frames) else np.empty(0)
    if recording and not _goes_with(recording, frames, times):
        logger.warning("%s is of other tracks, and is not used", meta_file(path))
        recording = None
    time = times[np.searchsorted(frames, rows.frame)]
    if recording is None and len(frames):
        start = timing.start
        if "clock" in others and count:
            start = _start(people, others["clock"], time, zone)
        ends = covered_rows(frames, times, rows.frame, timing.numbered)
        recording = Recording(frames[ends], times[ends], start)
    if rows.box is None and others.keys() >= {"vx", "vy"} and not table.scales:
        velocity = np.column_stack([people.numbers(others[name]) for name in ("vx", "vy")])
    else:
        velocity = _differences(rows, time)
    score = people.numbers("score") if "score" in people else np.ones(count)
    observed = _flags(people, others["observed"]) if "observed" in others else np.ones(count, bool)
    columns: dict = vars(rows) | {"score": score, "observed": observed, "recording": recording}
    tracks = Tracks(**columns, time=time, velocity=velocity)
    return tracks[np.lexsort((tracks.id, tracks.frame))]


def _in_seconds(path: Path, timing: FrameTimes, times: np.ndarray, fps: float | None) -> np.ndarray:
    """A column that runs a power of 1,000 faster than the frame rate says is in a smaller unit."""
    if len(times) < 3:
        return times
    periods = np.diff(times) / np.diff(timing.frames)
    for unit, name in ((1e3, "milli"), (1e6, "micro"), (1e9, "nano")):
        if fps and timing.numbered and abs(np.median(periods) * fps / unit - 1) < 0.2:
            logger.warning("%s: its times are %sseconds, by the frame rate", path, name)
            return times / unit
    check_period(path, np.cumsum(periods * frame_stride(timing.frames)))
    return times


def _goes_with(recording: Recording, frames: np.ndarray, times: np.ndarray) -> bool:
    """Say whether the rows are within the recording, with each frame in the stretch of its time."""
    stretch = (np.searchsorted(recording.frame[:, 0], frames, "right") - 1).clip(0)
    opens = np.append(recording.time[:, 0], recording.time[-1, 1] + ROUNDING)
    inside = (times > opens[stretch] - ROUNDING) & (times < opens[stretch + 1] + ROUNDING)
    return bool((inside & (frames <= recording.frame[-1, 1])).all())


def _floor(people: Table, rows: Positions) -> np.ndarray | None:
    """Return the x and y that `link --calibration` writes beside a box, where z is 0."""
    names = ("column 8", "column 9", "column 10") if people.headerless else ("x", "y", "z")
    if rows.box is None or not (people.columns | people.others).keys() >= set(names):
        return None
    x, y, z = map(people.numbers, names)
    return None if z.any() or not (x.any() or y.any()) else np.column_stack([x, y])


def _differences(positions: Positions, time: np.ndarray) -> np.ndarray:
    order = np.lexsort((time, positions.id))
    same = np.diff(positions.id[order]) == 0
    before, after = np.empty((2, len(order)), int)
    before[order] = after[order] = order
    before[order[1:][same]], after[order[:-1][same]] = order[:-1][same], order[1:][same]
    seconds = np.maximum(time[after] - time[before], 1e-9)
    return (positions.xy[after] - positions.xy[before]) / seconds[:, None]


def _flags(table: Table, name: str) -> np.ndarray:
    column = table.others[name]
    if isinstance(column, np.ndarray):
        return column.astype(bool)
    flags = column.str.to_lowercase().replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
    table.refuse(name, flags.is_null().to_numpy(), "is not true or false")
    return flags.to_numpy()


def _start(table: Table, name: str, time: np.ndarray, zone: tzinfo | None) -> datetime | None:
    """Return the wall clock at time 0, from the earliest row's `clock`."""
    ends = table[np.array([time.argmin(), time.argmax()])]
    stamps = replace(ends, columns={"time": ends.others[name]}, scales={})
    seconds, start = read_times(stamps, np.arange(2), zone, dated=True)
    return start and start + timedelta(seconds=seconds[0] - time.min())
