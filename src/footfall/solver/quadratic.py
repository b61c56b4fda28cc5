"""Flows with pairwise costs (Chari et al., 2015): relax, round, and bound."""

import math
import time
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from footfall.errors import SolverError
from footfall.solver.checks import as_numbers, indices, whole_number
from footfall.solver.crossover import cross
from footfall.solver.frank_wolfe import frank_wolfe
from footfall.solver.objective import Coupling, couple, full_cost, measure, pull, thinned
from footfall.solver.oracle import Network, Oracle, best_flow
from footfall.solver.solution import Bounded, Flow
from footfall.solver.sparse import checked

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The rows, columns and values of a sparse matrix."""
_MOST_DESCENTS = 3


@dataclass(frozen=True)
class Search:
    """How a quadratic problem is relaxed and rounded, and for how long."""

    relaxation: Literal["frank-wolfe", "lp"] = "frank-wolfe"
    rounding: Literal["frank-wolfe", "hamming"] = "frank-wolfe"
    iterations: int = 100
    """The most steps of Frank-Wolfe."""
    tolerance: float = 1e-4
    """The relative duality gap at which it stops sooner."""
    polish: int | None = 100
    """How many more flows to try after rounding. The answer takes the best pieces of all the flows
    that were seen; with None, it is the better of the rounded flow and the linear one."""
    time_limit: float = math.inf
    """Seconds after which no further step is begun, but for the rounding."""

    def __post_init__(self) -> None:
        for name, other in (("relaxation", "lp"), ("rounding", "hamming")):
            if (given := getattr(self, name)) not in ("frank-wolfe", other):
                raise SolverError(f"there is no {name} {given!r}; choose frank-wolfe or {other}")
        whole_number("iterations", self.iterations)
        whole_number("polish", self.polish or 0)
        if not self.time_limit >= 0:
            raise SolverError(f"the time limit must be 0 seconds or more, not {self.time_limit}")


def solve_quadratic(
    node_cost: ArrayLike,
    entry_cost: ArrayLike,
    exit_cost: ArrayLike,
    tail: ArrayLike,
    head: ArrayLike,
    link_cost: ArrayLike,
    pairwise: Any,
    tracks: int | None = None,
    search: Search = Search(),
) -> Bounded:
    """Minimise the cost that `solve` does, plus z'Qz.

    z has a 1 for each node that is used, and then one for each link. `pairwise` is Q: a SciPy
    sparse matrix, an array, or a tuple of rows, columns and values. It need not be symmetric.

    >>> best = solve_quadratic([-5, -4], 1, 1, [], [], [], ([0], [1], [3]))
    >>> best.cost, best.paths, best.bound <= best.cost
    (-3.0, [array([0])], True)
    """
    nodes = as_numbers("node_cost", node_cost).astype(float)
    entries = as_numbers("entry_cost", entry_cost).astype(float)
    node, entry, exit, arcs, *_ = checked(nodes, entries, exit_cost, tail, head, link_cost)
    count, tails = len(node), np.asarray(tail, np.int32)
    order = np.argsort(tails, kind="stable")
    renumbered = np.concatenate([np.arange(count), count + np.argsort(order)])
    one, other, weight = checked_entries(pairwise, len(renumbered))
    cost = np.concatenate([node, arcs.cost])
    network = Network(cost, entry, exit, arcs.first, tails[order], arcs.head)
    best = minimise(network, (renumbered[one], renumbered[other], weight), tracks, search)
    best.links[:] = np.sort(order[best.links])
    return best


def checked_entries(pairwise: Any, size: int) -> Entries:
    if not isinstance(pairwise, tuple):
        matrix: Any = pairwise.tocoo() if hasattr(pairwise, "tocoo") else as_numbers("Q", pairwise)
        if matrix.shape != (size, size):
            raise SolverError(
                f"Q has shape {matrix.shape}, and needs ({size}, {size}): nodes, and then links"
            )
        listed = isinstance(matrix, np.ndarray)
        pairwise = (
            (*matrix.nonzero(), matrix[matrix != 0]) if listed else (*matrix.coords, matrix.data)
        )
    if len(pairwise) != 3:
        raise SolverError(f"Q as a tuple needs rows, columns and values, not {len(pairwise)} parts")
    one, other = (
        indices(f"Q's {name}", part, size, "nodes and links")
        for name, part in zip(("rows", "columns"), pairwise[:2], strict=True)
    )
    weight = as_numbers("Q", pairwise[2])
    if len(one) != len(other) or weight.shape not in ((), one.shape):
        raise SolverError(f"Q has {len(one)} rows, {len(other)} columns and {weight.size} values")
    weight = np.full(len(one), weight, float)
    if not (fit := np.abs(weight) < 1e150).all():
        k = np.argmin(fit)
        raise SolverError(f"Q[{one[k]}, {other[k]}] is {weight[k]}; a pairwise cost must be finite")
    return one.astype(np.int64), other.astype(np.int64), weight


def minimise(network: Network, entries: Entries, tracks: int | None, search: Search) -> Bounded:
    """As `solve_quadratic`, for input that is known to be well formed. It alters `network.cost`."""
    deadline = time.monotonic() + search.time_limit
    coupling = couple(*entries, network.cost)
    oracle, cost = Oracle(network, coupling.variable, tracks), network.cost[coupling.variable]
    best = oracle(cost)
    linear, z = measure(best, network, coupling)
    # No flow beats the linear optimum with every reward and no penalty.
    bound = linear + float(np.minimum(coupling.weight, 0).sum()) / 2
    if not len(z) or linear + z @ pull(coupling, z) / 2 <= bound:
        return _answer(best, network, coupling, bound)

    def consider(flow: Flow) -> bool:
        return search.polish is not None and cross(
            best, flow, network, coupling, tracks is not None
        )

    hamming = search.rounding == "hamming"
    whole = _indicator(best, len(network.cost)) if hamming else None
    # A gradient treats two equal rivals alike, and keeps both or neither. This keeps one.
    one_of_each = thinned(coupling, z, cost, np.argsort(-cost))
    if search.relaxation == "lp":
        from footfall.solver.local_lp import solve_local

        if relaxed := solve_local(network, coupling, tracks, max(deadline - time.monotonic(), 0)):
            whole, z, bound = relaxed[0], relaxed[0][coupling.variable], max(bound, relaxed[1])
    else:
        for point in islice(frank_wolfe(best, network, coupling, oracle), search.iterations):
            z, bound = point.z, max(bound, point.bound)
            if whole is not None:
                whole += point.step * (_indicator(point.vertex, len(whole)) - whole)
            consider(point.vertex)
            if point.value - bound <= search.tolerance * abs(bound) or time.monotonic() > deadline:
                break

    if hamming:
        assert whole is not None
        rounded = nearest_flow(whole, network, tracks)
    else:
        rounded = oracle(cost + pull(coupling, z))
    others = [] if search.polish is None else [oracle(cost + pull(coupling, one_of_each))]
    for other in (rounded, *others):
        if full_cost(other, network, coupling) < full_cost(best, network, coupling):
            best, other = other, best
        consider(other)

    def downhill(flow: Flow) -> bool:
        slope = pull(coupling, measure(flow, network, coupling)[1])
        return cross(flow, oracle(cost + slope), network, coupling, tracks is not None)

    for attempt in range(search.polish or 0):
        if time.monotonic() > deadline or (attempt and full_cost(best, network, coupling) <= bound):
            break
        trial = best
        if attempt:
            trial = oracle(cost + _kick(attempt, measure(best, network, coupling)[1], coupling))
        for _ in range(_MOST_DESCENTS if attempt else 1):
            if not downhill(trial):
                break
        if attempt:
            consider(trial)
    return _answer(best, network, coupling, bound)


def _kick(seed: int, z: np.ndarray, coupling: Coupling) -> np.ndarray:
    """Return costs that push some variables of a flow the other way, and expect it of them."""
    rng = np.random.default_rng(seed)
    taken = max(z.mean(), 0.01)
    flipped = rng.random(len(z)) < rng.uniform(0.02, 0.4) * np.where(z, 1, taken / (1.01 - taken))
    push = rng.exponential(2 * np.abs(coupling.weight).mean(), len(z)) * (2 * z - 1)
    return pull(coupling, np.where(flipped, 1 - z, z)) + flipped * push


def nearest_flow(z: np.ndarray, network: Network, tracks: int | None) -> Flow:
    """Hamming rounding: the distance from z to a flow s is z'1 + (1 - 2 z)'s, which is linear."""
    count = len(network.entry)
    entry, exit = (
        z[:count] - np.bincount(ends, z[count:], count) for ends in (network.head, network.tail)
    )
    cost, entry, exit = (
        np.where(own < np.inf, 1 - 2 * share, np.inf)
        for own, share in zip(network[:3], (z, entry, exit), strict=True)
    )
    return best_flow(network._replace(cost=cost, entry=entry, exit=exit), tracks)


def _indicator(flow: Flow, size: int) -> np.ndarray:
    count, z = len(flow.link), np.zeros(size)
    z[:count] = flow.leaving != np.arange(count)
    z[count + flow.link[flow.link >= 0]] = 1
    return z


def _answer(flow: Flow, network: Network, coupling: Coupling, bound: float) -> Bounded:
    cost = full_cost(flow, network, coupling)
    return Bounded(cost, float(min(bound, cost)), flow.link[flow.link >= 0], flow)
