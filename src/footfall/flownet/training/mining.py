"""Hard-negative mining: the places where the network keeps finding someone who is not there.

The linker drops a false detection that comes and goes. One on a signpost would stay.
"""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.random import Generator

from footfall.geometry.grid import Grid

_RATE = 0.1
"""The weight of each new sample in a cell's running mean."""
_EVEN = 0.003
"""The excess that every cell is taken to have, so that all are drawn now and then."""


class HardNegatives:
    """For each cell of a site's grid, the running mean of its occupancy when nobody is near."""

    def __init__(self, grid: Grid, usable: np.ndarray) -> None:
        self._grid, self._usable, self._excess = grid, usable, np.zeros(grid.shape, np.float32)

    def excess(self, floor: np.ndarray) -> np.ndarray:
        """Return the mean at (..., 2) floor points."""
        return self._grid.look_up(self._excess, floor)

    def draw(self, rng: Generator) -> np.ndarray:
        """Return a usable floor point, by the square of its excess."""
        odds = self._excess[self._usable].astype(float).clip(_EVEN) ** 2
        return rng.choice(self._grid.centres()[self._usable], p=odds / odds.sum())

    def update(self, floor: np.ndarray, excess: np.ndarray) -> None:
        """Take a sample's false occupancy at (n, 2) floor points."""
        cells = self._grid.to_cells(floor).round().astype(int)
        on_grid = ((cells >= 0) & (cells < self._grid.shape)).all(1)
        place = tuple(cells[on_grid].T)
        self._excess[place] += _RATE * (excess[on_grid] - self._excess[place])

    def state_dict(self) -> dict[str, torch.Tensor]:
        return {"excess": torch.from_numpy(self._excess)}

    def load_state_dict(self, state: Mapping[str, torch.Tensor]) -> None:
        self._excess = state["excess"].cpu().numpy()
