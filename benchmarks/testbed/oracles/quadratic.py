"""Small flows with pairwise costs, and their exact optima by OR-Tools' mixed-integer solver."""

import numpy as np
from ortools.linear_solver import pywraplp


def random_problem(rng, steps=6, width=4, forbidden=0.0):
    """Detections in steps, with penalties and rewards of every kind, as large as the costs."""
    count = steps * width
    step = np.arange(count) // width
    gaps = step - step[:, None]
    tail, head = np.nonzero((gaps > 0) & (gaps < 3) & (rng.random(gaps.shape) < 0.45))
    shuffled = rng.permutation(len(tail))
    tail, head = tail[shuffled], head[shuffled]
    pairs = [
        np.argwhere(np.triu(gaps == 0, 1) & (rng.random(gaps.shape) < 0.5)),
        np.argwhere((head[:, None] == tail) & (rng.random((len(tail),) * 2) < 0.3)) + count,
        rng.integers(0, count + len(tail), (count // 3, 2)),
    ]
    one, other = np.concatenate(pairs).T

    def costs(mean, size, spared=0):
        banned = (rng.random(size) < forbidden) & (np.arange(size) >= spared)
        return np.where(banned, np.inf, rng.normal(mean, 1, size))

    return {
        "node_cost": costs(-2, count, 2),
        "entry_cost": costs(2, count, 2),
        "exit_cost": costs(2, count, 2),
        "tail": tail,
        "head": head,
        "link_cost": costs(0.7, len(tail)),
        "pairwise": (one, other, rng.normal(1.5, 2, len(one))),
    }


def exact_optimum(node_cost, entry_cost, exit_cost, tail, head, link_cost, pairwise, tracks=None):
    model, terms = pywraplp.Solver.CreateSolver("SCIP"), []

    def choices(costs):
        made = [model.IntVar(0, int(np.isfinite(cost)), "") for cost in costs]
        terms.extend(cost * x for cost, x in zip(costs, made, strict=True) if np.isfinite(cost))
        return made

    node, entry, exit, link = map(choices, (node_cost, entry_cost, exit_cost, link_cost))
    for i, used in enumerate(node):
        model.Add(entry[i] + sum(link[k] for k in np.flatnonzero(head == i)) == used)
        model.Add(exit[i] + sum(link[k] for k in np.flatnonzero(tail == i)) == used)
    if tracks is not None:
        model.Add(sum(entry) == tracks)
    z = node + link
    for i, j, both in zip(*pairwise[:2], choices(pairwise[2]), strict=True):
        for constraint in (both <= z[i], both <= z[j], both >= z[i] + z[j] - 1):
            model.Add(constraint)
    model.Minimize(sum(terms))
    exactly = pywraplp.MPSolverParameters()
    exactly.SetDoubleParam(exactly.RELATIVE_MIP_GAP, 0)
    assert model.Solve(exactly) == model.OPTIMAL
    return model.Objective().Value()
