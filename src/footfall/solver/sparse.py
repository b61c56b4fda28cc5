"""Problems whose links are listed."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.core.jit import kernel
from footfall.errors import SolverError
from footfall.solver.checks import as_numbers, common_type, indices, least_cost, packed, spread
from footfall.solver.problem import Problem
from footfall.solver.search import FREE, HUB, Arcs, Side, free_sides
from footfall.solver.solution import Solution

_LEAST_WORK, _ARCS_A_NODE = 40_000, 4
"""A stretch must be worth a thread: its arcs, and its nodes at this many arcs each."""
_MOST_STRETCHES = 16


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
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Arcs, Any, int | None]:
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
    in_order, span, in_range = _survey(tails, heads, count)
    forwards = span < count
    if not in_range:
        indices("tail", tails, count)
        indices("head", heads, count)
    arcs = _by_tail(tails, heads, link, count, in_order)
    if not forwards and (stuck := _node_on_cycle(arcs.first, arcs.head, arcs.cost)) >= 0:
        raise SolverError(f"the links form a cycle through node {stuck}")
    return node, entry, exit, arcs, least, span if forwards else None


class Sparse(Problem):
    """Each link goes to a higher node, by at most `span`, if that is given."""

    def __init__(
        self,
        node: np.ndarray,
        entry: np.ndarray,
        exit: np.ndarray,
        arcs: Arcs,
        least: Any,
        span: int | None = None,
    ) -> None:
        super().__init__(node, entry, exit, arcs)
        self.reward, self.span = -least, span

    def start(self, entry: np.ndarray) -> tuple[Side, Side]:
        """Every node starts as an entry. In a long graph, most leaving sides are then matched."""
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
        if len(stretches := self._stretches()) > 1:
            self._match_side_by_side(stretches, leaving, arriving)
        return leaving, arriving

    def _stretches(self) -> list[range]:
        """Return runs of nodes with about as many links each. No two runs link to the same node.

        They depend on the graph alone, so that the number of cores cannot decide a tie.
        """
        count, first, span = len(self.node), self.arcs.first, self.span
        if span is None:
            return []
        # Each cut leaves work for one thread at the end, so their number grows only as a root.
        work = (int(first[-1]) + _ARCS_A_NODE * count) // _LEAST_WORK
        if (most := min(work, math.isqrt(count // span) // 2, _MOST_STRETCHES)) < 2:
            return []
        parts = 1 << (most.bit_length() - 1)
        cuts = first.searchsorted(np.arange(1, parts) * first[-1] // parts).tolist()
        return [range(a, b - span) for a, b in pairwise([0, *cuts, count + span]) if a < b - span]

    def _match_side_by_side(self, stretches: list[range], leaving: Side, arriving: Side) -> None:
        """Match the sides between the stretches, and then each stretch's own, in threads.

        A search that would leave its stretch is put off, so no two threads touch the same side.
        """
        waiting = iter(stretches)

        def free(start: int, stop: int) -> np.ndarray:
            return start + free_sides(leaving.match[start:stop])

        def work() -> None:
            for own in waiting:
                self._augment(free(own.start, own.stop), self.arcs, leaving, arriving, own)

        between = [free(one.stop, other.start) for one, other in pairwise(stretches)]
        self._augment(np.concatenate(between), self.arcs, leaving, arriving)

        more = min(os.process_cpu_count() or 1, len(stretches)) - 1
        with ThreadPoolExecutor(max(more, 1), "footfall") as pool:
            running = [pool.submit(work) for _ in range(more)]
            work()
        for thread in running:
            thread.result()

    def reversed_arcs(self) -> Arcs:
        count = len(self.node)
        tails = np.repeat(np.arange(count, dtype=np.int32), np.diff(self.arcs.first))
        return _by_tail(self.arcs.head, tails, self.arcs.cost, count, in_order=False)

    def link_costs(self, leaving: Side, arriving: Side) -> np.ndarray:
        link = links_taken(self.arcs, leaving, arriving)
        return self.arcs.cost[link[link >= 0]]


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
def _survey(tail: np.ndarray, head: np.ndarray, count: int) -> tuple[bool, int, bool]:
    """Return whether the tails are sorted, the most that a link goes up by, and whether all are
    in range. A link that does not go up counts as longer than any that does.
    """
    disorder, between, highest = False, np.uint32(0), np.uint32(0)
    for link in range(len(tail)):
        between = max(between, np.uint32(head[link] - tail[link] - 1))
        highest = max(highest, np.uint32(head[link]), np.uint32(tail[link]))
    for link in range(len(tail) - 1):
        disorder |= tail[link + 1] < tail[link]
    return not disorder, int(np.int64(between)) + 1, len(tail) == 0 or bool(highest < count)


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
def links_taken(arcs: Arcs, leaving: Side, arriving: Side) -> np.ndarray:
    """Return the arc that leaves each node, or -1; of parallel links, the cheapest."""
    first, head, cost = arcs.first, arcs.head, arcs.cost
    taken = np.full(len(leaving.match), -1)
    for node, target in enumerate(leaving.match):
        if target < 0 or target == node:
            continue
        for link in range(np.uint64(first[node]), np.uint64(first[node + 1])):
            if head[link] == target and (taken[node] < 0 or cost[link] < cost[taken[node]]):
                taken[node] = link
                if cost[link] <= leaving.dual[node] + arriving.dual[target]:  # None costs less.
                    break
    return taken
