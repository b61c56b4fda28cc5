"""Labels: where people stand in some frames, with no identities."""

from pathlib import Path

import numpy as np
import polars as pl

from footfall.formats.table import numbers, read_table, whole_numbers
from footfall.tracks import Positions


def read_labels(path: Path) -> dict[int, np.ndarray]:
    """Return each labelled frame's (n, 2) positions. A row with empty x and y says "nobody"."""
    table = read_table(path, ("frame", "x", "y"))
    table = table.with_columns(whole_numbers(path, table, "frame"))
    labels = {frame: np.empty((0, 2)) for frame in table["frame"].unique().sort()}
    people = table.filter(pl.col("x").is_not_null() | pl.col("y").is_not_null())
    people = people.select("frame", numbers(path, people, "x"), numbers(path, people, "y"))
    # Sorted, so that the order of the rows cannot change the model.
    for (frame,), rows in people.unique().sort("frame", "x", "y").group_by("frame"):
        labels[frame] = rows.select("x", "y").to_numpy(order="c")
    return labels


def positions_table(people: Positions, frames: np.ndarray) -> pl.DataFrame:
    """Return frame, id, x and y, with an empty row for each of `frames` that has nobody."""
    x, y = people.xy.T
    table = pl.DataFrame({"frame": people.frame, "id": people.id, "x": x, "y": y})
    return pl.DataFrame({"frame": frames}).join(table, "frame", "left").sort("frame", "x", "y")
