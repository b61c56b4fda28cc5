import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import footfall
from footfall.core.timeline import Timeline
from footfall.flownet.inference.detector import detect
from footfall.flownet.model.encoder import encode
from footfall.flownet.model.file import Model
from footfall.flownet.model.in_torch import TorchOps
from footfall.flownet.model.projection import project
from footfall.flownet.model.views import EncoderView
from footfall.flownet.settings import PRESETS
from footfall.flownet.training import loop as training
from footfall.flownet.training.flow_field import flow_fields
from footfall.flownet.training.pairs import choose_pairs
from footfall.geometry.camera import Camera
from footfall.geometry.grid import Grid
from footfall.io.labels import read_labels
from footfall.io.tracks import read_positions
from footfall.scene import load_scene

BRIEFLY = {"frames": slice(0, 8), "steps": 10, "device": "cpu"}


def interrupt_at(step):
    def progress(stage, done, total):
        if stage == "Training" and done == step:
            raise KeyboardInterrupt

    return progress


def test_a_seed_repeats_and_an_interrupted_run_resumes(site, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    whole = footfall.train(site, tmp_path / "whole", **BRIEFLY).read_bytes()
    resumed, steps = tmp_path / "resumed", []
    with pytest.raises(KeyboardInterrupt):
        footfall.train(site, resumed, progress=interrupt_at(6), **BRIEFLY)
    assert not resumed.exists()
    footfall.train(site, resumed, progress=lambda *report: steps.append(report), **BRIEFLY)
    assert [done for stage, done, _ in steps if stage == "Training"] == [7, 8, 9, 10]
    assert resumed.read_bytes() == whole

    with pytest.raises(KeyboardInterrupt):
        footfall.train(site, resumed, seed=1, progress=interrupt_at(6), **BRIEFLY)
    assert (
        footfall.train(site, resumed, **BRIEFLY).read_bytes() == whole
    )  # Not from seed 1's state.
    assert footfall.train(site, resumed, seed=1, **BRIEFLY).read_bytes() != whole
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "whole"]


def test_flow_is_learnt_from_positions_alone(site, model):
    scene, (truth, _) = load_scene(site), read_positions(site.parent / "truth.csv")
    found = detect(scene, Model.load(model), scene.timeline.time[120::2], "cpu")
    errors, speeds = [], []
    for row in np.flatnonzero((found.score > 0.5) & (found.step < 29)):
        now, later = (truth[truth.frame == 120 + 2 * (found.step[row] + n)] for n in (0, 1))
        nearest = np.linalg.norm(now.xy - found.xy[row], axis=1).argmin()
        for velocity in (later.xy[later.id == now.id[nearest]] - now.xy[nearest]) * 4:
            errors.append(np.linalg.norm(found.ahead[row] - velocity))
            speeds.append(np.linalg.norm(velocity))
    assert len(errors) > 30
    assert np.mean(errors) < 0.6 * np.mean(speeds)


def test_the_paper_preset_overfits_a_tiny_scene(site, tmp_path):
    """Its own layers, loss and decoding, on small pictures, with people two cells apart."""
    small = {"picture_size": (128, 80), "grid_side": 24, "augment": False}
    path = footfall.train(
        site, tmp_path / "paper", preset=PRESETS["paper"].model_copy(update=small),
        frames=slice(72, 76), rate=8, steps=200,
    )  # fmt: skip
    scene, labels = load_scene(site), read_labels(site.parent / "labels.csv")
    found = detect(scene, Model.load(path), scene.timeline.time[72:76], "cpu")
    for step in range(4):
        people = labels[72 + step][((labels[72 + step] > 0) & (labels[72 + step] < (6, 5))).all(1)]
        xy = found.xy[(found.step == step) & ((found.xy > 0) & (found.xy < (6, 5))).all(1)]
        assert len(xy) == len(people) > 0
        assert np.linalg.norm(xy[:, None] - people, axis=2).min(0).max() < 0.3


def test_pairs_are_a_step_apart_and_unlabelled_frames_stay_unknown():
    line = Timeline(np.arange(200) / 25, np.arange(200.0))
    labels = {frame: np.ones((1, 2)) for frame in (0, 1, 3, 4, 100)}
    pairs = choose_pairs(line, line.following(8), labels)
    assert (pairs.times[pairs.pairs] * 25).round().tolist() == [[0, 3], [1, 4], [100, 103]]
    assert pairs.labelled.tolist() == [True] * 5 + [False]


