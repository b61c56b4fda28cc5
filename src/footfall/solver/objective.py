"""The objective c'z + z'Qz, kept on the few variables that Q couples."""

from typing import NamedTuple

import numpy as np

from footfall.core.jit import kernel
from footfall.solver.oracle import Network
from footfall.solver.search import HUB
from footfall.solver.solution import Flow


class Coupling(NamedTuple):
    """A symmetric matrix with no diagonal, by rows: z'Qz is half of z' `weight` z."""

    variable: np.ndarray
    """The variable of each row, in order."""
    row: np.ndarray
    """The row of each variable; -1 if it has none."""
    first: np.ndarray
    column: np.ndarray
    weight: np.ndarray
    """What a pair costs when both are taken."""


@kernel
def couple(one: np.ndarray, other: np.ndarray, weight: np.ndarray, cost: np.ndarray) -> Coupling:
    """Add up the entries of Q. Its diagonal moves into `cost`, since z z = z."""
    counts = np.zeros(len(cost) + 1, np.int64)
    real = (one != other) & (weight != 0)
    for k in range(len(one)):
        real[k] &= max(cost[one[k]], cost[other[k]]) < np.inf
        counts[one[k] + 1] += real[k]
        counts[other[k] + 1] += real[k]
        if one[k] == other[k]:
            cost[one[k]] += weight[k]
    variable, row = np.flatnonzero(counts[1:]), np.full(len(cost), -1)
    for place, own in enumerate(variable):
        row[own] = place
    ends = np.cumsum(counts)
    column, total = np.empty(ends[-1], np.int64), np.empty(ends[-1])
    for pair in np.flatnonzero(real):
        for a, b in ((one[pair], other[pair]), (other[pair], one[pair])):
            column[ends[a]], total[ends[a]] = row[b], weight[pair]
            ends[a] += 1
    first, slot = np.zeros(len(variable) + 1, np.int64), np.full(len(variable), -1)
    filled = 0
    for place, own in enumerate(variable):
        for k in range(ends[own] - counts[own + 1], ends[own]):
            if slot[column[k]] >= first[place]:
                total[slot[column[k]]] += total[k]
            else:
                slot[column[k]], column[filled], total[filled] = filled, column[k], total[k]
                filled += 1
        first[place + 1] = filled
    return Coupling(variable, row, first, column[:filled], total[:filled])


@kernel
def pull(coupling: Coupling, z: np.ndarray) -> np.ndarray:
    """Return the gradient of z'Qz."""
    result = np.zeros(len(z))
    for row in np.flatnonzero(z):
        for k in range(coupling.first[row], coupling.first[row + 1]):
            result[coupling.column[k]] += coupling.weight[k] * z[row]
    return result


@kernel
def measure(flow: Flow, network: Network, coupling: Coupling) -> tuple[float, np.ndarray]:
    """Return a flow's linear cost, and its value on each row of the coupling."""
    count, total, z = len(flow.link), 0.0, np.zeros(len(coupling.variable))
    for i in range(count):
        if flow.leaving[i] == i:
            continue
        total += network.entry[i] if flow.arriving[i] == HUB else 0.0
        total += network.exit[i] if flow.link[i] < 0 else 0.0
        for variable in (i, count + flow.link[i] if flow.link[i] >= 0 else -1):
            if variable >= 0:
                total += network.cost[variable]
                if coupling.row[variable] >= 0:
                    z[coupling.row[variable]] = 1
    return total, z


@kernel
def full_cost(flow: Flow, network: Network, coupling: Coupling) -> float:
    total, z = measure(flow, network, coupling)
    for row, slope in enumerate(pull(coupling, z)):
        total += z[row] * slope / 2
    return total


@kernel
def thinned(coupling: Coupling, z: np.ndarray, cost: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Drop, in `order`, each variable that does not pay for itself, as if no flow bound them."""
    z, gradient = z.copy(), pull(coupling, z)
    for row in order:
        if z[row] and gradient[row] > max(-cost[row], 0):
            z[row] = 0
            for k in range(coupling.first[row], coupling.first[row + 1]):
                gradient[coupling.column[k]] -= coupling.weight[k]
    return z
