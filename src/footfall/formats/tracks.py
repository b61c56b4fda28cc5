"""tracks.csv, and any table of frame,id,x,y."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from footfall.formats.table import numbers, read_table, refuse, whole_numbers
from footfall.tracks import Positions, Tracks


def write_tracks(path: Path, tracks: Tracks, start: datetime | None = None) -> None:
    """Write the table; given the wall-clock time at time 0, with a `clock` column."""
    x, y, vx, vy, time, score = (
        np.column_stack([tracks.xy, tracks.velocity, tracks.time, tracks.score]).round(3).T + 0.0
    )
    table = pl.DataFrame(
        {"frame": tracks.frame, "time": time, "id": tracks.id, "x": x, "y": y}
        | {"vx": vx, "vy": vy, "score": score, "observed": tracks.observed}
    )
    if start is not None:
        moments, rows = np.unique(time, return_inverse=True)
        clock = [(start + timedelta(seconds=t)).isoformat(timespec="milliseconds") for t in moments]
        table = table.with_columns(clock=pl.Series(clock, dtype=pl.String).gather(rows))
    with path.open("wb") as file:
        table.write_csv(file, float_precision=3)


def read_positions(path: Path) -> tuple[Positions, np.ndarray]:
    """Return the positions, and every frame listed. A row with only a frame says "nobody"."""
    table = read_table(path, ("frame", "id", "x", "y"))
    table = table.with_columns(whole_numbers(path, table, "frame"))
    people = table.filter(pl.any_horizontal(pl.col("id", "x", "y").is_not_null()))
    refuse(path, people, "id", people["id"].is_null(), "is empty")
    people = people.with_columns(pl.col("id").str.replace(r"^0*(\d+?)([.,]0{1,2})?$", "$1"))
    repeated = ~people.select(pl.struct("frame", "id").is_first_distinct()).to_series()
    refuse(path, people, "id", repeated, "appears twice in one frame")
    xy = np.column_stack([numbers(path, people, axis) for axis in "xy"])
    identity = people["id"].rank("dense").to_numpy().astype(np.int64)
    return Positions(people["frame"].to_numpy(), identity, xy), np.unique(table["frame"])
