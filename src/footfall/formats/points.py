"""Point pairs for calibration: a pixel, and its place on the floor."""

from pathlib import Path

import numpy as np

from footfall.formats.sheet_file import read_sheet

_COLUMNS = ("u", "v", "x", "y")


def read_point_pairs(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the (n, 2) pixels and the (n, 2) metres."""
    sheet = read_sheet(path)
    sheet.require(*_COLUMNS)
    values = np.column_stack([sheet.numbers(name) for name in _COLUMNS])
    return values[:, :2].copy(), values[:, 2:].copy()
