"""Square cells on the floor."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Grid:
    """Positions in cells are (row, column), whole at the cells' centres."""

    centre: np.ndarray
    axes: np.ndarray
    """(2, 2): the metres moved by one row down, and by one column along."""
    shape: tuple[int, int]

    @classmethod
    def covering(cls, bounds: tuple[float, ...], cell: float, multiple: int = 1) -> Grid:
        """Cover (min x, min y, max x, max y), with rows along y and columns along x."""
        low, high = np.reshape(bounds, (2, 2))
        columns, rows = np.ceil((high - low) / cell / multiple - 1e-9).astype(int) * multiple
        return cls((low + high) / 2, np.array([[0, cell], [cell, 0]]), (int(rows), int(columns)))

    @property
    def cell(self) -> float:
        """A cell's side, in metres."""
        return float(np.hypot(*self.axes[0]))

    def to_metres(self, cells: np.ndarray) -> np.ndarray:
        """Turn (..., 2) positions in cells into metres."""
        return (cells - (np.array(self.shape) - 1) / 2) @ self.axes + self.centre

    def to_cells(self, metres: np.ndarray) -> np.ndarray:
        """Turn (..., 2) positions in metres into cells."""
        return (metres - self.centre) @ np.linalg.inv(self.axes) + (np.array(self.shape) - 1) / 2

    def centres(self) -> np.ndarray:
        """Return every cell's position in metres, as (rows, columns, 2)."""
        return self.to_metres(np.moveaxis(np.indices(self.shape), 0, -1))

    def look_up(self, values: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """Return the value of the nearest cell to each (..., 2) position."""
        cells = np.clip(np.round(self.to_cells(metres)), 0, np.array(self.shape) - 1).astype(int)
        return values[cells[..., 0], cells[..., 1]]
