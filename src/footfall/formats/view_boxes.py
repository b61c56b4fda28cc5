"""A camera's `boxes` file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from footfall.formats.table import numbers, read_table, whole_numbers


class BoxFile(NamedTuple):
    frame: np.ndarray
    edges: np.ndarray
    score: np.ndarray
    counts_pictures: bool
    """Frame k is the source's k-th picture, as in MOTChallenge."""


def read_view_boxes(path: Path) -> BoxFile:
    table = read_table(path, ("frame", "left", "top", "width", "height", "score"))
    left, top, width, height, score = (
        numbers(path, table, name).to_numpy()
        for name in ("left", "top", "width", "height", "score")
    )
    edges = np.column_stack([left, top, left + width, top + height])
    return BoxFile(whole_numbers(path, table, "frame").to_numpy(), edges, score, False)
