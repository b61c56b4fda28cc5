"""People flow on a grid, and the occupancy that follows from it (Eqs. 1, 3 and 5)."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor


def moves(radius: int) -> np.ndarray:
    """Return the (row, column) step of each flow channel. Reversing the list reverses each."""
    return np.indices((2 * radius + 1,) * 2).reshape(2, -1).T - radius


@dataclass(frozen=True, eq=False)
class FlowField:
    """The flow from one frame to another, for a batch of pairs."""

    leaving: Tensor
    """(pairs, rows, columns, moves): the probability that a person makes each move from a cell."""
    entering: Tensor
    """(pairs, rows, columns): the probability that a person arrives from beyond the border."""

    @cached_property
    def arriving(self) -> Tensor:
        """The same flow indexed by the cell where it ends, each channel pointing back to its start.

        By Eq. 3 this should equal `leaving` of the flow in the other direction.
        """
        return reverse_flow(self.leaving)

    @property
    def before(self) -> Tensor:
        """Eq. 5, left: the first frame's occupancy."""
        return self.leaving.sum(-1)

    @property
    def after(self) -> Tensor:
        """Eq. 5, right: the second frame's occupancy."""
        return self.arriving.sum(-1) + self.entering


def reverse_flow(flow: Tensor) -> Tensor:
    """Return f[k, j] in the place of f[j, k], and 0 where k is off the grid."""
    pairs, rows, columns, channels = flow.shape
    sources, on_grid = _opposites(rows, columns, math.isqrt(channels) // 2, flow.device)
    return (flow.flatten(1).gather(1, sources.expand(pairs, -1)) * on_grid).view(flow.shape)


@lru_cache(4)
@torch.inference_mode(False)  # Training may find these in the cache.
def _opposites(rows: int, columns: int, radius: int, device: torch.device) -> tuple[Tensor, Tensor]:
    steps = moves(radius)
    row, column = np.indices((rows, columns))[..., None] + steps.T[:, None, None]
    on_grid = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    sources = ((row * columns + column) * len(steps) + np.arange(len(steps))[::-1]) * on_grid
    mask = torch.tensor(on_grid.ravel(), dtype=torch.float32, device=device)
    return torch.tensor(sources.ravel(), device=device), mask
