from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from testbed.oracles.flow import grid_as_graph, ortools_optimum

from footfall.errors import SolverError
from footfall.solver import solve, solve_grid, sparse

seeds = st.integers(0, 2**32)
spans = st.sampled_from([1, 3, 1000])  # Small spans make ties.
forbidden_shares = st.sampled_from([0, 0.1, 0.6])
track_counts = st.none() | st.integers(0, 12)


def random_costs(rng, shape, span, forbidden, lean=0):
    costs = rng.integers(-span, span + 1, shape) + lean * span
    return np.where(rng.random(shape) < forbidden, np.inf, costs) if forbidden else costs


def random_graph(rng, count, span, forbidden):
    ends = rng.integers(0, max(count, 1), (rng.integers(0, 5 * count + 1), 2))
    ends = np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1)
    tail, head = (rng.permutation(count) if rng.random() < 0.5 else np.arange(count))[ends].T
    return {
        "node_cost": random_costs(rng, count, span, forbidden / 3, rng.integers(-1, 1)),
        "entry_cost": random_costs(rng, count, span, forbidden, rng.integers(0, 3)),
        "exit_cost": random_costs(rng, count, span, forbidden, rng.integers(0, 3)),
        "tail": tail,
        "head": head,
        "link_cost": random_costs(rng, len(tail), span, forbidden),
    }


def assert_proved(graph, best, paths, tracks):
    """The paths are disjoint and cost what is claimed, and the duals show that none cost less."""
    node, entry, exit, tail, head, link = graph.values()
    used = [step for path in paths for step in path]
    assert len(used) == len(set(used))
    assert tracks in (None, len(paths))
    paid = sum(entry[path[0]] + node[path].sum() + exit[path[-1]] for path in paths)
    paid += sum(link[(tail == i) & (head == j)].min() for path in paths for i, j in pairwise(path))
    assert paid == pytest.approx(best.cost)

    proof, allowed, slack = best.certificate, np.isfinite(node), 1e-7
    leaving, arriving = proof.leaving.ravel(), proof.arriving.ravel()
    assert tracks is not None or proof.price == 0
    assert (leaving[tail] + arriving[head] <= link + slack)[allowed[tail] & allowed[head]].all()
    leaving, arriving = leaving[allowed], arriving[allowed]
    assert (leaving + arriving <= slack - node[allowed]).all()
    assert (leaving <= exit[allowed] + slack).all()
    assert (arriving <= entry[allowed] - proof.price + slack).all()
    bound = (node[allowed] + leaving + arriving).sum() + len(paths) * proof.price
    assert bound == pytest.approx(best.cost, abs=1e-6)


@settings(max_examples=600)
@given(seeds, st.integers(0, 30), spans, forbidden_shares, track_counts)
def test_graphs_match_ortools(seed, count, span, forbidden, tracks):
    graph = random_graph(np.random.default_rng(seed), count, span, forbidden)
    optimum = ortools_optimum(**graph, tracks=tracks)
    if optimum is None:
        with pytest.raises(SolverError, match="impossible"):
            solve(**graph, tracks=tracks)
        return
    best = solve(**graph, tracks=tracks)
    assert best.cost == optimum
    assert_proved(graph, best, best.paths, tracks)


@settings(max_examples=60)
@given(
    seeds, spans, forbidden_shares, st.sampled_from([None, 0, 3, 45]), st.sampled_from([1, 0.37])
)
def test_large_graphs_far_from_their_free_number_of_tracks(seed, span, forbidden, tracks, unit):
    graph = random_graph(np.random.default_rng(seed), 400, span, forbidden)
    optimum = ortools_optimum(**graph, tracks=tracks)
    graph |= {name: values * unit for name, values in graph.items() if name.endswith("cost")}
    if optimum is not None:
        best = solve(**graph, tracks=tracks)
        assert best.cost == pytest.approx(optimum * unit)
        assert_proved(graph, best, best.paths, tracks)


def long_graph(rng, count, span, forbidden):
    """Links go a few nodes on, as they do in time, and lie unevenly."""
    graph = random_graph(rng, count, span, forbidden)
    tail = (rng.random(len(graph["tail"])) ** rng.choice([1, 4]) * (count - 1)).astype(int)
    head = np.minimum(tail + rng.integers(1, rng.choice([2, 5, 12]), len(tail)), count - 1)
    return graph | {"tail": tail, "head": head}


@settings(max_examples=80)
@given(seeds, spans, forbidden_shares, st.sampled_from([None, None, 45]))
def test_stretches_side_by_side_are_exact_and_alike_on_any_cores(seed, span, forbidden, tracks):
    graph = long_graph(np.random.default_rng(seed), 600, span, forbidden)
    if (optimum := ortools_optimum(**graph, tracks=tracks)) is None:
        return
    answers = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparse, "_LEAST_WORK", 1)
        assert len(sparse.Sparse(*sparse.checked(**graph))._stretches()) > 1
        for cores in (1, 8):
            patch.setattr("os.process_cpu_count", lambda cores=cores: cores)
            best = solve(**graph, tracks=tracks)
            answers.append([path.tolist() for path in best.paths])
    assert best.cost == optimum
    assert_proved(graph, best, best.paths, tracks)
    assert answers[0] == answers[1]


