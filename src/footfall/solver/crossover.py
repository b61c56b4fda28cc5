"""The best of two flows.

Where two flows differ falls into pieces that share no side of any node. Taking any of the pieces
from one flow into the other gives a flow, so each can be judged by the full objective.
"""

import numpy as np

from footfall.core.jit import kernel
from footfall.solver.objective import Coupling, measure, pull
from footfall.solver.oracle import Network
from footfall.solver.search import HUB
from footfall.solver.solution import Flow

_LEAST_GAIN = 1e-12


@kernel
def _root(parent: np.ndarray, side: int) -> int:
    while parent[side] != side:
        parent[side] = parent[parent[side]]
        side = parent[side]
    return side


@kernel
def _join(parent: np.ndarray, one: int, other: int) -> None:
    parent[_root(parent, one)] = _root(parent, other)


@kernel
def cross(best: Flow, other: Flow, network: Network, coupling: Coupling, fixed: bool) -> bool:
    """Move the pieces of `other` that lower the cost into `best`; say whether there were any.

    If `fixed`, the number of paths stays as it is.
    """
    count = len(best.link)
    parent = np.arange(2 * count)  # Leaving sides, and then arriving ones.
    for i in range(count):
        if best.leaving[i] != other.leaving[i] or best.link[i] != other.link[i]:
            for j in (best.leaving[i], other.leaving[i]):
                if j >= 0:
                    _join(parent, i, count + j)
    z, wanted = measure(best, network, coupling)[1], measure(other, network, coupling)[1]
    gradient, improved = pull(coupling, z), False
    owner = coupling.variable.copy()  # The leaving side that decides each variable.
    for place, variable in enumerate(coupling.variable):
        owner[place] = variable if variable < count else network.tail[variable - count]
    # First each piece alone; then with those that Q ties to it, as a duplicate to its rival.
    for tied in (False, True):
        differing = np.flatnonzero(z != wanted)
        for row in differing if tied else differing[:0]:
            for column in coupling.column[coupling.first[row] : coupling.first[row + 1]]:
                if z[column] != wanted[column]:
                    _join(parent, owner[row], owner[column])
        change, paths = _linear_changes(best, other, network, parent)
        spare = np.int64(-1)
        for piece in np.flatnonzero(paths) if fixed and tied else differing[:0]:
            spare = piece if spare < 0 else spare  # Together these keep the number of paths.
            if piece != spare:
                parent[piece], change[spare] = spare, change[spare] + change[piece]
            paths[piece], change[piece] = 0, change[piece] * (piece == spare)
        taken = (change < -_LEAST_GAIN) & ~((paths != 0) & fixed)
        head, following = np.full(2 * count, -1), np.empty(len(z), np.int64)
        for row in differing:
            piece = _root(parent, owner[row])
            head[piece], following[row] = row, head[piece]
        for piece in np.flatnonzero(head >= 0):
            total = change[piece] + _flip(head[piece], following, z, gradient, coupling)
            taken[piece] = total < -_LEAST_GAIN and not (fixed and paths[piece])
            if not taken[piece]:
                _flip(head[piece], following, z, gradient, coupling)
        for i in range(count):
            if taken[_root(parent, i)]:
                best.leaving[i], best.link[i], improved = other.leaving[i], other.link[i], True
            if taken[_root(parent, count + i)]:
                best.arriving[i] = other.arriving[i]
    return improved


@kernel
def _linear_changes(
    best: Flow, other: Flow, network: Network, parent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return what each piece adds to the linear cost, and to the number of paths."""
    count = len(best.link)
    change, paths = np.zeros(2 * count), np.zeros(2 * count, np.int64)
    for i in range(count):
        if best.leaving[i] != other.leaving[i] or best.link[i] != other.link[i]:
            for sign, j, link in (
                (-1, best.leaving[i], best.link[i]),
                (1, other.leaving[i], other.link[i]),
            ):
                if j != i:
                    onward = network.exit[i] if link < 0 else network.cost[count + link]
                    change[_root(parent, i)] += sign * (network.cost[i] + onward)
        if (other.arriving[i] == HUB) != (best.arriving[i] == HUB):
            enters = 1 if other.arriving[i] == HUB else -1
            change[_root(parent, count + i)] += enters * network.entry[i]
            paths[_root(parent, count + i)] += enters
    return change, paths


@kernel
def _flip(
    row: int, following: np.ndarray, z: np.ndarray, gradient: np.ndarray, coupling: Coupling
) -> float:
    """Flip a list of variables, and return the change in z'Qz."""
    change = 0.0
    while row >= 0:
        sign = 1 - 2 * z[row]
        z[row], change = z[row] + sign, change + sign * gradient[row]
        for k in range(coupling.first[row], coupling.first[row + 1]):
            gradient[coupling.column[k]] += sign * coupling.weight[k]
        row = following[row]
    return change
