"""The linker for any detector's output: min-cost flow on ever longer tracklets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import NamedTuple

import numpy as np

from footfall.core.detections import Detections
from footfall.core.jit import kernel
from footfall.core.tracks import Optimality
from footfall.errors import FootfallError, SolverError
from footfall.linking.chains import BoundedPaths, Paths, follow
from footfall.linking.doubts import cut_doubtful
from footfall.linking.joins import Tolls, joins, usual_step
from footfall.linking.matching import Seen, mutual_matches
from footfall.linking.survey import steadied_along, surveyed
from footfall.linking.terms import Graph, Overlap, Term
from footfall.solver.oracle import Network, best_flow
from footfall.solver.quadratic import Entries, Search, checked_entries, minimise

_GATE = 20.0
_AT_THE_END = 0.5
"""The share of an entry that is paid in the first two steps, and of an exit in the last two."""
_EDGE = 0.7
"""Metres from the edge of the view over which an entry gets dearer."""
_LONGEST_LOOK = 0.15
"""Seconds. Detections farther apart than this are each worth no more."""
_NO_PAIRS = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
_NO_BOXES = np.empty((0, 4))


class Round(NamedTuple):
    """One flow problem, whose nodes are the tracklets that the rounds before it made."""

    gap: float
    """The most seconds that a link spans."""
    pardon: float
    """The share of an entry and an exit that each tracklet is given, as it may yet grow."""
    keep: float = np.inf
    """Links that cost more than this share of an entry and an exit are left to the next round."""


class Problem(NamedTuple):
    """The last round, as the solver takes it."""

    network: Network
    pairwise: Entries
    opener: np.ndarray
    closer: np.ndarray
    """Each node's first detection, and its last."""
    after: np.ndarray
    """Each detection's successor within its node."""


@dataclass(frozen=True)
class Tracklets:
    terms: Sequence[Term] = (Overlap(),)
    search: Search = Search(iterations=1, polish=0)
    tracks: int | None = None
    """Fixes the number of tracks."""
    rounds: Sequence[Round] = (Round(0.2, 0.0, 0.3), Round(0.7, 0.08, 0.6), Round(4.0, 0.0))
    tolls: Tolls = Tolls()
    sure: float = 0.87
    """How sure a match between two steps must be to need no solver. Above 1, none is."""
    nobody: float = 0.005
    """The weight of no match, where a perfect one weighs 1."""
    entry: float = 1.3
    """The cost of starting or ending a track, beside what follows from the jitter."""
    border: float = 0.7
    """The share of an entry that is spared at the edge of the view."""
    looks_a_second: float = 21.0
    """How many independent looks at a person a detector gives in a second."""
    slight: float = 2.0
    """A tracklet that one round leaves out needs to be worth this much to enter the next."""
    kink: float = 15.0
    """The misfit at which the last round decides a link of an earlier one again."""
    covered: float = 0.7
    """It also does where a track ends or starts with this share of its box behind another's."""

    def __call__(self, detections: Detections) -> Paths:
        if not len(detections):
            return []
        deadline = monotonic() + self.search.time_limit
        network, pairwise, opener, closer, after = self.problem(detections, deadline)
        best = minimise(network, pairwise, self.tracks, self._search_until(deadline))
        after[closer[network.tail[best.links]]] = opener[network.head[best.links]]
        paths = follow(opener[best.starts], after)
        return BoundedPaths(paths, Optimality(best.cost, best.bound, best.gap))

    def problem(self, detections: Detections, deadline: float = np.inf) -> Problem:
        """Run all the rounds but the last, and pose that."""
        survey = detections.survey or surveyed(detections).survey
        assert survey is not None
        seen, odds, count = survey.seen, survey.odds, len(detections)
        box = _NO_BOXES if detections.box is None else detections.box
        look = self.looks_a_second * min(seen.period, _LONGEST_LOOK)
        after, sureness = mutual_matches(seen, np.exp(odds / 3), _GATE, self.nobody)
        after[sureness < self.sure] = -1
        # The more precisely steps can be foreseen, the less likely is a newcomer just there.
        dear = self.entry - np.log(usual_step(seen, 3 if len(box) else 2)) / 4
        # With no sizes to tell people apart, more of the plain steps are left to the solver.
        tolls = self.tolls if len(box) else self.tolls._replace(usual=self.tolls.usual + 1.0)
        # Overlap can wait for the last round. Other terms may favour what would be dropped by then.
        thorough = not all(isinstance(term, Overlap) for term in self.terms)
        used, worth, paid = np.zeros(count, bool), look * odds, np.zeros(count)
        for number, (gap, pardon, keep) in enumerate(self.rounds, 1):
            last = number == len(self.rounds)
            if last and number > 1:
                chains = _tracklets(after, used, worth, paid, np.inf)[:2]
                seen = steadied_along(survey, *chains)
                cut_doubtful(after, seen, *chains, box, used, self.kink, self.covered)
            least = self.slight if number > 1 else -np.inf if thorough else 0.0
            nodes, bounds, value = _tracklets(after, used, worth, paid, least)
            opener, closer, entry, exit = _ends(
                seen, nodes, bounds, detections.inside, dear, self.border
            )
            first, tail, head, link = joins(
                seen, nodes, bounds, entry, exit, box, odds > 0, gap, tolls
            )
            cost = np.concatenate([-value - pardon * (entry + exit), link])
            network, pairwise = Network(cost, entry, exit, first, tail, head), _NO_PAIRS
            if self.terms and (last or thorough):
                # Terms see detections and their links. A tracklet's own stand or fall with it.
                owner = np.full(count, -1)
                owner[nodes] = np.repeat(np.arange(len(entry)), bounds[1:] - bounds[:-1])
                inner = nodes[after[nodes] >= 0]
                tails, heads = (
                    np.concatenate([inner, closer[tail]]),
                    np.concatenate([after[inner], opener[head]]),
                )
                variable = np.concatenate([owner, owner[inner], np.arange(len(entry), len(cost))])
                graph = Graph(detections, tails, heads, seen, look, owner >= 0)
                pairwise = _pairwise(self.terms, graph, variable)
            if not last:
                flow = (
                    best_flow(network)
                    if pairwise is _NO_PAIRS
                    else minimise(network, pairwise, None, self._search_until(deadline)).flow
                )
                _keep(
                    after,
                    used,
                    paid,
                    seen,
                    nodes,
                    bounds,
                    flow.leaving,
                    flow.link,
                    link,
                    2 * keep * dear,
                )
        return Problem(network, pairwise, opener, closer, after)

    def _search_until(self, deadline: float) -> Search:
        if deadline == np.inf:
            return self.search
        return replace(self.search, time_limit=max(deadline - monotonic(), 0))