@settings(max_examples=400)
@given(
    seeds, st.tuples(*[st.integers(0, 5)] * 3), st.integers(0, 2), spans, forbidden_shares,
    track_counts, st.sampled_from([None, 0, 2, 3]),
)  # fmt: skip
def test_grids_match_ortools(seed, shape, radius, span, forbidden, tracks, move_axes):
    rng = np.random.default_rng(seed)
    grid = {
        name: random_costs(rng, shape, span, forbidden, rng.integers(0, 2))
        for name in ("node_cost", "entry_cost", "exit_cost")
    }
    if move_axes is not None:
        leading = (max(shape[0] - 1, 0), *shape[1:])[3 - move_axes :]
        moves = random_costs(rng, (*leading, *[2 * radius + 1] * 2), span, forbidden)
        grid["move_cost"] = moves.astype(np.float32) if forbidden else moves
    graph = grid_as_graph(**grid, radius=radius)
    optimum = ortools_optimum(**graph, tracks=tracks)
    if optimum is None:
        with pytest.raises(SolverError, match="impossible"):
            solve_grid(**grid, radius=radius, tracks=tracks)
        return
    best = solve_grid(**grid, radius=radius, tracks=tracks)
    assert best.cost == optimum
    assert_proved(graph, best, [np.ravel_multi_index(p.T, shape) for p in best.paths], tracks)


def test_sums_are_in_64_bits():
    assert solve([-(2**53), -1], 0, 0, [0], [1], [-2]).cost == -(2**53) - 3
    single = np.array([-(2**24), -1, -1], np.float32).reshape(3, 1, 1)
    assert solve_grid(single, 0, 0).cost == -(2**24) - 2


def test_a_huge_finite_cost_forbids_without_drowning_the_rest():
    best = solve([-1.0, -1.0, -1.0], [0.1, 1e18, 1e18], 0.1, [0, 0], [1, 2], [0.5, 0.25])
    assert [path.tolist() for path in best.paths] == [[0, 2]]


def test_a_forbidden_link_closes_no_cycle():
    assert solve([-1, -1], 1, 0, [0, 1, 1], [1, 0, 1], [0, np.inf, np.inf]).cost == -1


def test_inputs_are_left_alone():
    graph = random_graph(np.random.default_rng(0), 30, 1000, 0)
    before = {name: values.copy() for name, values in graph.items()}
    for tracks in (None, 0, 20):
        solve(**graph, tracks=tracks)
    assert all(np.array_equal(graph[name], before[name]) for name in graph)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"node_cost": [0, np.nan, 0]}, r"node_cost\[1\] is NaN"),
        ({"link_cost": [np.nan, 0]}, r"link_cost\[0\] is NaN"),
        ({"exit_cost": -np.inf}, "no least cost"),
        ({"entry_cost": 2**62}, "too large"),
        ({"entry_cost": [1, 2]}, "does not fit"),
        ({"node_cost": ["a", "b", "c"]}, "real numbers"),
        ({"head": [1, 3]}, r"head\[1\] is 3, out of range"),
        ({"head": [1, 2**32 + 2]}, "out of range"),
        ({"tail": np.array([-1, 1], np.int32)}, r"tail\[0\] is -1"),
        ({"head": [1.5, 2]}, "integers"),
        ({"head": [1]}, "tail has 2 links and head has 1"),
        ({"head": [1, 0]}, "cycle"),
        ({"head": [1, 1]}, "cycle through node 1"),
        ({"tracks": 4}, "impossible"),
        ({"tracks": -1}, "whole number"),
        ({"tracks": 1.5}, "whole number"),
    ],
)
def test_malformed_graphs_are_refused(change, message):
    graph = {"node_cost": [-1] * 3, "entry_cost": 1, "exit_cost": 1, "link_cost": [0, 0]}
    with pytest.raises(SolverError, match=message):
        solve(**graph | {"tail": [0, 1], "head": [1, 2]} | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"node_cost": np.zeros((2, 2))}, r"\(T, H, W\)"),
        ({"radius": -1}, "whole number"),
        ({"move_cost": np.zeros((5, 5))}, "does not fit"),
        ({"move_cost": np.full((3, 3), np.nan)}, "NaN"),
    ],
)
def test_malformed_grids_are_refused(change, message):
    with pytest.raises(SolverError, match=message):
        solve_grid(**{"node_cost": np.zeros((2, 2, 2)), "entry_cost": 0, "exit_cost": 0} | change)
