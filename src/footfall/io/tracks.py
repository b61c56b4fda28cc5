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
from footfall.io.spreadsheet import defused
from footfall.io.table import Table
from footfall.io.table_file import read_table

logger = logging.getLogger(__name__)
_ROUNDED = "time", "x", "y", "vx", "vy", "score"


def own_columns(tracks: Tracks) -> dict[str, np.ndarray]:
    """Return the nine columns of tracks.csv, unrounded."""
    (x, y), (vx, vy) = tracks.xy.T, tracks.velocity.T
    columns = {"frame": tracks.frame, "time": tracks.time, "id": tracks.id, "x": x, "y": y}
    return columns | {"vx": vx, "vy": vy, "score": tracks.score, "observed": tracks.observed}


def with_carried(own: dict[str, np.ndarray], carried: dict[str, np.ndarray]) -> pl.DataFrame:
    """Join our columns and the input's. One whose name is taken becomes input_NAME."""
    columns = own | {f"input_{name}" if name in own else name: v for name, v in carried.items()}
    return pl.DataFrame({n: v.tolist() if v.dtype == object else v for n, v in columns.items()})


def clock_column(start: datetime, time: np.ndarray) -> np.ndarray:
    """Return the wall clock, as ISO 8601 text, at each `time` in seconds after `start`."""
    moments, rows = np.unique(time, return_inverse=True)
    clock = [(start + timedelta(seconds=t)).isoformat(timespec="milliseconds") for t in moments]
    return np.array(clock, str)[rows]


def tracks_table(tracks: Tracks, start: datetime | None) -> dict[str, np.ndarray]:
    """Return tracks.csv's columns; given the wall-clock time at time 0, `clock` is one."""
    table = own_columns(tracks)
    # Adding zero turns -0.0 into 0.0.
    table |= {n: table[n].astype(float).round(3) + 0.0 for n in _ROUNDED}
    return table if start is None else table | {"clock": clock_column(start, table["time"])}


def tracks_csv(tracks: Tracks, start: datetime | None, *, header: bool) -> str:
    """Return rows of tracks.csv, for a file that is written a piece at a time."""
    table = pl.DataFrame(tracks_table(tracks, start))
    return table.write_csv(include_header=header, float_precision=3)


def write_tracks(path: Path, tracks: Tracks, start: datetime | None = None) -> None:
    """Write tracks.csv's columns and then the carried ones, as Parquet if `path` says so."""
    _write(path, tracks_table(tracks, start), tracks.columns, header=True, decimals=3)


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


def _write(path: Path, own: dict, carried: dict, *, header: bool, decimals: int) -> None:
    table = with_carried(own, carried)
    with path.open("wb") as file:
        if path.suffix.lower() == ".parquet":
            table.write_parquet(file)
        else:
            table = table.select(*own, *map(_as_text, table.get_columns()[len(own) :]))
            table.write_csv(file, include_header=header, float_precision=decimals)


def _as_text(column: pl.Series) -> pl.Series:
    """Keep every digit of a user's numbers, and keep a spreadsheet from running their text."""
    name = defused(pl.Series([column.name]))[0]
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        column = pl.Series([str(value) for value in column.to_list()], dtype=pl.String)
    if column.dtype == pl.String:
        return defused(column).alias(name)
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(str).alias(name)


def read_positions(path: Path) -> tuple[Positions, np.ndarray]:
    """Return the points or boxes, and every frame listed. A row with only a frame says "nobody"."""
    table = read_table(path)
    return positions_of(table), listed_frames(table)


def listed_frames(table: Table) -> np.ndarray:
    """Return a table's distinct frames in order, those with nobody among them."""
    return np.unique(table.numbers("frame", whole=True)) if len(table) else np.empty(0, np.int64)


def positions_of(table: Table) -> Positions:
    """Return a row for each of `table.people()`. Whole identities are kept, and names numbered."""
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
    """Return true positions, with MOTChallenge's `counted` and `class` if the table has them.

    There, column 7 says what counts, and column 8 of under 10 is a class. Under a header, a column
    `visibility` shows that a table is such truth.
    """
    true, people = positions_of(table), table.people()
    if "score" in table and (table.headerless or "visibility" in map(str.lower, table.others)):
        true.columns["counted"] = people.numbers("score") != 0
        name = "column 8" if table.headerless and len(table.others) in (1, 2) else "class"
        if name in table.columns | table.others and (people.numbers(name) > 0).any():
            true.columns["class"] = people.numbers(name)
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
