"""Labels: where people stand in some frames, with no identities."""

from pathlib import Path

import numpy as np
import polars as pl

from footfall.core.tracks import Positions
from footfall.io.table_file import read_table


def read_labels(path: Path) -> dict[int, np.ndarray]:
    """Return each labelled frame's (n, 2) positions. A row with empty x and y says "nobody"."""
    table = read_table(path)
    table.require("frame", "x", "y")
    people, frames = table.people(), np.unique(table.numbers("frame", whole=True))
    columns = people.numbers("frame", whole=True), people.numbers("x"), people.numbers("y")
    # Sorted, so that the order of the rows cannot change the model.
    rows = np.unique(np.column_stack(columns), axis=0)
    places = np.split(rows[:, 1:].copy(), np.searchsorted(rows[:, 0], frames))[1:]
    return dict(zip(frames.tolist(), places, strict=True))


def positions_table(people: Positions, frames: np.ndarray) -> pl.DataFrame:
    """Return frame, id, x and y, with an empty row for each of `frames` that has nobody."""
    x, y = people.xy.T
    table = pl.DataFrame({"frame": people.frame, "id": people.id, "x": x, "y": y})
    return pl.DataFrame({"frame": frames}).join(table, "frame", "left").sort("frame", "x", "y")
