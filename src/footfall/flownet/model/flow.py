"""From the network's outputs to people flow (Eq. 1), in NumPy or in torch.

Outputs are (cells, channels), with the grid's cells row by row. `xp` is either library.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from footfall.flownet.model.ops import Value

_FAINTEST = 0.01
"""The occupancy below which a cell's flow is not worked out."""
_ANYWHERE = 1e-3
"""The pull of an empty cell, which takes those who leave, or are missed in the other frame."""


def moves(radius: int) -> np.ndarray:
    """Return the (row, column) step of each flow channel. Reversing the list reverses each."""
    return np.indices((2 * radius + 1,) * 2).reshape(2, -1).T - radius


class Neighbourhood(NamedTuple):
    """Where each move from each cell ends."""

    ends: Value
    """(cells, moves) flat indices; 0 beyond the grid."""
    on_grid: Value
    """(cells, moves): 1 or 0."""


@lru_cache(4)
def neighbourhood(shape: tuple[int, int], radius: int) -> Neighbourhood:
    """Return the ends of the moves on a grid of this shape."""
    row, column = np.indices(shape).reshape(2, -1, 1) + moves(radius).T[:, None]
    on_grid = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
    return Neighbourhood((row * shape[1] + column) * on_grid, on_grid.astype(np.float32))


def sigmoid(xp: Any, logits: Value) -> Value:
    """Return 1 / (1 + exp(-logits))."""
    return 0.5 + 0.5 * xp.tanh(0.5 * logits)


def matched_flow(
    xp: Any, first: Value, second: Value, live: Value, near: Neighbourhood
) -> tuple[Value, Value]:
    """Return the cells where someone may be, and the (n, moves) flow that leaves them.

    With p the occupancy and e the embedding, f[j, k] is p[j] shared out in proportion to
    p'[k] / (1 + |e[j] - e'[k]|²)². So the work follows the people, and not the floor.
    """
    here, there = (sigmoid(xp, frame[:, 0]) * live for frame in (first, second))
    (cells,) = xp.where(here > _FAINTEST)
    ends = near.ends[cells]
    unlike = ((first[cells, None, 1:] - second[:, 1:][ends]) ** 2).sum(-1)
    pull = (there[ends] * near.on_grid[cells] + _ANYWHERE) / (1 + unlike) ** 2
    return cells, pull * (here[cells] / pull.sum(-1))[:, None]


def convolved_flow(xp: Any, logits: Value, live: Value, near: Neighbourhood) -> tuple[Value, Value]:
    """Return every cell's (cells, moves) leaving flow, and its flow from beyond the border."""
    count = near.ends.shape[1]
    leaving = logits[:, :count]
    if logits.shape[1] > count + 1:
        leaving = leaving + logits[:, -1][near.ends] * near.on_grid
    return sigmoid(xp, leaving) * live[:, None], sigmoid(xp, logits[:, count])
