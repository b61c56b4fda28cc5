from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from testbed.oracles.quadratic import exact_optimum, random_problem

from footfall.errors import SolverError
from footfall.solver import Search, solve, solve_quadratic
from footfall.solver.local_lp import solve_local
from footfall.solver.objective import couple, measure
from footfall.solver.oracle import Network, Oracle

seeds = st.integers(0, 2**32)
SEARCHES = [
    Search(relaxation, rounding, polish=polish)
    for relaxation in ("frank-wolfe", "lp")
    for rounding in ("frank-wolfe", "hamming")
    for polish in (None, 5)
]
NO_LINKS = {"tail": [], "head": [], "link_cost": []}


def paid(problem, paths):
    """The full objective of some paths, worked out afresh."""
    node, entry, exit, tail, head, link, (one, other, weight) = problem.values()
    used = [i for path in paths for i in path]
    assert len(used) == len(set(used))
    links = [np.flatnonzero((tail == i) & (head == j))[0] for p in paths for i, j in pairwise(p)]
    z = np.zeros(len(node) + len(tail))
    z[used + [len(node) + k for k in links]] = 1
    ends = sum(entry[path[0]] + exit[path[-1]] for path in paths)
    return ends + node[used].sum() + link[links].sum() + weight @ (z[one] * z[other])


def network_of(node_cost, entry_cost, exit_cost, tail, head, link_cost, pairwise):
    order = np.argsort(tail, kind="stable")
    first = np.searchsorted(tail[order], np.arange(len(node_cost) + 1))
    ends = (side[order].astype(np.int32) for side in (tail, head))
    return Network(np.append(node_cost, link_cost[order]), entry_cost, exit_cost, first, *ends)


@settings(max_examples=60)
@given(seeds, st.sampled_from(SEARCHES), st.none() | st.integers(0, 2), st.sampled_from([0, 0.15]))
def test_answers_are_feasible_bounded_and_no_worse_than_linear(seed, search, tracks, forbidden):
    problem = random_problem(np.random.default_rng(seed), steps=4, width=3, forbidden=forbidden)
    best = solve_quadratic(**problem, tracks=tracks, search=search)
    optimum = exact_optimum(**problem, tracks=tracks)
    linear = solve(*list(problem.values())[:6], tracks=tracks)
    assert tracks in (None, len(best.paths))
    assert best.cost == pytest.approx(paid(problem, best.paths))
    assert best.bound - 1e-6 <= optimum <= best.cost + 1e-6
    assert best.cost <= paid(problem, linear.paths) + 1e-9
    taken = sorted(zip(problem["tail"][best.links], problem["head"][best.links], strict=True))
    assert taken == sorted(step for path in best.paths for step in pairwise(path))


@pytest.mark.parametrize("tracks", [None, 2])
def test_nearly_every_answer_is_within_a_percent_of_the_optimum(tracks):
    close = 0
    for seed in range(60):
        problem = random_problem(np.random.default_rng(seed))
        optimum = exact_optimum(**problem, tracks=tracks)
        best = solve_quadratic(**problem, tracks=tracks)
        close += best.cost - optimum <= 0.01 * abs(optimum) + 1e-9
    assert close >= 57


@settings(max_examples=40)
@given(seeds, st.none() | st.integers(0, 2), st.sampled_from([0, 0.15]))
def test_a_warm_start_reaches_the_same_optimum_as_a_cold_one(seed, tracks, forbidden):
    rng = np.random.default_rng(seed)
    network = network_of(**random_problem(rng, steps=8, forbidden=forbidden))
    count, changing = len(network.entry), np.flatnonzero(rng.random(len(network.cost)) < 0.4)
    oracle, cost = Oracle(network, changing, tracks), network.cost.copy()
    uncoupled = couple(changing[:0], changing[:0], cost[:0], cost)
    for size in (1, 0.1, 5, 0, 1):
        cost[changing] += rng.normal(0, size, len(changing))
        warm, _ = measure(oracle(cost[changing]), network._replace(cost=cost), uncoupled)
        cold = solve(cost[:count], *network[1:3], network.tail, network.head, cost[count:], tracks)
        assert warm == pytest.approx(cold.cost)


RIVALS = {"node_cost": np.full(3, -4.0), "entry_cost": 1, "exit_cost": 1, **NO_LINKS}
EACH_WITH_EACH = np.array([0, 0, 1]), np.array([1, 2, 2]), np.full(3, 10.0)


def test_plain_rounding_is_not_a_flow():
    """One track must take one of three rivals. The relaxation gives none of them over a half."""
    none = np.empty(0, np.int32)
    network = Network(np.array([-4, -3.9, -3.8]), *np.ones((2, 3)), np.zeros(4, int), none, none)
    # Any two would earn a reward, which the relaxation collects by splitting the track.
    coupling = couple(*EACH_WITH_EACH[:2], -EACH_WITH_EACH[2], network.cost)
    z, _ = solve_local(network, coupling, 1, 10)
    assert z == pytest.approx([1 / 3] * 3)
    assert z.round().sum() == 0
    rewards = (*EACH_WITH_EACH[:2], -EACH_WITH_EACH[2])
    for search in SEARCHES:
        assert len(solve_quadratic(**RIVALS, pairwise=rewards, tracks=1, search=search).paths) == 1


def test_q_may_be_triangular_symmetric_dense_or_sparse():
    upper = sparse.coo_array((EACH_WITH_EACH[2], EACH_WITH_EACH[:2]), (3, 3))
    for q in (EACH_WITH_EACH, upper, upper.T.tocsr(), (upper + upper.T).toarray() / 2):
        best = solve_quadratic(**RIVALS, pairwise=q)
        assert (best.cost, len(best.paths)) == (-2, 1)
        assert best.gap == pytest.approx((best.cost - best.bound) / -best.bound)
    assert solve_quadratic(**RIVALS, pairwise=np.diag([5, 0, 0])).cost == -4


@pytest.mark.parametrize("relaxation", ["frank-wolfe", "lp"])
def test_a_time_limit_gives_a_flow_and_a_wider_gap(relaxation):
    problem = random_problem(np.random.default_rng(0), steps=60, width=6)
    hurried, patient = (
        solve_quadratic(**problem, search=Search(relaxation, time_limit=limit)) for limit in (0, 60)
    )
    assert hurried.cost == pytest.approx(paid(problem, hurried.paths))
    assert hurried.bound < patient.bound <= patient.cost < hurried.cost


@pytest.mark.parametrize(
    ("q", "message"),
    [
        (np.ones((2, 2)), r"shape \(2, 2\), and needs \(3, 3\)"),
        (([0], [3], [1]), r"columns\[0\] is 3, out of range"),
        (([-1], [0], [1]), r"rows\[0\] is -1"),
        (([0.5], [1], [1]), "array of integers"),
        (([0, 1], [1, 2], [1, 2, 3]), "2 rows, 2 columns and 3 values"),
        (([0], [1], [np.nan]), r"Q\[0, 1\] is nan"),
        (([0], [1], [np.inf]), "must be finite"),
        (([0], [1]), "rows, columns and values"),
        ("dense", "real numbers"),
    ],
)
def test_a_malformed_q_is_named(q, message):
    with pytest.raises(SolverError, match=message):
        solve_quadratic(**RIVALS, pairwise=q)


def test_nothing_to_solve():
    best = solve_quadratic([], 1, 1, [], [], [], ([], [], []))
    assert (best.cost, best.gap, best.paths) == (0, 0, [])
