"""A camera's `boxes` file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from footfall.core.scores import ranks
from footfall.errors import FileError
from footfall.io.detections import read_detections
from footfall.io.table_file import read_table

PERSON_NAMES = ("person", "pedestrian", "people", "human")
_UNSCORED = 0.9


class BoxFile(NamedTuple):
    frame: np.ndarray
    edges: np.ndarray
    score: np.ndarray
    """From 0 to 1."""
    listed: np.ndarray
    """Every frame in the file, in order, those with nobody among them."""
    counts_pictures: bool
    """Frame k is the source's k-th picture, as in MOTChallenge."""


def read_view_boxes(path: Path) -> BoxFile:
    """Read the people's boxes of one camera, in pixels, with scores from 0 to 1."""
    found = read_detections(path)
    if found.box is None:
        raise FileError(path, "holds points; boxes are frame,left,top,width,height,score")
    if found.times is not None and "frame" not in read_table(found.source):
        raise FileError(path, "has no column frame, which ties its boxes to the camera's clock")
    if len(found.box) and found.box[:, 2:].max() <= 1:
        raise FileError(path, "has boxes in shares of the picture; they must be in pixels")
    people = _people(path, found.columns.get("class", np.zeros(len(found.box))))
    corner, size = np.hsplit(found.box[people], 2)
    edges, score = np.hstack([corner, corner + size]), _as_probability(found.score[people])
    return BoxFile(found.frame[people], edges, score, found.frames, found.headerless)


def _people(path: Path, classes: np.ndarray) -> np.ndarray:
    if len(set(classes.tolist())) < 2 and classes.dtype.kind in "iuf":
        return np.ones(len(classes), bool)
    named = np.isin(np.char.lower(classes.astype(str)), PERSON_NAMES)
    if len(classes) and not named.any():
        raise FileError(path, "does not say which class is people; keep only their rows")
    return named


def _as_probability(score: np.ndarray) -> np.ndarray:
    """Take probabilities and percentages as they are. Of any other scale, only the order counts."""
    if len(np.unique(score)) < 2:
        return np.full(len(score), _UNSCORED)
    if score.min() >= 0 and not (1 < score.max() < 30 or score.max() > 100):
        return score / (100 if score.max() > 1 else 1)
    return ranks(score)
