"""The fast ways to run the network on footage give what the plain way gives."""

import numpy as np
import pytest
import torch

from footfall.core.detections import Detections
from footfall.flownet.inference import floors
from footfall.flownet.inference.changes import ChangeDetector
from footfall.flownet.inference.detector import FlowDetector, detect
from footfall.flownet.model.file import Model
from footfall.flownet.model.frame_sets import read_frame_sets
from footfall.flownet.model.in_torch import TorchOps
from footfall.scene import load_scene


def detected(detector, times, *cuts):
    spans = zip((0, *cuts), (*cuts, len(times)), strict=True)
    return Detections.joined([next(detector.chunks(times, *span, len(times))) for span in spans])


def assert_alike(one, other, metres):
    one, other = (found[found.score > 0.5] for found in (one, other))
    apart = np.linalg.norm(one.xy[:, None] - other.xy, axis=2)
    apart[one.step[:, None] != other.step] = np.inf
    assert len(one) > 40
    assert len(other) == pytest.approx(len(one), rel=0.05)
    assert np.quantile(apart.min(1), 0.9) < metres
    assert np.nanmedian(np.abs(one.ahead - other.ahead[apart.argmin(1)])) < 2 * metres


def test_changed_regions_give_nearly_what_whole_pictures_give(site, model, monkeypatch):
    scene, model = load_scene(site), Model.load(model)
    times = scene.timeline.time[120::2]
    in_regions = detect(scene, model, times, "cpu")
    monkeypatch.setattr(floors, "REFRESH", 1)
    whole = detect(scene, model, times, "cpu")
    assert not np.array_equal(whole.xy, in_regions.xy)
    assert_alike(whole, in_regions, 0.04)


def test_openvino_gives_what_torch_gives(site, model, monkeypatch):
    scene, model = load_scene(site), Model.load(model)
    times = scene.timeline.time[120::2]
    found = detect(scene, model, times, "cpu")
    in_torch = TorchOps(model.weights, torch.device("cpu")).compile
    monkeypatch.setattr(floors, "_runtime", lambda *_: in_torch)
    assert_alike(detect(scene, model, times, "cpu"), found, 0.02)


def test_footage_gives_the_same_in_any_pieces(site, model):
    scene = load_scene(site)
    detector, times = FlowDetector(scene, Model.load(model), "cpu"), scene.timeline.time[:140]
    whole = detected(detector, times)
    np.testing.assert_array_equal(detected(detector, times, 1, 128, 139).xy, whole.xy)


def test_no_layer_runs_while_nothing_moves(site, model, monkeypatch):
    detector, calls = FlowDetector(load_scene(site), Model.load(model), "cpu"), []
    for name in ("_encode", "_describe"):
        run = getattr(detector.floors, name)
        monkeypatch.setattr(detector.floors, name, lambda *a, run=run: calls.append(a) or run(*a))
    (still,) = read_frame_sets(detector.framings, np.array([9.0]))
    found = list(detector.watch(still._replace(time=n / 4) for n in range(30)))
    assert len(calls) == len(detector.floors.bands) + 1
    assert len(found[-1]) == len(found[0]) > 0


@pytest.mark.parametrize(("ground", "step"), [(5, 8), (128, 20), (230, -30)])
def test_a_dim_figure_is_noticed_and_noise_is_not(ground, step):
    rng, changed = np.random.default_rng(0), ChangeDetector()
    first, second = (rng.normal(ground, 1.5, (400, 400, 3)).clip(0) for _ in range(2))
    first[:80] = second[:80] = 255 - 255 * (ground > 100)
    second[200:240, 320:336, 1] += step
    assert changed.stale(first.astype(np.uint8), True)[0].renewed == (0, 0, 50, 50)
    (region,) = changed.stale(second.astype(np.uint8), False)
    assert region.renewed == (38, 23, 44, 32)  # The figure, and two features around it.


def test_a_faint_figure_is_noticed_in_fog():
    changed, fog = ChangeDetector(), np.full((400, 400, 3), 140, np.uint8)
    fog[:200] = 150
    changed.stale(fog, True)
    fog[320:360, 320:336] -= 5
    assert [region.renewed for region in changed.stale(fog, False)] == [(38, 38, 44, 47)]


def test_slow_changes_of_light_add_up():
    changed, picture = ChangeDetector(), np.full((160, 160, 3), 100, np.uint8)
    picture[:40] = 0
    shown = [changed.stale(picture + n, n == 0) for n in range(30)]
    assert sum(own[0].renewed == (0, 0, 20, 20) for own in shown if own) == 3
