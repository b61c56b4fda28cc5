"""What the solver returns."""

from dataclasses import dataclass

import numpy as np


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
