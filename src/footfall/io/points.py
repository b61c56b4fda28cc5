"""Point pairs for calibration: a pixel, and its place on the floor."""

from pathlib import Path

import numpy as np

from footfall.io.table_file import read_table

_COLUMNS = ("u", "v", "x", "y")


def read_point_pairs(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the (n, 2) pixels and the (n, 2) metres."""
    table = read_table(path)
    table.require(*_COLUMNS)
    values = np.column_stack([table.numbers(name) for name in _COLUMNS])
    return values[:, :2].copy(), values[:, 2:].copy()
