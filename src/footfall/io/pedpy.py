"""Trajectories as the text that PedPy loads."""

from pathlib import Path

import polars as pl


def write_pedpy(path: Path, table: pl.DataFrame, fps: float) -> None:
    """Write the columns id, frame, x and y, in metres."""
    with path.open("wb") as file:
        file.write(f"# framerate: {fps!r}\n# id frame x/m y/m\n".encode())
        table.write_csv(file, include_header=False, separator=" ", float_precision=3)
