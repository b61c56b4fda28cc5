"""The linker for any detector's output: min-cost flow on ever longer tracklets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import NamedTuple

import numpy as np

from footfall.detections import Detections
from footfall.errors import FootfallError, SolverError
from footfall.linking.chains import BoundedPaths, Paths, end_to_end, follow
from footfall.linking.joins import Tolls, joins, usual_step
from footfall.linking.matching import mutual_matches
from footfall.linking.survey import Survey, Surveyor
from footfall.linking.terms import Graph, Overlap, Term
from footfall.solver.oracle import Network
from footfall.solver.quadratic import Entries, Search, checked_entries, minimise
from footfall.tracks import Optimality

_GATE = 20.0
_AT_THE_END = 0.5
"""The share of an entry that is paid in the first two steps, and of an exit in the last two."""
_EDGE = 0.7
"""Metres from the edge of the view over which an entry gets dearer."""


class Round(NamedTuple):
    """One flow problem, whose nodes are the tracklets that the rounds before it made."""

    gap: float
    """The most seconds that a link spans."""
    price: float
    """The weight of an entry and of an exit."""
    pardon: float
    """The share of those that a tracklet is spared, since it may yet be joined to others."""
    keep: float
    """Links that cost more than this share of them are decided again in the next round."""


@dataclass(frozen=True)
class Tracklets:
    terms: Sequence[Term] = (Overlap(),)
    search: Search = Search(iterations=4, polish=1, tolerance=1e-3)  # noqa: RUF009
    tracks: int | None = None
    """Fixes the number of tracks."""
    rounds: Sequence[Round] = (
        Round(0.2, 1.0, 0.3, 0.5),
        Round(0.7, 1.0, 0.2, 0.7),
        Round(2.5, 1.0, 0.0, 1.0),
    )
    tolls: Tolls = Tolls()  # noqa: RUF009
    sure: float = 0.85
    """How sure a match between two steps must be to need no solver. Above 1, none is."""
    nobody: float = 0.003
    qual: float = 0.3
    entry: float = 3.0
    border: float = 0.5
    """The share of an entry that is spared at the edge of the view."""
    look: float = 0.5
    gamma: float = 0.8
    drop: float = 0.0
    quad: int = 9

    def __call__(self, detections: Detections) -> Paths:
        if not len(detections):
            return []
        deadline = monotonic() + self.search.time_limit
        survey = detections.survey or Surveyor()(detections)
        seen, channels = survey.seen, 2 if detections.box is None else 4
        look = self.look * (30 * seen.period) ** self.gamma
        worth = look * survey.odds
        after, sureness = mutual_matches(seen, np.exp(self.qual * survey.odds), _GATE, self.nobody)
        after[sureness < self.sure] = -1
        dear, entries, exits = self._ends(detections, survey)
        alive = np.ones(len(after), bool)
        for number, (gap, price, pardon, keep) in enumerate(self.rounds, 1):
            last = number == len(self.rounds)
            nodes, bounds = end_to_end(after)
            value = np.add.reduceat(worth[nodes], bounds[:-1])
            taking_part = alive[nodes[bounds[:-1]]] | (value > self.drop)
            starts, stops = bounds[:-1][taking_part], bounds[1:][taking_part]
            opener, closer = nodes[starts], nodes[stops - 1]
            entry, exit = price * entries[opener], price * exits[closer]
            first, head, link = joins(
                seen, nodes, starts, stops, entry, exit, gap, channels, self.tolls
            )
            cost = np.concatenate([-value[taking_part] - pardon * (entry + exit), link])
            tail = np.repeat(np.arange(len(starts), dtype=np.int32), first[1:] - first[:-1])

            # Terms see detections and their links. A tracklet's own stand or fall with it.
            owner = np.empty(len(after), np.int64)
            owner[nodes] = np.repeat(
                np.where(taking_part, np.cumsum(taking_part) - 1, -1), np.diff(bounds)
            )
            inner = np.flatnonzero((after >= 0) & (owner >= 0))
            ends = np.append(inner, closer[tail]), np.append(after[inner], opener[head])
            variable = np.concatenate([owner, owner[inner], len(starts) + np.arange(len(tail))])
            pairwise = _pairwise(
                self.terms if number > len(self.rounds) - self.quad else (),
                Graph(detections, *ends, seen, look, owner >= 0),
                variable,
            )

            search = replace(self.search, time_limit=max(deadline - monotonic(), 0))
            network = Network(cost, entry, exit, first, tail, head)
            best = minimise(network, pairwise, self.tracks if last else None, search)
            kept = best.links[
                last | (link[best.links] < 2 * keep * price * dear[closer[tail[best.links]]])
            ]
            after[closer[tail[kept]]] = opener[head[kept]]
            alive[:] = False
            alive[opener[best.starts]] = alive[opener[head[best.links]]] = True
        return BoundedPaths(
            follow(opener[best.starts], after), Optimality(best.cost, best.bound, best.gap)
        )

    def _ends(self, detections: Detections, survey: Survey) -> tuple[np.ndarray, ...]:
        """Return the cost of an entry in the open, and those of an entry and an exit just here."""
        seen = survey.seen
        # The more precisely steps can be foreseen, the less likely is a newcomer just there.
        usual = usual_step(seen)[:, : 2 if detections.box is None else 3]
        dear = (self.entry - np.log(2 * np.pi * usual).sum(1) / 4)[seen.kind]
        share = 1 - self.border * np.clip(1 - detections.inside / _EDGE, 0, 1)
        early, late = seen.step < 2, seen.step >= len(seen.times) - 2
        return dear, *(dear * np.where(end, _AT_THE_END, share) for end in (early, late))


def _pairwise(terms: Sequence[Term], graph: Graph, variable: np.ndarray) -> Entries:
    """Add up the terms, on the solver's `variable` for each of the graph's; -1 has none."""
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for term in terms:
        try:
            pairs = term(graph)
            if not isinstance(pairs, tuple):
                raise SolverError(f"it returned {type(pairs).__name__}, and not Pairs")
            first, second, cost = checked_entries(pairs, len(variable))
        except SolverError as error:
            name = getattr(term, "__name__", type(term).__name__)
            raise FootfallError(f"the term {name} is malformed: {error}") from None
        first, second = variable[first], variable[second]
        both = (first >= 0) & (second >= 0)
        parts.append((first[both], second[both], cost[both]))
    first, second, cost = map(np.concatenate, zip(*parts, strict=True))
    return first, second, cost
