"""Solving, for a free or a fixed number of paths, whatever the shape of the graph."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Any

import numpy as np

from footfall.core.memory import reuse_freed_memory
from footfall.errors import SolverError
from footfall.solver.checks import INTEGER_INFINITY, whole_number
from footfall.solver.search import (
    HUB,
    ONE_FEWER,
    ONE_MORE,
    Arcs,
    Side,
    augment,
    free_sides,
    trace_paths,
)
from footfall.solver.solution import Certificate, Solution

_WORTH_SEARCHING = 12
"""Paths to add or remove, one search each, above which it pays to look for their price first."""


reuse_freed_memory()


class Problem(ABC):
    def __init__(self, node: np.ndarray, entry: np.ndarray, exit: np.ndarray, arcs: Arcs) -> None:
        self.node, self.entry, self.exit, self.arcs = node, entry, exit, arcs
        self.never: Any = infinity(node.dtype)

    @abstractmethod
    def start(self, entry: np.ndarray) -> tuple[Side, Side]:
        """Return leaving and arriving sides whose duals are feasible, and tight where matched."""

    @abstractmethod
    def reversed_arcs(self) -> Arcs: ...

    @abstractmethod
    def link_costs(self, leaving: Side, arriving: Side) -> np.ndarray:
        """Return the costs of the links that are taken."""

    def locate(self, nodes: np.ndarray) -> np.ndarray:
        """Return nodes as the caller names them."""
        return nodes

    def reshape(self, values: np.ndarray) -> np.ndarray:
        """Return a value a node in the caller's shape."""
        return values

    def solve(self, tracks: int | None) -> Solution:
        leaving, arriving, price = self.match(tracks)
        nodes, bounds = trace_paths(np.flatnonzero(arriving.match == HUB), leaving.match)
        cost = self.node[nodes].sum() + self.link_costs(leaving, arriving).sum()
        cost += self.entry[nodes[bounds[:-1]]].sum() + self.exit[nodes[bounds[1:] - 1]].sum()
        located = self.locate(nodes)
        paths = [located[start:stop] for start, stop in pairwise(bounds.tolist())]
        proof = Certificate(self.reshape(leaving.dual), self.reshape(arriving.dual), price.item())
        return Solution(cost.item(), paths, proof)

    def match(self, tracks: int | None) -> tuple[Side, Side, Any]:
        """Return the optimal sides, and the price of a path."""
        if tracks is not None:
            return self._fixed(whole_number("tracks", tracks))
        price = self.node.dtype.type(0)
        return *self._free(price), price

    def _augment(
        self, roots: np.ndarray, arcs: Arcs, near: Side, far: Side, within: range | None = None
    ) -> Any:
        ends = (0, len(self.node)) if within is None else (within.start, within.stop)
        return augment(roots, arcs, self.node, near, far, self.never, ends)

    def _free(self, price: Any) -> tuple[Side, Side]:
        """Solve for any number of paths, each of which earns `price`."""
        leaving, arriving = self.start(self.entry - price)
        reached = self._augment(free_sides(leaving.match), self.arcs, leaving, arriving)
        if reached != self.never and len(roots := free_sides(arriving.match)):
            reached = self._augment(roots, self.reversed_arcs(), arriving, leaving)
        if reached == self.never:
            raise SolverError("the costs are too large to add up")
        return leaving, arriving

    def _fixed(self, tracks: int) -> tuple[Side, Side, Any]:
        """The cost is convex in the number of paths, so at some price `tracks` is the best."""
        ends = min(np.sum(costs < self.never / 2) for costs in (self.node, self.entry, self.exit))
        if tracks > ends:
            raise SolverError(f"{tracks} tracks are impossible: at most {ends} can start and end")
        leaving, arriving, price = self._nearly(tracks)
        leaving = leaving._replace(hub_cost=self.exit.copy())
        count, raised = np.count_nonzero(arriving.match == HUB), 0
        while count != tracks:
            more = count < tracks
            root = np.array([ONE_MORE if more else ONE_FEWER])
            length = self._augment(root, self.arcs, leaving, arriving)
            if length == self.never:
                raise SolverError(f"{tracks} tracks are impossible: at most {count} fit the graph")
            count += 1 if more else -1
            price += length if more else -length
            raised += 0 if more else length
        # Fewer paths came from dearer exits; the certificate puts all of the price on entries.
        leaving.dual[:] -= raised
        arriving.dual[:] += raised
        return leaving, arriving, price

    def _nearly(self, tracks: int) -> tuple[Side, Side, Any]:
        """Bisect the price until the number of paths is close to `tracks`, or ties stop it."""
        kind = self.node.dtype.type
        costs = np.abs(np.concatenate([self.node, self.entry, self.exit]))
        typical = costs[(costs > 0) & (costs < self.never / 2)]
        stride = float(np.median(typical)) if len(typical) else 1.0
        limit = min(1e4 * stride, self.never / 16 / (len(self.node) + 1))
        low, high, price, closest = -np.inf, np.inf, 0.0, None
        for _ in range(24):
            leaving, arriving = self._free(kind(price))
            excess = np.count_nonzero(arriving.match == HUB) - tracks
            if closest is None or abs(excess) < closest[0]:
                closest = abs(excess), (leaving, arriving, kind(price))
            low, high = (low, price) if excess > 0 else (price, high)
            price = (low + high) / 2 if high - low < np.inf else price - np.sign(excess) * stride
            stride *= 2
            if abs(excess) <= _WORTH_SEARCHING or abs(price) > limit:
                break
        assert closest is not None
        return closest[1]


def infinity(kind: np.dtype) -> Any:
    return kind.type(np.inf if kind.kind == "f" else INTEGER_INFINITY)