def test_long_footage_is_sampled_across_its_whole_span():
    line = Timeline(np.arange(20_000) / 8, np.arange(20_000.0))
    kept = choose_pairs(
        line, line.following(8), dict.fromkeys(range(20_000), np.ones((1, 2)))
    ).at_most(500)
    assert 400 < len(kept.pairs) < len(kept.times) <= 500
    assert np.diff([0, *kept.times, 2500]).max() < 120


def test_models_of_the_wrong_kind(model, tmp_path):
    weights, notes = load_file(model), {"footfall": Model.load(model).header.model_dump_json()}
    newer = json.dumps(json.loads(notes["footfall"]) | {"version": 3})
    save_file(weights, tmp_path / "foreign")
    save_file(weights, tmp_path / "newer", {"footfall": newer})
    save_file({"other": torch.ones(1)}, tmp_path / "hollow", notes)
    (tmp_path / "cut").write_bytes(model.read_bytes()[:100_000])
    torch.save(weights, tmp_path / "pickle")
    causes = {"foreign": "not a model from", "newer": "version 3", "hollow": "damaged"}
    causes |= {"cut": "not a footfall model", "pickle": "not a footfall model", "gone": "No such"}
    for name, cause in causes.items():
        with pytest.raises(footfall.FootfallError, match=f"{name}: .*{cause}"):
            Model.load(tmp_path / name)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_trains_and_tracks(site, tmp_path):
    path = footfall.train(site, tmp_path / "model", steps=700, device="cuda")
    for device in ("cuda", "cpu"):
        footfall.track(site, tmp_path, model=path, device=device)
        assert (
            footfall.evaluate(tmp_path / "tracks.csv", site.parent / "truth.csv", scene=site).mota
            > 85
        )


@pytest.mark.parametrize("preset", PRESETS)
def test_format_1_models_give_the_outputs_that_they_gave(tmp_path, preset):
    """The fixtures hold 0.2.0's header, tensor shapes, and outputs for these seeded weights."""
    stored = json.loads(Path(__file__).with_name(f"format-1-{preset}.json").read_text())
    save_file(seeded(stored["shapes"]), tmp_path / "m", {"footfall": json.dumps(stored["header"])})
    model = Model.load(tmp_path / "m")
    assert model.header.cameras == ["a", "b"]
    assert model.header.settings.band_ratio is None
    np.testing.assert_allclose(outputs(model), stored["outputs"], rtol=2e-3)


def seeded(shapes):
    rng, weights = np.random.RandomState(0), {}  # Its streams never change.
    for name, shape in sorted(shapes.items()):
        values = rng.normal(0, 1, shape) / np.sqrt(np.prod(shape[1:]))
        if len(shape) == 1:
            values = 0.1 * values + (not name.endswith(("bias", "mean")))
        weights[name] = torch.tensor(values, dtype=torch.float32)
    return weights


@torch.no_grad()
def outputs(model):
    """Run two cameras' seeded pictures through the projection and every layer."""
    network, ops = model.network, TorchOps(model.weights, torch.device("cpu"))
    pictures = torch.tensor(np.random.RandomState(1).randint(0, 256, (2, 2, 3, 48, 64), np.uint8))
    grid, heights = Grid.covering((-1, -1, 1, 1), 0.125), np.array(network.settings.heights)
    views = []
    for x in (-0.4, 0.3):
        pose = np.array([[1, 0, 0, x], [0, -0.6, -0.8, 0.6], [0, 0.8, -0.6, 4]])
        camera = Camera(np.array([[50, 0, 32], [0, 50, 24], [0, 0, 1]]), pose, (64, 48))
        views.append(EncoderView(camera, np.ones((48, 64), bool)))
    projection = project(views, grid, heights, network.pooled)
    table = torch.cat([encode(ops, network.settings, own).flatten(2).mT for own in pictures], 1)
    masks = map(ops.constant, projection.masks(np.ones((2, 2))))
    floors = network.describe(ops, table, projection, *masks)
    flows = flow_fields(ops, network, floors, *torch.ones(2, *grid.shape))
    return [value for flow in flows for value in flow.leaving.flatten()[::97].tolist()]