@kernel
def _tracklets(
    after: np.ndarray, used: np.ndarray, worth: np.ndarray, paid: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lay end to end the chains that are in use or worth more than `least`; give their worth."""
    opens = np.ones(len(after) + 1, np.bool_)
    for j in after:
        opens[j] = False
    nodes, bounds = np.empty(len(after), np.int64), np.zeros(len(after) + 1, np.int64)
    values, count = np.empty(len(after)), 0
    for opener in range(len(after)):
        i, filled, value = opener, bounds[count], 0.0
        while opens[opener] and i >= 0:
            value += worth[i] - (paid[i] if after[i] >= 0 else 0)
            nodes[filled], filled, i = i, filled + 1, after[i]
        if opens[opener] and (used[opener] or value > least):
            values[count], bounds[count + 1], count = value, filled, count + 1
    return nodes[: bounds[count]], bounds[: count + 1], values[:count]


@kernel
def _ends(
    seen: Seen,
    nodes: np.ndarray,
    bounds: np.ndarray,
    inside: np.ndarray,
    dear: np.ndarray,
    border: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each tracklet's first and last detections, and the cost of an end there."""
    count = len(bounds) - 1
    ends, costs = np.empty((2, count), np.int64), np.empty((2, count))
    for tracklet in range(count):
        for side in range(2):
            ends[side, tracklet] = i = nodes[bounds[tracklet + side] - side]
            steps = len(seen.times) - 1 - seen.step[i] if side else seen.step[i]
            share = 1 - border * min(max(1 - inside[i] / _EDGE, 0), 1)
            costs[side, tracklet] = dear[seen.kind[i]] * (_AT_THE_END if steps < 2 else share)
    return ends[0], ends[1], costs[0], costs[1]


@kernel
def _keep(
    after: np.ndarray,
    used: np.ndarray,
    paid: np.ndarray,
    seen: Seen,
    nodes: np.ndarray,
    bounds: np.ndarray,
    leaving: np.ndarray,
    taken: np.ndarray,
    cost: np.ndarray,
    dearest: np.ndarray,
) -> None:
    """Mark the detections that a flow uses, and make its cheap links part of their chains."""
    for tracklet, following in enumerate(leaving):
        for k in range(bounds[tracklet], bounds[tracklet + 1]):
            used[nodes[k]] = following != tracklet
        closer = nodes[bounds[tracklet + 1] - 1]
        if taken[tracklet] >= 0 and cost[taken[tracklet]] < dearest[seen.kind[closer]]:
            after[closer], paid[closer] = nodes[bounds[following]], cost[taken[tracklet]]


def _pairwise(terms: Sequence[Term], graph: Graph, variable: np.ndarray) -> Entries:
    """Add up the terms, on the solver's `variable` for each of the graph's; -1 has none."""
    parts = [_entries(term, graph, len(variable)) for term in terms]
    first, second, cost = map(np.concatenate, zip(*parts, strict=True))
    first, second = variable[first], variable[second]
    both = (first >= 0) & (second >= 0)
    return first[both], second[both], cost[both]


def _entries(term: Term, graph: Graph, size: int) -> Entries:
    pairs = term(graph)
    try:
        if not isinstance(pairs, tuple):
            raise SolverError(f"it returned {type(pairs).__name__}, and not Pairs")
        return checked_entries(pairs, size)
    except SolverError as error:
        name = getattr(term, "__name__", type(term).__name__)
        raise FootfallError(f"the term {name} is malformed: {error}") from None


PAIRWISE = Tracklets(
    search=Search(iterations=5, polish=0),
    rounds=[Round(2.0, 0.0)],
    tolls=Tolls(vanishing=1.8, usual=3.0),
    sure=np.inf,
)
"""The paper's graph: one flow problem, with a node for each detection."""
