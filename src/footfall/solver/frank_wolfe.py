"""The convex relaxation, by Frank-Wolfe with exact line search."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from footfall.solver.objective import Coupling, measure, pull
from footfall.solver.oracle import Network, Oracle
from footfall.solver.solution import Flow


class Iterate(NamedTuple):
    vertex: Flow
    """The flow that the oracle last gave."""
    z: np.ndarray
    """The fractional point, on the rows of the coupling."""
    step: float
    """The share of `vertex` in it."""
    value: float
    """Its convex objective."""
    bound: float
    """The value before the step, less the duality gap."""


def convexifier(coupling: Coupling) -> np.ndarray:
    """Return d, so that z'Qz + d'(z z - z) is convex. On whole flows the added term is 0."""
    return np.add.reduceat(np.abs(coupling.weight), coupling.first[:-1]) / 2


def frank_wolfe(
    start: Flow, network: Network, coupling: Coupling, oracle: Oracle
) -> Iterator[Iterate]:
    cost, diagonal = network.cost[coupling.variable], convexifier(coupling)
    linear, z = measure(start, network, coupling)
    curved = pull(coupling, z) + 2 * diagonal * z
    while True:
        gradient = curved - diagonal
        value = linear + z @ (curved / 2 - diagonal)
        vertex = oracle(cost + gradient)
        vertex_linear, corner = measure(vertex, network, coupling)
        towards = corner - z
        gap = max(linear - vertex_linear - gradient @ towards, 0.0)
        turn = pull(coupling, corner) + 2 * diagonal * corner - curved
        curvature = towards @ turn
        step = gap / curvature if gap < curvature else 1.0
        z, curved = z + step * towards, curved + step * turn
        linear += step * (vertex_linear - linear)
        yield Iterate(vertex, z, step, value - step * gap + step**2 * curvature / 2, value - gap)
