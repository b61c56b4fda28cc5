"""What the solver returns."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from footfall.solver.search import HUB, trace_paths


@dataclass(frozen=True, eq=False)
class Certificate:
    """Dual values that prove a solution optimal, in the shape of the nodes.

    For every node i that is not forbidden, and every link i -> j between two such nodes:

        leaving[i] + arriving[j] <= link cost       leaving[i] <= exit cost
        leaving[i] + arriving[i] <= -node cost      arriving[i] <= entry cost - price

    So no K paths can cost less than sum(node cost + leaving + arriving) + K * price over those
    nodes, and the solution costs exactly that. `price` is 0 if the number of paths is free.
    """

    leaving: np.ndarray
    arriving: np.ndarray
    price: float


@dataclass(frozen=True, eq=False)
class Solution:
    cost: float
    """An exact `int` if every cost given was an integer."""
    paths: list[np.ndarray]
    """Each path's nodes in order; on a grid, its (t, row, column) rows."""
    certificate: Certificate


class Flow(NamedTuple):
    """Node-disjoint paths, as the two sides of an assignment."""

    leaving: np.ndarray
    arriving: np.ndarray
    link: np.ndarray
    """The link that leaves each node, counted in order of their tails; -1 if none does."""


@dataclass(frozen=True, eq=False)
class Bounded:
    """Feasible paths, with proof of how far from the best they can be."""

    cost: float
    bound: float
    """No paths cost less."""
    links: np.ndarray
    """The links that are taken."""
    flow: Flow

    @property
    def gap(self) -> float:
        """(cost - bound) / |bound|."""
        return relative_gap(self.cost, self.bound)

    @property
    def paths(self) -> list[np.ndarray]:
        return follow(self.starts, self.flow.leaving)

    @property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(self.flow.arriving == HUB)


def relative_gap(cost: float, bound: float) -> float:
    return (cost - bound) / abs(bound) if bound else np.inf if cost > bound else 0.0


def follow(starts: np.ndarray, after: np.ndarray) -> list[np.ndarray]:
    """Return the nodes from each of `starts` until one has nothing `after` it."""
    nodes, bounds = trace_paths(starts, after)
    return [nodes[start:stop] for start, stop in pairwise(bounds.tolist())]
