"""A detector's boxes or points, from a file or from memory."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from footfall.errors import FileError, file_errors
from footfall.io.sequence import file_within
from footfall.io.table import Column, Table
from footfall.io.table_file import read_table

logger = logging.getLogger(__name__)
_FEATURE = re.compile(r"(e|f|emb|embedding|feat|feature|appearance)[\W_]?\d+", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class DetectorOutput:
    """Columns of equal length, in the order and the units in which they were given."""

    source: Path
    frame: np.ndarray
    """With only a time column, each distinct time's place in order, from 1."""
    places: np.ndarray
    """(n, 4) boxes as left, top, width and height, or (n, 2) points."""
    score: np.ndarray
    """On the detector's own scale; 1 if it gives none."""
    vectors: np.ndarray | None
    """(n, features): appearance embeddings."""
    columns: dict[str, np.ndarray]
    """The `class`, if there is one, and all the columns that footfall does not read."""
    frames: np.ndarray
    """Every frame that is listed, in order, those with nobody among them."""
    times: np.ndarray | None
    """The seconds of each of `frames`, if there is a time column."""
    headerless: bool
    """Whether it came as bare MOTChallenge rows, whose frame k is the k-th image."""

    @property
    def box(self) -> np.ndarray | None:
        """`places` if they are boxes."""
        return self.places if self.places.shape[1] == 4 else None

    @property
    def xy(self) -> np.ndarray | None:
        """`places` if they are points."""
        return self.places if self.places.shape[1] == 2 else None


def read_detections(path: Path | str) -> DetectorOutput:
    """Read MOTChallenge text, a sequence folder, CVML, a table with a header, Parquet or .npy."""
    table = read_table(file_within(Path(path), "det"))
    if table.headerless and table.source.suffix != ".npy" and len(table):
        count = len(table.columns)
        if count in (4, 5) or (count == 6 and (table.numbers("id") != -1).any()):
            raise FileError(
                table.source,
                f"has {count} columns and no header, which is ambiguous; add a header such as "
                "frame,left,top,width,height,score or frame,x,y,score",
            )
    return detections_of(table)


def detections_of(table: Table) -> DetectorOutput:
    """Return the boxes or points of a table. Boxes with no area are left out, with a warning."""
    if not len(table):
        places = np.empty((0, 2 if "x" in table and "width" not in table else 4))
        none = np.empty(0, np.int64)
        return DetectorOutput(table.source, none, places, none * 1.0, None, {}, none, None, False)
    read = {"frame", "time", "id", "score", "embedding", *table.place_names()}
    frames, times = _number_frames(table)
    table = table.people()
    places = table.places()
    if places.shape[1] == 4 and not places[:, 2:].all():
        whole = np.flatnonzero(places[:, 2:].all(1))
        logger.warning("%s: left out %d boxes with no area", table.source, len(table) - len(whole))
        table, places = table[whole], places[whole]
    features = [name for name in table.others if _FEATURE.fullmatch(name)]
    features = features if len(features) > 2 else []
    carried = {name: column for name, column in table.columns.items() if name not in read}
    carried |= {name: column for name, column in table.others.items() if name not in features}
    return DetectorOutput(
        source=table.source,
        frame=table.numbers("frame", whole=True),
        places=places,
        score=table.numbers("score") if "score" in table else np.ones(len(table)),
        vectors=_vectors(table, features),
        columns={} if table.headerless else {name: typed(c) for name, c in carried.items()},
        frames=frames,
        times=times,
        headerless=table.headerless,
    )


def layered(first: DetectorOutput, second: DetectorOutput) -> DetectorOutput:
    """Join two detectors' outputs, with a column `layer` that is 0 or 1.

    The second's other columns and its clock are not used.
    """
    if len(first.frame) and len(second.frame) and (first.box is None) != (second.box is None):
        raise FileError(second.source, "and the first file must both hold boxes, or both points")
    if "layer" in first.columns:
        raise FileError(first.source, "has a column layer, which footfall makes for a second file")
    if first.times is not None and not np.isin(second.frames, first.frames).all():
        raise FileError(second.source, "has frames that the first file's time column does not")

    def padded(column: np.ndarray) -> np.ndarray:
        blank = np.zeros_like(column, shape=(len(second.frame), *column.shape[1:]))
        return np.concatenate([column, blank])

    places = [part.places for part in (first, second) if len(part.frame)] or [second.places]
    layer = np.repeat([0, 1], [len(first.frame), len(second.frame)])
    return replace(
        first,
        frame=np.append(first.frame, second.frame),
        places=np.concatenate(places),
        score=np.append(first.score, second.score),
        vectors=None if first.vectors is None else padded(first.vectors),
        columns={name: padded(column) for name, column in first.columns.items()} | {"layer": layer},
        frames=np.union1d(first.frames, second.frames),
    )


def _number_frames(table: Table) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the frames and their times, and leave the table with whole frame numbers."""
    time = _seconds(table) if "time" in table else None
    if time is not None and "frame" not in table:
        table.columns["frame"] = np.unique(time, return_inverse=True)[1] + 1
    table.columns["frame"] = frame = table.numbers("frame", whole=True)
    frames, first = np.unique(frame, return_index=True)
    if time is None:
        return frames, None
    early = np.zeros(len(table), bool)
    early[first[1:]] = np.diff(time[first]) <= 0
    table.refuse("time", early, "is not later than that of the frame before")
    return frames, time[first]


def _seconds(table: Table) -> np.ndarray:
    """Read seconds as they are, and dates and times as seconds since the first."""
    column = table.columns["time"]
    if isinstance(column, pl.Series) and ":" in (column[0] or ""):
        with file_errors(table.source, pl.exceptions.PolarsError, cause="the column time"):
            dated = column if len(column[0].partition(":")[0]) > 2 else "2000-01-01T" + column
            column = dated.str.to_datetime(strict=False, time_zone="UTC").to_numpy()
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        table.refuse("time", np.isnat(column), "is not a date and time")
        return (column - column.min()) / np.timedelta64(1, "s")
    return table.numbers("time")


def _vectors(table: Table, features: list[str]) -> np.ndarray | None:
    if "embedding" not in table:
        return np.column_stack([table.numbers(name) for name in features]) if features else None
    column = table.columns["embedding"]
    number = r"[^\s,;\[\]()]+"
    text = isinstance(column, pl.Series) and column.fill_null("").str.extract_all(number).to_list()
    cause = "the column embedding does not hold equally long lists of numbers"
    try:
        vectors = np.array(text or list(column), float)
    except TypeError, ValueError:
        raise FileError(table.source, cause) from None
    if len(table) and (vectors.ndim != 2 or not np.isfinite(vectors).all()):
        raise FileError(table.source, cause)
    return vectors if vectors.size else None


def typed(column: Column) -> np.ndarray:
    """Read text as numbers if all of it is, and nothing such as a leading zero would be lost."""
    if isinstance(column, np.ndarray):
        return column
    if not column.str.contains(r"^(\+|-?0\d)|^\d{16}").any():
        for kind in (pl.Int64, pl.Float64):
            if (values := column.cast(kind, strict=False)).null_count() == column.null_count():
                return values.to_numpy()
    return column.to_numpy()
