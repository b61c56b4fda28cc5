"""Tracks read back: from tracks.csv, or from any table of who is where."""

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.core.tracks import Positions, Tracks
from footfall.errors import file_errors
from footfall.io.detections import typed
from footfall.io.table import Table
from footfall.io.table_file import read_table
from footfall.io.tracks import listed_frames, positions_of

Clock = Callable[[np.ndarray], np.ndarray]
"""From frames to seconds."""
_OWN_COLUMNS = {"vx", "vy", "observed", "clock", "z"}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Results(NamedTuple):
    tracks: Tracks
    frames: np.ndarray
    """Every frame listed, those with nobody among them."""
    start: datetime | None
    """The wall-clock time at time 0."""


def read_results(path: Path, clock: Clock) -> Results:
    """Read a file of tracks, sorted by frame and identity.

    `clock` gives the times of a table that has none. Missing velocities are central differences.
    """
    table = read_table(path)
    positions, people = positions_of(table), table.people()
    others = {name.lower(): name for name in people.others}
    count = len(positions)
    if "time" in people or not count:
        time = people.numbers("time") if count else np.empty(0)
        _check_times(people, positions.frame, time)
    else:
        time = clock(positions.frame)
    if positions.box is None and others.keys() >= {"vx", "vy"}:
        velocity = np.column_stack([people.numbers(others[name]) for name in ("vx", "vy")])
    else:
        velocity = _differences(positions, time)
    score = people.numbers("score") if "score" in people else np.ones(count)
    observed = _flags(people, others["observed"]) if "observed" in others else np.ones(count, bool)
    columns: dict = vars(positions) | {"columns": _carried(people)}
    tracks = Tracks(**columns, time=time, velocity=velocity, score=score, observed=observed)
    start = _start(people, others["clock"], time[0]) if "clock" in others and count else None
    return Results(tracks[np.lexsort((tracks.id, tracks.frame))], listed_frames(table), start)


def _carried(table: Table) -> dict[str, np.ndarray]:
    """Return the columns that `link` passed on from its input."""
    columns = {name: column for name, column in table.columns.items() if name == "class"}
    columns |= {name: c for name, c in table.others.items() if name.lower() not in _OWN_COLUMNS}
    return {} if table.headerless else {name: typed(column) for name, column in columns.items()}


def _check_times(table: Table, frame: np.ndarray, time: np.ndarray) -> None:
    order = np.argsort(frame, kind="stable")
    wrong = np.zeros(len(frame), bool)
    wrong[order[1:]] = np.sign(np.diff(time[order])) != np.sign(np.diff(frame[order]))
    table.refuse("time", wrong, "does not go with its frame; each has one time, after the last's")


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


def _start(table: Table, name: str, time: float) -> datetime:
    cell = f"line {table.line[0]}: {name}"
    with file_errors(table.source, ValueError, OverflowError, cause=cell):
        return datetime.fromisoformat(str(table.others[name][0])) - timedelta(seconds=time)
