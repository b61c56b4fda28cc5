"""Tracks as files: tracks.csv, MOTChallenge rows, and any table of who is where."""

import logging
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from footfall.core.boxes import feet
from footfall.core.tracks import Positions, Tracks
from footfall.errors import FileError
from footfall.io.headings import MOT_COLUMNS
from footfall.io.table import Table
from footfall.io.table_file import read_table

logger = logging.getLogger(__name__)
_FORMULA = r"^([=+\-@\t\r])"


def write_tracks(path: Path, tracks: Tracks, start: datetime | None = None) -> None:
    _write(path, tracks_table(tracks, start), tracks.columns, header=True, decimals=3)


def tracks_csv(tracks: Tracks, start: datetime | None, *, header: bool) -> str:
    table = pl.DataFrame(tracks_table(tracks, start))
    return table.write_csv(include_header=header, float_precision=3)


def tracks_table(tracks: Tracks, start: datetime | None) -> dict[str, np.ndarray]:
    """Return tracks.csv's columns; given the wall-clock time at time 0, `clock` is one."""
    x, y, vx, vy, time, score = (
        np.column_stack([tracks.xy, tracks.velocity, tracks.time, tracks.score]).round(3).T + 0.0
    )
    table = {"frame": tracks.frame, "time": time, "id": tracks.id, "x": x, "y": y}
    table |= {"vx": vx, "vy": vy, "score": score, "observed": tracks.observed}
    if start is not None:
        moments, rows = np.unique(time, return_inverse=True)
        clock = [(start + timedelta(seconds=t)).isoformat(timespec="milliseconds") for t in moments]
        table["clock"] = np.array(clock, str)[rows]
    return table


def write_boxes(path: Path, tracks: Tracks, *, on_floor: bool = False) -> None:
    """Write MOTChallenge's ten columns. In .csv and .parquet, the tracks' own columns follow."""
    assert tracks.box is not None
    # Boxes may be given as fractions of the picture.
    decimals = 3 if tracks.box[:, 3].max(initial=0) > 2 else 6
    values = tracks.frame, tracks.id, *tracks.box.T, tracks.score
    unknown = np.full(len(tracks), -1)
    # TrackEval takes the eighth column for a class, so plain text never holds the floor position.
    wide = path.suffix.lower() in (".csv", ".parquet")
    place = (*tracks.xy.T, 0 * unknown) if on_floor and wide else (unknown,) * 3
    table = dict(zip((*MOT_COLUMNS, *"xyz"), (*values, *place), strict=True))
    carried = tracks.columns if wide else {}
    if tracks.columns and not wide:
        names = ", ".join(tracks.columns)
        logger.warning("MOTChallenge text has no place for %s; .csv and .parquet do", names)
    _write(path, table, carried, header=bool(carried), decimals=decimals)


def _write(
    path: Path,
    own: dict[str, np.ndarray],
    carried: dict[str, np.ndarray],
    *,
    header: bool,
    decimals: int,
) -> None:
    table = pl.DataFrame(own)
    others = [
        pl.Series(f"input_{name}" if name in own else name, v.tolist() if v.dtype == object else v)
        for name, v in carried.items()
    ]
    with path.open("wb") as file:
        if path.suffix.lower() == ".parquet":
            table.hstack(others).write_parquet(file)
        else:
            table = table.hstack(list(map(_as_text, others)))
            table.write_csv(file, include_header=header, float_precision=decimals)


def _as_text(column: pl.Series) -> pl.Series:
    """Keep every digit of a user's numbers, and keep a spreadsheet from running their text."""
    name = pl.Series([column.name]).str.replace(_FORMULA, "'$1")[0]
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        column = pl.Series([str(value) for value in column.to_list()], dtype=pl.String)
    if column.dtype == pl.String:
        return column.str.replace(_FORMULA, "'$1").alias(name)
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(str).alias(name)


def read_positions(path: Path) -> tuple[Positions, np.ndarray]:
    """Return the points or boxes, and every frame listed. A row with only a frame says "nobody"."""
    table = read_table(path)
    return positions_of(table), listed_frames(table)


def listed_frames(table: Table) -> np.ndarray:
    return np.unique(table.numbers("frame", whole=True)) if len(table) else np.empty(0, np.int64)


def positions_of(table: Table) -> Positions:
    """Return a row for each of `sheet.people()`. Whole identities are kept, and names numbered."""
    if not table.columns:
        none = np.empty(0, np.int64)
        return Positions(none, none, np.empty((0, 2)), box=np.empty((0, 4)))
    if table.headerless and "id" not in table:
        raise FileError(table.source, "has no header; it needs frame,id,x,y or MOTChallenge rows")
    people = table.people()
    if "id" not in table and len(people):
        raise FileError(table.source, "has no column id; it needs frame,id,x,y or boxes with an id")
    frame, identity = people.numbers("frame", whole=True), _identities(people)
    order = np.lexsort((identity, frame))
    repeated = np.zeros(len(people), bool)
    repeated[order[1:]] = (np.diff(frame[order]) == 0) & (np.diff(identity[order]) == 0)
    people.refuse("id", repeated, "appears twice in one frame")
    places = people.places()
    if places.shape[1] == 2:
        return Positions(frame, identity, places)
    return Positions(frame, identity, feet(places), box=places)


def truth_of(table: Table) -> Positions:
    """In MOTChallenge's truth column 7 says what counts, and column 8 of under 10 is a class.

    Under a header, a column `visibility` shows that a table is such truth.
    """
    true, people = positions_of(table), table.people()
    if "score" in table and (table.headerless or "visibility" in map(str.lower, table.others)):
        true.columns["counted"] = people.numbers("score") != 0
        name = "column 8" if table.headerless and len(table.others) in (1, 2) else "class"
        if (
            name in table.columns | table.others
            and (classes := people.numbers(name)).max(initial=0) > 0
        ):
            true.columns["class"] = classes
    return true


def _identities(people: Table) -> np.ndarray:
    names = people.columns.get("id", np.empty(0))
    if isinstance(names, np.ndarray):
        return people.numbers("id", whole=True) if len(names) else np.empty(0, np.int64)
    people.refuse("id", names.is_null().to_numpy(), "is empty")
    whole = names.cast(pl.Int64, strict=False)
    if whole.has_nulls():
        names = names.str.replace(r"^0*(\d+?)([.,]0{1,2})?$", "$1")
        whole = names.cast(pl.Int64, strict=False)
    return (names.rank("dense") if whole.has_nulls() else whole).to_numpy().astype(np.int64)
