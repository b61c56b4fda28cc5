"""Tracks as files: tracks.csv, MOTChallenge rows, and any table of who is where."""

import logging
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from footfall.core.boxes import feet
from footfall.core.recording import UNDATED
from footfall.core.timeline import wall_clock
from footfall.core.tracks import Positions, Tracks
from footfall.errors import FileError
from footfall.io.classes import Classes, people_rows
from footfall.io.detections import typed
from footfall.io.files import read_text
from footfall.io.headings import MOT_COLUMNS
from footfall.io.spreadsheet import defused
from footfall.io.table import Table
from footfall.io.table_file import PLAIN, SEPARATORS, read_table, write_typed

logger = logging.getLogger(__name__)
_NOT_CARRIED = {"vx", "vy", "observed", "clock", "z"}
_OTHER_IDS = r"(?i)(person|ped|pedestrian|object|obj|agent|target|global)[\W_]?id"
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
    clock = [wall_clock(start, t).isoformat(timespec="milliseconds") for t in moments.tolist()]
    if start.year <= UNDATED.year:
        clock = [text.partition("T")[2] for text in clock]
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
    """Write tracks.csv's columns and then the carried ones, in the format of its name."""
    _write(path, tracks_table(tracks, start), tracks.columns, header=True, decimals=3)


def write_boxes(path: Path, tracks: Tracks, *, on_floor: bool = False, timed: bool = False) -> None:
    """Write MOTChallenge's ten columns. Except in plain text, the tracks' own columns follow.

    The first of those are `time` and any `clock`, if the frames are `timed` one by one.
    """
    assert tracks.box is not None
    # Boxes may be given as fractions of the picture.
    decimals = 3 if tracks.box[:, 3].max(initial=0) > 2 else 6
    values = tracks.frame, tracks.id, *tracks.box.T, tracks.score
    unknown = np.full(len(tracks), -1)
    # TrackEval takes the eighth column for a class, so plain text never holds the floor position.
    wide = path.suffix.lower() not in PLAIN
    place = (*tracks.xy.T, 0 * unknown) if on_floor and wide else (unknown,) * 3
    table = dict(zip((*MOT_COLUMNS, *"xyz"), (*values, *place), strict=True))
    carried = tracks.columns if wide else {}
    if timed := timed and wide:
        own = tracks_table(tracks, tracks.recording.start if tracks.recording else None)
        table |= {name: own[name] for name in ("time", "clock") if name in own}
    if tracks.columns and not wide:
        names = ", ".join(tracks.columns)
        logger.warning("MOTChallenge text has no place for %s; .csv and .parquet do", names)
    _write(path, table, carried, header=timed or bool(carried), decimals=decimals)


def _write(path: Path, own: dict, carried: dict, *, header: bool, decimals: int) -> None:
    table = with_carried(own, carried)
    if (separator := SEPARATORS.get(path.suffix.lower())) is None:
        return write_typed(path, table)
    table = table.select(*own, *map(_as_text, table.get_columns()[len(own) :]))
    with path.open("wb") as file:
        return table.write_csv(
            file, include_header=header, float_precision=decimals, separator=separator
        )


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
    return positions_of(identified(table)), listed_frames(table)


def listed_frames(table: Table) -> np.ndarray:
    """Return a table's distinct frames in order, those with nobody among them."""
    return np.unique(table.numbers("frame", whole=True)) if len(table) else np.empty(0, np.int64)


def identified(table: Table) -> Table:
    """Return the rows of people, less those of id -1, which belong to no track."""
    if not table.columns:
        return table
    if table.headerless and "id" not in table:
        raise FileError(table.source, "has no header; it needs frame,id,x,y or MOTChallenge rows")
    named = [name for name in table.others if re.fullmatch(_OTHER_IDS, name)]
    if named and "id" not in table:
        table.columns["id"] = table.others.pop(named[0])
    if not len(people := table.people()):
        return people
    if "id" not in table:
        raise FileError(table.source, "has no column id; it needs frame,id,x,y or boxes with an id")
    names = people.columns["id"]
    if isinstance(names, pl.Series):
        names = names.str.contains(r"^[-\u2212]1([.,]0*)?$").fill_null(False).to_numpy() * -1
    loose = check_identities(table.source, (names == -1) | people.missing("id").all())
    return people[np.flatnonzero(~loose)] if loose.any() else people


def check_identities(source: Path, loose: np.ndarray) -> np.ndarray:
    """Warn of the `loose` rows, which have no identity, or refuse them if that is all there is."""
    if len(loose) and loose.all():
        advice = "these are detections, which footfall link makes into tracks"
        raise FileError(source, f"every id is -1 or empty; {advice}")
    if loose.any():
        logger.warning("%s: left out %d rows of id -1, which are of no track", source, loose.sum())
    return loose


def positions_of(people: Table) -> Positions:
    """Return the rows of `identified`. Whole identities are kept, and names are numbered."""
    if not people.columns:
        none = np.empty(0, np.int64)
        return Positions(none, none, np.empty((0, 2)), box=np.empty((0, 4)))
    frame = people.numbers("frame", whole=True) if len(people) else np.empty(0, np.int64)
    identity = _identities(people)
    order = np.lexsort((identity, frame))
    repeated = np.zeros(len(people), bool)
    repeated[order[1:]] = (np.diff(frame[order]) == 0) & (np.diff(identity[order]) == 0)
    people.refuse("id", repeated, "appears twice in one frame")
    places = people.places()
    columns = {name: column for name, column in people.columns.items() if name == "class"}
    columns |= {n: column for n, column in people.others.items() if n.lower() not in _NOT_CARRIED}
    carried = {} if people.headerless else {name: typed(c) for name, c in columns.items()}
    if places.shape[1] == 2:
        return Positions(frame, identity, places, columns=carried)
    return Positions(frame, identity, feet(places), box=places, columns=carried)


def truth_of(table: Table, classes: Classes = ()) -> Positions:
    """Return the true people, with MOTChallenge's `counted` and `class` if the table has them.

    There, column 7 says what counts, and column 8 of under 10 is a class. Under a header, a column
    `visibility` shows that a table is such truth. MOT17 never counts a class but 1, so a file that
    counts all its rows of other classes has labels of its own, as CVAT's do.
    """
    true = positions_of(people := identified(table))
    if "score" not in table or not (
        table.headerless or "visibility" in map(str.lower, table.others)
    ):
        return replace(true[people_rows(table.source, true, classes)], columns={})
    counted = people.numbers("score") != 0
    name = "column 8" if table.headerless and len(table.others) in (1, 2) else "class"
    if name not in table.columns | table.others or not ((kind := people.numbers(name)) > 0).any():
        return replace(true, columns={"counted": counted})
    if not counted[kind != 1].all() or (kind == 1).all():
        return replace(true, columns={"counted": counted, "class": kind})
    labels = kind.astype(int).astype(object)
    if (legend := table.source.with_name("labels.txt")).is_file():
        names = dict(enumerate(read_text(legend).splitlines(), 1))
        labels = np.array([names.get(number, str(number)) for number in labels], object)
    elif len(numbers := np.unique(labels)) > 1 and not classes:
        listed = ", ".join(map(str, numbers))
        advice = "name those of people with --class, or put CVAT's labels.txt beside it"
        raise FileError(table.source, f"counts the labels {listed} in column 8; {advice}")
    true = replace(true, columns={"counted": counted, "class": labels})
    true = true[people_rows(table.source, true, classes)]
    return replace(true, columns={"counted": true.columns["counted"]})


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
