"""Problems whose links are listed."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.core.jit import kernel
from footfall.errors import SolverError
from footfall.solver.checks import as_numbers, common_type, indices, least_cost, packed, spread
from footfall.solver.problem import Problem
from footfall.solver.search import FREE, HUB, Arcs, Side
from footfall.solver.solution import Solution


def solve(
    node_cost: ArrayLike,
    entry_cost: ArrayLike,
    exit_cost: ArrayLike,
    tail: ArrayLike,
    head: ArrayLike,
    link_cost: ArrayLike,
    tracks: int | None = None,
) -> Solution:
    """Find the node-disjoint paths of least total cost in a graph with no cycle.

    A path pays the entry cost of its first node, the exit cost of its last, and the cost of every
    node and link on it. Link k goes from `tail[k]` to `head[k]`; links may come in any order. An
    infinite cost forbids a choice. Entry, exit and link costs may be single numbers. `tracks`
    fixes the number of paths.

    >>> best = solve([-3, -3, 1], 1, 1, tail=[0, 1], head=[1, 2], link_cost=[1, 1])
    >>> best.cost, best.paths
    (-3, [array([0, 1])])
    """
    return Sparse(*checked(node_cost, entry_cost, exit_cost, tail, head, link_cost)).solve(tracks)


def checked(
    node_cost: ArrayLike,
    entry_cost: ArrayLike,
    exit_cost: ArrayLike,
    tail: ArrayLike,
    head: ArrayLike,
    link_cost: ArrayLike,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Arcs, Any]:
    """Return the arguments of `Sparse`, or say what is wrong with these."""
    given = {"node_cost": node_cost, "entry_cost": entry_cost, "exit_cost": exit_cost}
    costs = {name: as_numbers(name, values) for name, values in given.items()}
    costs["link_cost"] = as_numbers("link_cost", link_cost)
    if costs["node_cost"].ndim != 1:
        raise SolverError(f"node_cost must be one-dimensional, not {costs['node_cost'].shape}")
    count, kind = len(costs["node_cost"]), common_type(*costs.values())
    least = min(least_cost(name, values, kind, count) for name, values in costs.items())
    node, entry, exit = (packed(spread(name, costs[name], (count,)), kind) for name in given)
    tails, heads = _narrow("tail", tail, count), _narrow("head", head, count)
    if len(tails) != len(heads):
        raise SolverError(f"tail has {len(tails)} links and head has {len(heads)}")
    link = packed(spread("link_cost", costs["link_cost"], tails.shape), kind)
    in_order, forwards, in_range = _survey(tails, heads, count)
    if not in_range:
        indices("tail", tails, count)
        indices("head", heads, count)
    arcs = _by_tail(tails, heads, link, count, in_order)
    if not forwards and (stuck := _node_on_cycle(arcs.first, arcs.head, arcs.cost)) >= 0:
        raise SolverError(f"the links form a cycle through node {stuck}")
    return node, entry, exit, arcs, least


class Sparse(Problem):
    def __init__(
        self, node: np.ndarray, entry: np.ndarray, exit: np.ndarray, arcs: Arcs, least: Any
    ) -> None:
        super().__init__(node, entry, exit, arcs)
        self.reward = -least

    def start(self, entry: np.ndarray) -> tuple[Side, Side]:
        """Every node starts as an entry, and none has left yet."""
        count = len(entry)
        leaving = Side(np.full(count, FREE, np.int32), np.zeros(count, entry.dtype), self.exit)
        arriving = Side(np.full(count, HUB, np.int32), entry.copy(), entry)
        if (
            entry.dtype.kind == "f"
            and count
            and (entry.max() > 1e4 * self.reward or self.node.max() == np.inf)
        ):
            # An entry that dwarfs every reward would drown the other costs in rounding.
            dear = entry > 1e4 * self.reward
            arriving.match[dear], arriving.dual[dear] = FREE, entry[~dear].max(initial=0)
            forbidden = np.flatnonzero(self.node == np.inf)
            for side in (leaving, arriving):
                side.match[forbidden], side.dual[forbidden] = forbidden, -np.inf
        return leaving, arriving

    def reversed_arcs(self) -> Arcs:
        count = len(self.node)
        tails = np.repeat(np.arange(count, dtype=np.int32), np.diff(self.arcs.first))
        return _by_tail(self.arcs.head, tails, self.arcs.cost, count, in_order=False)

    def link_costs(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        return self.arcs.cost[cheapest_links(*self.arcs[:3], tail, head)]


def _narrow(name: str, values: ArrayLike, count: int) -> np.ndarray:
    """Narrowing could hide an index out of range, so only narrow ones wait for the survey."""
    narrow = isinstance(values, np.ndarray) and values.dtype == np.int32 and values.ndim == 1
    return packed(np.asarray(values) if narrow else indices(name, values, count), np.int32)


def _by_tail(
    tail: np.ndarray, head: np.ndarray, cost: np.ndarray, count: int, in_order: bool
) -> Arcs:
    if in_order:
        first = _starts_of_runs(tail, count)
    else:
        first, head, cost = _counting_sort(tail, head, cost, count)
    none = np.empty(0, np.int64)
    return Arcs(first, head, cost, none, none, False)


@kernel
def _survey(tail: np.ndarray, head: np.ndarray, count: int) -> tuple[bool, bool, bool]:
    """Say whether the tails are sorted, all links go to a higher node, and all are in range."""
    disorder, backwards, highest = False, False, np.uint32(0)
    for link in range(len(tail)):
        backwards |= head[link] <= tail[link]
        highest = max(highest, np.uint32(head[link]), np.uint32(tail[link]))
    for link in range(len(tail) - 1):
        disorder |= tail[link + 1] < tail[link]
    return not disorder, not backwards, len(tail) == 0 or bool(highest < count)


@kernel
def _starts_of_runs(tail: np.ndarray, count: int) -> np.ndarray:
    first, link = np.empty(count + 1, np.int64), 0
    for node in range(count + 1):
        while link + 16 < len(tail) and tail[link + 16] < node:
            link += 16
        while link < len(tail) and tail[link] < node:
            link += 1
        first[node] = link
    return first


@kernel
def _counting_sort(
    tail: np.ndarray, head: np.ndarray, cost: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first = np.zeros(count + 1, np.int64)
    for node in tail:
        first[node + 1] += 1
    first = np.cumsum(first)
    place, heads, costs = first.copy(), np.empty_like(head), np.empty_like(cost)
    for link, node in enumerate(tail):
        heads[place[node]], costs[place[node]] = head[link], cost[link]
        place[node] += 1
    return first, heads, costs


@kernel
def _node_on_cycle(first: np.ndarray, head: np.ndarray, cost: np.ndarray) -> int:
    """Search depth first along the allowed links; return -1 if none leads back onto the stack."""
    count = len(first) - 1
    following, stack = first[:-1].copy(), np.empty(count, np.int64)
    opened, closed = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for root in range(count):
        stack[0], depth = root, 0
        while depth >= 0:
            node = stack[depth]
            opened[node] = True
            link = following[node]
            if link == first[node + 1]:
                closed[node], depth = True, depth - 1
                continue
            following[node] += 1
            if cost[link] < np.inf and not closed[head[link]]:
                if opened[head[link]]:
                    return head[link]
                depth += 1
                stack[depth] = head[link]
    return -1


@kernel
def cheapest_links(
    first: np.ndarray, heads: np.ndarray, cost: np.ndarray, tail: np.ndarray, head: np.ndarray
) -> np.ndarray:
    """Return the arc of each tail-head pair; of parallel links, the cheapest."""
    wanted = np.full(len(first) - 1, -1, np.int32)
    wanted[tail] = head
    cheapest = np.full(len(wanted), -1)
    for node, target in enumerate(wanted):
        if target >= 0:
            for link in range(np.uint64(first[node]), np.uint64(first[node + 1])):
                if heads[link] == target and (
                    cheapest[node] < 0 or cost[link] < cost[cheapest[node]]
                ):
                    cheapest[node] = link
    return cheapest[tail]
