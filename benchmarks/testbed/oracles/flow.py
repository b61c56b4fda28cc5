"""Tracking flow by OR-Tools, for the tests and the benchmarks."""

import numpy as np
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow


def ortools_problem(node_cost, entry_cost, exit_cost, tail, head, link_cost, tracks=None):
    """Split each node in two, and let the flow that no track carries bypass the graph."""
    count = len(node_cost)
    nodes, source, sink = np.arange(count), 2 * count, 2 * count + 1
    tails = np.concatenate([nodes, np.full(count, source), nodes + count, tail + count])
    heads = np.concatenate([nodes + count, nodes, np.full(count, sink), head])
    costs = np.concatenate([node_cost, entry_cost, exit_cost, link_cost])
    allowed = np.isfinite(costs)
    flow = SimpleMinCostFlow()
    flow.add_arcs_with_capacity_and_unit_cost(
        tails[allowed].astype(np.int32),
        heads[allowed].astype(np.int32),
        np.ones(allowed.sum(), np.int64),
        costs[allowed].astype(np.int64),
    )
    supply = int(np.isfinite(entry_cost).sum()) if tracks is None else tracks
    flow.add_arc_with_capacity_and_unit_cost(source, sink, supply if tracks is None else 0, 0)
    flow.set_node_supply(source, supply)
    flow.set_node_supply(sink, -supply)
    return flow


def ortools_optimum(**graph):
    """Return the least cost of a graph with whole costs, or None if it has no solution."""
    flow = ortools_problem(**graph)
    return flow.optimal_cost() if flow.solve() == flow.OPTIMAL else None


def grid_as_graph(node_cost, entry_cost, exit_cost, radius=1, move_cost=None):
    """List the arcs that `solve_grid` leaves implicit."""
    steps, rows, columns = node_cost.shape
    side = 2 * radius + 1
    t, row, column, down, across = np.indices(
        (max(steps - 1, 0), rows, columns, side, side), np.int32
    )
    to_row, to_column = row + down - radius, column + across - radius
    kept = (to_row >= 0) & (to_row < rows) & (to_column >= 0) & (to_column < columns)
    return {
        "node_cost": node_cost.ravel(),
        "entry_cost": entry_cost.ravel(),
        "exit_cost": exit_cost.ravel(),
        "tail": ((t * rows + row) * columns + column)[kept],
        "head": (((t + 1) * rows + to_row) * columns + to_column)[kept],
        "link_cost": np.broadcast_to(0 if move_cost is None else move_cost, kept.shape)[kept],
    }
