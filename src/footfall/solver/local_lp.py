"""The linear relaxation over LOCAL(Q), by HiGHS."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from footfall.solver.objective import Coupling
from footfall.solver.oracle import Network


def solve_local(
    network: Network, coupling: Coupling, tracks: int | None, seconds: float
) -> tuple[np.ndarray, float] | None:
    """Return the optimal value of each node and link, and its cost; None if time runs out.

    Each pair gets a variable u for z z. A penalty pushes u down, so it needs only
    u >= z + z - 1; a reward pushes it up, and needs only u <= z twice.
    """
    count, links = len(network.entry), len(network.tail)
    rows = np.repeat(np.arange(len(coupling.variable)), np.diff(coupling.first))
    upper = rows < coupling.column
    one, other = coupling.variable[rows[upper]], coupling.variable[coupling.column[upper]]
    weight = coupling.weight[upper]
    cost = np.concatenate([network.cost, network.entry, network.exit, weight])
    node, link, entry, exit, pair = np.split(
        np.arange(len(cost)), np.cumsum([count, links, count, count])
    )

    def picks(columns: np.ndarray, rows: np.ndarray | None = None) -> sparse.csr_array:
        height, rows = (len(columns), np.arange(len(columns))) if rows is None else (count, rows)
        return sparse.csr_array((np.ones(len(columns)), (rows, columns)), (height, len(cost)))

    conserved = [
        picks(link, network.head) + picks(entry) - picks(node),
        picks(link, network.tail) + picks(exit) - picks(node),
    ]
    totals = np.zeros(2 * count)
    if tracks is not None:
        conserved.append(picks(entry, np.zeros(count, int))[:1])
        totals = np.append(totals, tracks)
    penalty, reward = weight > 0, weight < 0
    local = [picks(one[penalty]) + picks(other[penalty]) - picks(pair[penalty])]
    local += [picks(pair[reward]) - picks(side[reward]) for side in (one, other)]
    allowed = cost < np.inf
    result = linprog(
        np.where(allowed, cost, 0),
        A_ub=sparse.vstack(local),
        b_ub=np.repeat([1, 0], [penalty.sum(), 2 * reward.sum()]),
        A_eq=sparse.vstack(conserved),
        b_eq=totals,
        bounds=np.column_stack([np.zeros(len(cost)), allowed]),
        options={"time_limit": seconds},
    )
    return (result.x[: count + links], float(result.fun)) if result.success else None
