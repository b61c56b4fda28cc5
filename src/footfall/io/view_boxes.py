"""A camera's `boxes` file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from footfall.core.scores import probabilities
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError
from footfall.io.classes import class_labels, of_people
from footfall.io.detections import DetectorOutput, camera_names, read_detections
from footfall.io.files import write_text


def read_view_boxes(path: Path, camera: str = "") -> DetectorOutput:
    """Read the people's boxes of one camera, with scores from 0 to 1.

    Of a file with several cameras, only the rows of the named `camera` are read.
    """
    found = read_detections(path)
    if found.box is None:
        raise FileError(path, "holds points; boxes are frame,left,top,width,height,score")
    if not found.numbered:
        raise FileError(path, "has no column frame, which ties its boxes to the camera's clock")
    people = np.ones(len(found.box), bool)
    if (labels := class_labels(found.columns)) is not None:
        advice = "keep only their rows, or call their class person"
        people = of_people(path, labels, found.box, (), advice)
    if len(names := np.unique(views := camera_names(found))) > 1:
        if camera not in names:
            raise FileError(path, f"has the cameras {', '.join(names)}, and none is {camera!r}")
        people &= views == camera
    frame, box, score = found.frame[people], found.box[people], found.score[people]
    score, vectors = probabilities(score, score), found.vectors
    vectors = None if vectors is None else vectors[people]
    return replace(found, frame=frame, places=box, score=score, vectors=vectors, columns={})


def write_view_boxes(path: Path, boxes: ViewBoxes, frames: np.ndarray) -> None:
    """Write boxes, given each step's frame. A frame with nobody has a row with empty cells."""
    names = ["left", "top", "width", "height", "score"]
    rows = pl.DataFrame(np.column_stack([boxes.box, boxes.score]), names, orient="row")
    # Where a camera is slower than the steps, two of them share a frame.
    numbers, first = np.unique(frames, return_index=True)
    table = pl.DataFrame({"frame": numbers.astype(np.int64), "step": first}).join(
        rows.with_columns(step=boxes.step), "step", "left", maintain_order="left_right"
    )
    write_text(path, table.drop("step").write_csv(float_precision=3))
