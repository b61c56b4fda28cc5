"""One frame's boxes, in the types in which a caller holds them."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from footfall.errors import FootfallError
from footfall.io.classes import class_labels
from footfall.io.detections import typed, vectors_of
from footfall.io.headings import BOX_FORMS
from footfall.io.table import Table

_EMBEDDINGS = "embedding", "embeddings", "feature", "features"


class FrameBoxes(NamedTuple):
    """Columns over the boxes, in the order in which they were given."""

    box: np.ndarray
    """(n, 4): left, top, width and height."""
    score: np.ndarray
    """On the detector's own scale; 1 if it gives none."""
    vectors: np.ndarray | None = None
    classes: np.ndarray | None = None
    """Names if there are any, and else numbers."""


def frame_boxes(boxes: Any) -> FrameBoxes:
    """Read `supervision.Detections`, a table, or rows of left, top, width, height and a score."""
    if hasattr(boxes, "xyxy") and hasattr(boxes, "tracker_id"):
        found = _from_supervision(boxes)
    elif _is_table(boxes):
        found = _from_table(Table.in_memory(boxes))
    else:
        rows = _rows(boxes)
        score = rows[:, 4].copy() if rows.shape[1] == 5 else np.ones(len(rows))
        found = FrameBoxes(rows[:, :4].copy(), score)
    if not len(found.box):
        return FrameBoxes(found.box, found.score)
    if not abs(found.box.sum() + found.score.sum()) < 1e15 or found.box[:, 2:].min() < 0:
        raise FootfallError("a box has a negative size, or a value that is not a number")
    vectors = found.vectors
    if vectors is not None and (vectors.ndim != 2 or not np.isfinite(vectors).all()):
        raise FootfallError("embeddings must be a row of numbers for each box")
    return found


def with_identities(boxes: Any, rows: np.ndarray, identity: np.ndarray) -> Any:
    """Return some rows of `boxes` in its own type, with a `tracker_id` or a last column `id`."""
    if hasattr(boxes, "tracker_id") and hasattr(boxes, "xyxy"):
        # Indexing would check every field again, which takes longer than tracking does.
        chosen = copy(boxes)
        for name in ("xyxy", "mask", "confidence", "class_id"):
            if (column := getattr(boxes, name)) is not None:
                setattr(chosen, name, column[rows])
        chosen.data = {name: _some(column, rows) for name, column in boxes.data.items()}
        chosen.tracker_id, chosen.metadata = identity, dict(boxes.metadata)
        return chosen
    if isinstance(boxes, pl.DataFrame):
        return boxes[rows].with_columns(id=pl.Series(identity))
    if isinstance(boxes, Mapping):
        return {name: _some(column, rows) for name, column in boxes.items()} | {"id": identity}
    if isinstance(boxes, np.ndarray) and boxes.dtype.names:
        from numpy.lib.recfunctions import append_fields

        return append_fields(boxes[rows], "id", identity, usemask=False)
    if _is_table(boxes):
        return boxes.iloc[rows].assign(id=identity)
    table = np.column_stack([_rows(boxes)[rows], identity])
    return table.tolist() if isinstance(boxes, list | tuple) else table


def _some(column: Any, rows: np.ndarray) -> Any:
    return column[rows] if isinstance(column, np.ndarray) else [column[k] for k in rows.tolist()]


def _is_table(boxes: Any) -> bool:
    if isinstance(boxes, np.ndarray):
        return bool(boxes.dtype.names)
    return isinstance(boxes, Mapping) or hasattr(boxes, "columns")


def _rows(boxes: Any) -> np.ndarray:
    try:
        rows = np.asarray(boxes, float)
    except TypeError, ValueError:
        raise FootfallError("boxes must be a table, an array or supervision.Detections") from None
    if rows.shape == (0,):
        return rows.reshape(0, 5)
    if rows.ndim != 2 or rows.shape[1] not in (4, 5):
        raise FootfallError(
            f"boxes have the shape {rows.shape}, and need rows of left, top, width, height and "
            "perhaps a score"
        )
    return rows


def _from_supervision(boxes: Any) -> FrameBoxes:
    box, data, vectors = np.array(boxes.xyxy, float, order="C"), boxes.data, None
    box[:, 2:] -= box[:, :2]
    score = np.ones(len(box)) if boxes.confidence is None else boxes.confidence.astype(float)
    if data and (name := next((name for name in _EMBEDDINGS if name in data), None)):
        vectors = np.asarray(data[name], float)
    classes = np.asarray(data["class_name"]) if "class_name" in data else boxes.class_id
    return FrameBoxes(box, score, vectors, classes)


def _from_table(table: Table) -> FrameBoxes:
    if not len(table):
        return FrameBoxes(np.empty((0, 4)), np.empty(0))
    if len(names := table.place_names()) != 4:
        raise FootfallError("the table holds points; boxes are left,top,width,height,score")
    # One frame is too little to tell whether x and y are centres.
    renamed = {"x": "left", "y": "top"} if names == BOX_FORMS[-1] else {}
    table = replace(table, columns={renamed.get(n, n): c for n, c in table.columns.items()})
    score = table.numbers("score") if "score" in table else np.ones(len(table))
    others = table.others | ({"class": table.columns["class"]} if "class" in table else {})
    labels = class_labels({name: typed(column) for name, column in others.items()})
    classes = None if labels is None else typed(labels)
    return FrameBoxes(table.places(), score, vectors_of(table), classes)
