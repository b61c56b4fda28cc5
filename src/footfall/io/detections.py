"""A detector's boxes or points, from a file or from memory."""

import logging
import re
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path

import numpy as np
import polars as pl

from footfall.errors import FileError
from footfall.io.frame_times import frame_times
from footfall.io.sequence import file_within
from footfall.io.table import Column, Table
from footfall.io.table_file import read_table

logger = logging.getLogger(__name__)
_FEATURE = re.compile(r"(e|f|emb|embedding|feat|feature|appearance)[\W_]?\d+", re.IGNORECASE)
_CAMERA = re.compile(r"(cam|camera|view)[\W_]?(id|name)?", re.IGNORECASE)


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
    counts_pictures: bool = False
    """Whether frame k is the k-th picture, as in MOTChallenge's rows and Ultralytics' labels."""
    start: datetime | None = None
    """The wall clock at time 0, if the time column gives one."""
    numbered: bool = True
    """False if the table has only times."""
    fps: float | None = None
    """The frame rate, if the file states one."""

    @property
    def box(self) -> np.ndarray | None:
        """`places` if they are boxes."""
        return self.places if self.places.shape[1] == 4 else None

    @property
    def xy(self) -> np.ndarray | None:
        """`places` if they are points."""
        return self.places if self.places.shape[1] == 2 else None


def read_detections(path: Path | str, zone: tzinfo | None = None) -> DetectorOutput:
    """Read a table or a sequence folder. `zone` is that of dates and times that name none."""
    table = read_table(file_within(Path(path), "det"))
    if table.headerless and table.source.suffix != ".npy" and len(table):
        count = len(table.columns)
        if count in (4, 5) or (count == 6 and (table.numbers("id") != -1).any()):
            raise FileError(
                table.source,
                f"has {count} columns and no header, which is ambiguous; add a header such as "
                "frame,left,top,width,height,score or frame,x,y,score",
            )
    return detections_of(table, zone)


def detections_of(table: Table, zone: tzinfo | None = None) -> DetectorOutput:
    """Return the boxes or points of a table. Boxes with no area are left out, with a warning."""
    if not len(table):
        places = np.empty((0, 2 if "x" in table and "width" not in table else 4))
        none = np.empty(0, np.int64)
        return DetectorOutput(table.source, none, places, none * 1.0, None, {}, none, None)
    read = {"frame", "time", "id", "score", "embedding", *table.place_names()}
    timing = frame_times(table, zone)
    table = table.people()
    places = table.places()
    if places.shape[1] == 4 and not places[:, 2:].all():
        whole = np.flatnonzero(places[:, 2:].all(1))
        logger.warning("%s: left out %d boxes with no area", table.source, len(table) - len(whole))
        table, places = table[whole], places[whole]
    features = _features(table)
    carried = {name: column for name, column in table.columns.items() if name not in read}
    carried |= {name: column for name, column in table.others.items() if name not in features}
    if table.headerless:
        carried = _eighth_as_class(table)
    return DetectorOutput(
        source=table.source,
        frame=table.numbers("frame", whole=True),
        places=places,
        score=table.numbers("score") if "score" in table else np.ones(len(table)),
        vectors=vectors_of(table),
        columns={name: typed(column) for name, column in carried.items()},
        counts_pictures=table.headerless or table.counts_pictures,
        fps=table.fps,
        **timing._asdict(),
    )


def camera_names(found: DetectorOutput) -> np.ndarray:
    """Return the camera of each row as text, or none if there is no such column."""
    columns = (column for name, column in found.columns.items() if _CAMERA.fullmatch(name))
    return next(columns, np.empty(0)).astype(str)


def check_one_view(found: DetectorOutput) -> None:
    """Refuse boxes of several cameras, whose pixels have nothing to do with each other."""
    if found.box is not None and len(names := np.unique(camera_names(found))) > 1:
        cause = f"has boxes of {len(names)} cameras ({', '.join(names[:4])}), and link takes one"
        advice = "give it as each camera's boxes in a scene, and use track"
        raise FileError(found.source, f"{cause}; {advice}")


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


def _eighth_as_class(table: Table) -> dict[str, Column]:
    """MOTChallenge has -1 or a place in column 8. BoxMOT and others keep the class there."""
    kind = typed(table.others.get("column 8", np.empty(0)))
    if kind.dtype.kind not in "if" or not len(kind) or not 0 <= kind.min() < kind.max() < 1000:
        return {}
    return {} if (kind % 1).any() else {"class": kind.astype(np.int64)}


def _features(table: Table) -> list[str]:
    names = [name for name in table.others if _FEATURE.fullmatch(name)]
    return names if len(names) > 2 else []


def vectors_of(table: Table) -> np.ndarray | None:
    """Return the embeddings, from one column of vectors or from numbered columns."""
    if "embedding" not in table:
        features = _features(table)
        return np.column_stack([table.numbers(name) for name in features]) if features else None
    column = table.columns["embedding"]
    number = r"[^\s,;\[\]()]+"
    text = isinstance(column, pl.Series) and column.fill_null("").str.extract_all(number).to_list()
    cause = "the column embedding does not hold equally long lists of numbers"
    try:
        vectors = np.array(text or (column if np.ndim(column) == 2 else list(column)), float)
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
