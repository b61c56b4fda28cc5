import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from footfall.flownet.inference.decoding import displacement, find_peaks, upper_cluster
from footfall.flownet.model.encoder import encode
from footfall.flownet.model.file import Model
from footfall.flownet.model.floor import border_cells, neighbourhood_radius
from footfall.flownet.model.flow import matched_flow, moves, neighbourhood
from footfall.flownet.model.in_torch import TorchOps
from footfall.flownet.settings import PRESETS
from footfall.flownet.training.flow_field import FlowField, flow_fields
from footfall.flownet.training.losses import cycle_loss, flow_loss, label_map
from footfall.geometry.grid import Grid

FAST, PAPER = PRESETS["fast"], PRESETS["paper"]
LIVE = torch.ones(1, 5, 6)


def flow_of(*journeys):
    leaving = torch.zeros(1, 5, 6, 9)
    for start, end in journeys:
        leaving[0, *start, moves(1).tolist().index(np.subtract(end, start).tolist())] = 1
    return FlowField(leaving, torch.zeros(1, 5, 6))


def marked(*cells):
    cells = [[cell] for cell in cells]
    labels = torch.zeros(len(cells), 1, 5, 6)
    for frame, (cell,) in enumerate(cells):
        labels[frame, 0, *cell] = 1
    return labels


def test_occupancy_is_rebuilt_from_flow():
    flow = flow_of(((2, 2), (1, 3)), ((0, 5), (0, 6)))  # The second walks off the grid.
    flow.entering[0, 4, 0] = 1
    assert flow.before[0].nonzero().tolist() == [[0, 5], [2, 2]]
    assert flow.after[0].nonzero().tolist() == [[1, 3], [4, 0]]


def test_the_true_flow_has_no_loss_and_standing_still_is_reweighted():
    labels, known = marked((2, 2), (1, 3)), torch.ones(2, 1, 5, 6)
    true = flow_of(((2, 2), (1, 3))), flow_of(((1, 3), (2, 2)))
    assert flow_loss(*true, labels, known, LIVE, PAPER) == 0
    assert flow_loss(*true, labels, known, LIVE, FAST) == pytest.approx(0, abs=1e-3)
    still = flow_of(((2, 2), (2, 2))), flow_of(((1, 3), (1, 3)))
    # Four wrong cells at a weight of 1 + 5, and two flows with no flow back.
    assert flow_loss(*still, labels, known, LIVE, PAPER) == 4 * 6 + 2
    assert flow_loss(*still, labels, 0 * known, LIVE, PAPER) == 0


def test_the_cycle_loss_sees_a_swap_that_occupancy_cannot():
    forward = flow_of(((1, 1), (2, 1)), ((1, 2), (2, 2)))
    crossed = flow_of(((2, 1), (1, 2)), ((2, 2), (1, 1)))
    assert torch.equal(crossed.after, forward.before)
    assert cycle_loss(forward, crossed, LIVE, LIVE) == 4
    assert cycle_loss(flow_of(((0, 5), (0, 6))), flow_of(), LIVE, LIVE) == 0  # An exit.


def test_people_enter_only_at_the_border():
    model = Model.untrained(FAST.model_copy(update={"head": "convolution"}), ["a"], 0.125)
    ops, border = (
        TorchOps(model.weights, torch.device("cpu")),
        border_cells(np.ones((8, 8), bool), 1),
    )
    floors = torch.rand(2, FAST.width, 8, 8)
    flow, _ = flow_fields(ops, model.network, floors, torch.ones(8, 8), torch.from_numpy(border))
    assert border.sum() == 28
    np.testing.assert_array_equal(flow.entering[0] > 0, border)


def test_two_who_pass_each_other_follow_their_embeddings():
    first, second = np.tile([-20.0, 0], (2, 4, 4, 1))
    first[1, 1], first[1, 2] = (20, 3), (20, -3)
    second[2, 2], second[2, 1] = (20, 3), (20, -3)
    frames = first.reshape(16, 2), second.reshape(16, 2)
    cells, flow = matched_flow(np, *frames, np.ones(16), neighbourhood((4, 4), 1))
    assert cells.tolist() == [5, 6]
    np.testing.assert_allclose(flow.sum(1), 1)
    np.testing.assert_allclose(flow @ moves(1), [[1, 1], [1, -1]], atol=0.01)


def test_the_neighbourhood_follows_the_time_step():
    assert [neighbourhood_radius(FAST, step) for step in (1 / 8, 0.2, 0.4)] == [1, 2, 3]


def test_positions_and_moves_are_found_within_a_cell():
    grid = Grid.covering((500_000, 0, 500_005, 4), FAST.cell)
    people = np.array([[500_001.03, 1.31], [500_003.5, 2.5]])  # The second is on a cell's corner.
    occupancy = label_map(people, grid, FAST.label_spread)
    peaks = find_peaks(occupancy, FAST, grid.cell)
    np.testing.assert_allclose(grid.to_metres(peaks.place), people, rtol=0, atol=0.005)
    assert (peaks.score > 0.8).all()
    flow = np.zeros((*grid.shape, 9))
    flow[..., 4], flow[..., 5] = 0.3 * occupancy, 0.7 * occupancy
    for settings, move in ((FAST, [0, 0.7]), (PAPER, [0, 1])):
        found = displacement(flow.reshape(-1, 9).__getitem__, peaks, grid.shape, settings, 1)
        np.testing.assert_allclose(found, [move] * 2, atol=1e-6)


def test_the_papers_decoding():
    occupancy = np.random.default_rng(0).uniform(0, 0.03, (128, 128)).astype(np.float32)
    assert len(find_peaks(occupancy, PAPER, 0.3).score) == 0
    occupancy[5, 5:7], occupancy[40, 9] = (0.9, 0.8), 0.6
    assert find_peaks(occupancy, PAPER, 0.3).cells.tolist() == [[5, 5], [40, 9]]
    assert upper_cluster(np.array([0.9, 0.8, 0.7, 0.2, 0.1])) == 3


@pytest.mark.parametrize(("views", "published"), [(2, 297), (7, 922)])
def test_the_paper_preset_has_the_published_operation_count(views, published):
    model, side = Model.untrained(PAPER, list("abcdefg"[:views]), 0.1), PAPER.grid_side
    ops = TorchOps(model.weights, torch.device("meta"))
    with ops.device, FlopCounterMode(display=False) as counter:
        encode(ops, PAPER, torch.empty(2 * views, 3, *PAPER.picture_size[::-1]))
        floors = torch.empty(2, 128 * views, side, side)
        model.network.compare(ops, floors, floors, (side, side))
    assert round(counter.get_total_flops() / 1e9) == published
