"""The solver beside OR-Tools and lap.lapmod, on the graphs in DATA/graphs.

    python benchmarks/solver.py DATA [ordinary|hard|grid]...

Ours is the whole call, checks included. For the peers, building their input is not counted. Ours
uses threads and the peers do not, so the ratio of CPU times is given too.
"""

import csv
import sys
import time
from pathlib import Path

import lap
import numpy as np
from scipy import sparse
from testbed.oracles.flow import grid_as_graph, ortools_problem

from footfall.solver import solve, solve_grid

LAPMOD_MOST_NODES = 25_000


def median_time(prepare, run, repeats):
    """Return the median seconds and CPU seconds of `run(prepare())`, and its last result."""
    times = []
    for _ in range(repeats):
        prepared = prepare()
        start, used = time.perf_counter(), time.process_time()
        result = run(prepared)
        times.append((time.perf_counter() - start, time.process_time() - used))
    return np.median(times, 0), result


def run_ortools(flow):
    flow.solve()
    return flow.optimal_cost()


def time_lapmod(node_cost, entry_cost, exit_cost, tail, head, link_cost):
    """Pose the flow as a square assignment, in which spare rows and columns take the ends."""
    count = len(node_cost)
    nodes = np.arange(count)
    rows = np.concatenate([tail, nodes, nodes, nodes + count, head + count, nodes + count])
    columns = np.concatenate([head, nodes, nodes + count, nodes, tail + count, nodes + count])
    costs = np.concatenate([link_cost, -node_cost, exit_cost, entry_cost, 0 * tail, 0 * nodes])
    # lapmod wants costs from 0 to a million.
    scaled = 1 + (costs - costs.min()) / np.ptp(costs) * 1e3
    matrix = sparse.csr_array((scaled, (rows, columns)))
    problem = (2 * count, matrix.data, matrix.indptr, matrix.indices)
    (seconds, _), (_, chosen, _) = median_time(lambda: problem, lambda p: lap.lapmod(*p), 1)
    return seconds, node_cost.sum() + costs[chosen[rows] == columns].sum()


def main(data, kinds):
    print("| graph | kind | exact | ours, ms | OR-Tools, ms | ratio | in CPU time ", end="")
    print("| lapmod, ms | ratio |\n|---|---|---|" + "--:|" * 6)
    ordinary = []
    for row in csv.DictReader((data / "graphs/optima.csv").read_text().splitlines()):
        if kinds and row["kind"] not in kinds:
            continue
        graph, optimum = dict(np.load(data / f"graphs/{row['graph']}.npz")), int(row["optimum"])
        solver = solve_grid if row["kind"] == "grid" else solve
        solver(**graph)  # Loads the compiled kernels.
        ours, best = median_time(lambda g=graph: g, lambda g, f=solver: f(**g), 15)
        listed = grid_as_graph(**graph) if row["kind"] == "grid" else graph
        theirs, cost = median_time(lambda g=listed: ortools_problem(**g), run_ortools, 3)
        peer = "not run | "
        if len(listed["node_cost"]) <= LAPMOD_MOST_NODES:
            seconds, found = time_lapmod(**listed)
            remark = "" if found == optimum else " (inexact)"
            peer = f"{seconds * 1e3:.0f}{remark} | {seconds / ours[0]:.0f}"
        ratio = theirs / ours
        print(
            f"| {row['graph']} | {row['kind']} | {'yes' if best.cost == cost == optimum else 'NO'} "
            f"| {ours[0] * 1e3:.2f} | {theirs[0] * 1e3:.0f} | {ratio[0]:.1f} | {ratio[1]:.1f} "
            f"| {peer} |",
            flush=True,
        )
        if row["kind"] == "ordinary":
            ordinary.append(ratio)
    if ordinary:
        wall, used = np.exp(np.log(ordinary).mean(0))
        print(f"\nGeometric mean on the ordinary graphs: {wall:.1f}, and {used:.1f} in CPU time")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
