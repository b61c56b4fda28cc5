"""Problems on a grid of cells through time, whose arcs are never built."""

import numpy as np
from numpy.typing import ArrayLike

from footfall.errors import SolverError
from footfall.solver.checks import as_numbers, common_type, least_cost, packed, spread, whole_number
from footfall.solver.problem import Problem, infinity
from footfall.solver.search import FREE, Arcs, Side
from footfall.solver.solution import Solution


def solve_grid(
    node_cost: ArrayLike,
    entry_cost: ArrayLike,
    exit_cost: ArrayLike,
    radius: int = 1,
    move_cost: ArrayLike | None = None,
    tracks: int | None = None,
) -> Solution:
    """Find the cell-disjoint paths of least total cost through a (T, H, W) grid.

    As `solve`, where each cell links to those of the next step within `radius` rows and columns.
    `move_cost[..., radius + rows moved, radius + columns moved]` is the cost of a move. It is
    (2 radius + 1, 2 radius + 1) for all cells alike, or has leading axes that broadcast to the
    cell moved from, (T - 1, H, W) or (T, H, W). Without it, moves are free.

    >>> solve_grid([[[-2, 1]], [[1, -2]]], 1, 1).paths[0].tolist()
    [[0, 0, 0], [1, 0, 1]]
    """
    given = {"node_cost": node_cost, "entry_cost": entry_cost, "exit_cost": exit_cost}
    costs = {name: as_numbers(name, values) for name, values in given.items()}
    costs["move_cost"] = as_numbers("move_cost", 0 if move_cost is None else move_cost)
    shape, radius = costs["node_cost"].shape, whole_number("radius", radius)
    if len(shape) != 3:
        raise SolverError(f"node_cost must have the shape (T, H, W), not {shape}")
    if move_cost is None:
        radius = min(radius, max(shape[1:]))
    kind, side = common_type(*costs.values()), 2 * radius + 1
    cells = (shape[0] + 2) * (shape[1] + 2 * radius) * (shape[2] + 2 * radius)
    for name, values in costs.items():
        least_cost(name, values, kind, cells)
    moves = costs["move_cost"]
    if moves.ndim == 5 and len(moves) == shape[0]:
        moves = moves[:-1]
    spread("move_cost", moves, (max(shape[0] - 1, 0), *shape[1:], side, side))
    # Large tables of float32 are used as they are; the sums are in 64 bits all the same.
    moves = np.broadcast_to(moves, (*moves.shape[:-2], side, side))
    moves = packed(moves, np.float32 if moves.dtype == np.float32 else kind)
    node, entry, exit = (spread(name, costs[name], shape) for name in given)
    return _Grid(node, entry, exit, moves, np.dtype(kind)).solve(tracks)


class _Grid(Problem):
    """A wall of forbidden cells surrounds the grid, so that no move needs a bounds check."""

    def __init__(
        self,
        node: np.ndarray,
        entry: np.ndarray,
        exit: np.ndarray,
        moves: np.ndarray,
        kind: np.dtype,
    ) -> None:
        radius = moves.shape[-1] // 2
        self.corner = np.array([1, radius, radius])
        self.shape = tuple(node.shape + 2 * self.corner)
        self.inner = tuple(
            slice(pad, pad + n) for pad, n in zip(self.corner, node.shape, strict=True)
        )
        down, across = np.indices(moves.shape[-2:]).reshape(2, -1) - radius
        offsets = (self.shape[1] + down) * self.shape[2] + across
        table = moves.reshape(-1, len(offsets)) if moves.size else np.zeros((1, len(offsets)), kind)
        self.least_move = table.min(1)
        cost_start: np.ndarray = np.empty(0, np.int64)
        if len(table) > 1:
            row: np.ndarray = np.zeros(node.shape, np.int64)
            row[:-1] = np.arange(len(table)).reshape(moves.shape[:-2])
            row = self._walled(row, np.int64(0))
            cost_start, self.least_move = row * len(offsets), self.least_move[row]
        arcs = Arcs(
            np.empty(0, np.int64), np.empty(0, np.int32), table.ravel(), offsets, cost_start, False
        )
        wall = infinity(kind)
        node, entry, exit = (self._walled(costs, wall) for costs in (node, entry, exit))
        super().__init__(node, entry, exit, arcs)

    def _walled(self, values: np.ndarray, wall: np.generic) -> np.ndarray:
        walled = np.full(self.shape, wall)
        walled[self.inner] = values
        return walled.ravel()

    def start(self, entry: np.ndarray) -> tuple[Side, Side]:
        """Nearly every cell is empty, so each starts unused unless something about it attracts."""
        forbidden = self.node >= self.never
        arriving = np.minimum(entry, 0)
        leaving = -self.node - arriving
        match = np.arange(len(entry), dtype=np.int32)
        match[leaving > np.minimum(self.exit, self.least_move)] = FREE
        leaving[forbidden] = arriving[forbidden] = -self.never
        return Side(match, leaving, self.exit), Side(match.copy(), arriving, entry)

    def reversed_arcs(self) -> Arcs:
        return self.arcs._replace(offsets=-self.arcs.offsets, reversed=True)

    def link_costs(self, leaving: Side, arriving: Side) -> np.ndarray:
        tail = np.flatnonzero(leaving.match > np.arange(len(self.node), dtype=np.int32))
        start = self.arcs.cost_start[tail] if len(self.arcs.cost_start) else 0
        move = np.searchsorted(self.arcs.offsets, leaving.match[tail] - tail)
        return self.arcs.cost[start + move].astype(self.node.dtype)

    def locate(self, nodes: np.ndarray) -> np.ndarray:
        return np.column_stack(np.unravel_index(nodes, self.shape)) - self.corner

    def reshape(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(self.shape)[self.inner]
