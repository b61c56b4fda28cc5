"""Density, speed and direction across the floor. viz/web/maps.js draws them, blurred."""

import math
from collections.abc import Iterable

import numpy as np
import polars as pl

from footfall.analysis.trajectories import Trajectories
from footfall.core.config.results import JourneyConfig
from footfall.errors import FootfallError


def floor_maps(
    groups: Iterable[Trajectories], watched: float, cell: float, scale: float, config: JourneyConfig
) -> pl.DataFrame:
    """Return a row for each square of side `cell` that anyone was in, over `watched` seconds.

    `scale` is the true metres in one of the tracks'.
    """
    if not 0.01 <= cell < math.inf:
        raise FootfallError(f"a map's cell must be at least 0.01 m, not {cell:g}")
    parts = []
    for group in groups:
        x, y = ((np.floor(group.rows.xy / cell) + 0.5) * cell).T
        vx, vy = scale * group.velocities(config.speed_window).T
        moves = {"speed": np.hypot(vx, vy), "vx": vx, "vy": vy}
        rows = pl.DataFrame({"x": x, "y": y} | moves).fill_nan(None)
        sums = pl.col(*moves).sum(), pl.col("speed").count().alias("moves")
        parts.append(rows.group_by("x", "y").agg(*sums, seconds=pl.len() * group.step))
    cells = pl.concat(parts).group_by("x", "y").sum().sort("y", "x")
    density = pl.col("seconds") / (watched * (cell * scale) ** 2)
    means = pl.col("speed", "vx", "vy") / pl.col("moves")
    return cells.select("x", "y", "seconds", density.alias("density"), means).fill_nan(None)
