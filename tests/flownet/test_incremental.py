"""The fast ways to encode footage give what the plain way gives."""

import platform
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from footfall.core.detections import Detections
from footfall.flownet.inference.detector import FlowDetector
from footfall.flownet.model import changes
from footfall.flownet.model.changes import ChangeDetector
from footfall.flownet.model.encoder import Encoder, as_tensor, fold_batch_norms
from footfall.flownet.model.file import Model
from footfall.flownet.model.incremental import IncrementalEncoder
from footfall.flownet.model.quantised import QuantisedEncoder
from footfall.scene import load_scene

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 processor")
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def encoder():
    encoder = Encoder("resnet18")
    encoder.load_pretrained()
    fold_batch_norms(encoder)
    return encoder.requires_grad_(False)


@pytest.fixture(scope="module")
def pictures(site):
    source = load_scene(site).sources[0]
    return [picture.copy() for picture in source.read(source.times[:24], source.camera.size)]


def detected(detector, times, *cuts):
    spans = zip((0, *cuts), (*cuts, len(times)), strict=True)
    return Detections.joined([next(detector.chunks(times, *span, len(times))) for span in spans])


@pytest.mark.parametrize("narrow_weights", [False, True])
def test_integers_follow_floats(encoder, pictures, monkeypatch, narrow_weights):
    if narrow_weights:
        monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: False)
    exact = encoder(as_tensor(pictures[0][None], CPU))
    found = IncrementalEncoder(QuantisedEncoder(encoder), 0)(pictures[:1])()
    assert (found - exact).norm() < 0.25 * exact.norm()


def test_all_the_patches_give_exactly_the_whole(encoder, pictures, monkeypatch):
    quantised, other = QuantisedEncoder(encoder), 255 - pictures[1]
    whole = IncrementalEncoder(quantised, 0)([other])()
    monkeypatch.setattr(changes, "_MOST_CHANGED", np.inf)
    monkeypatch.setattr(changes, "_THRESHOLD", -1)
    assert (IncrementalEncoder(quantised, 0)([pictures[0], other])()[1] == whole).all()


def test_a_few_patches_give_nearly_the_whole(encoder, pictures):
    quantised = QuantisedEncoder(encoder)
    patched = IncrementalEncoder(quantised, 0)(pictures)().float()
    whole = IncrementalEncoder(quantised, 0)(pictures[-1:])().float()
    assert 0 < (patched[-1] - whole).norm() < 0.3 * (patched[0] - whole).norm()


def test_steps_side_by_side_give_what_they_give_in_turn(encoder, pictures):
    quantised = QuantisedEncoder(encoder)
    incremental = IncrementalEncoder(quantised, 0)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda job: job(), [incremental([picture]) for picture in pictures]))
    assert (torch.cat(found) == IncrementalEncoder(quantised, 0)(pictures)()).all()


@pytest.mark.parametrize(("ground", "step"), [(5, 8), (128, 20), (230, -30)])
def test_a_dim_figure_is_noticed_and_noise_is_not(ground, step):
    rng, changed = np.random.default_rng(0), ChangeDetector()
    first, second = (rng.normal(ground, 1.5, (400, 400, 3)).clip(0) for _ in range(2))
    first[:80] = second[:80] = 255 - 255 * (ground > 100)
    second[200:240, 320:336, 1] += step
    assert changed.stale(first.astype(np.uint8), True) is None
    rows, columns = changed.stale(second.astype(np.uint8), False)
    figure = (rows >= 23) & (rows < 32) & (columns >= 38) & (columns < 44)
    assert figure.sum() == 9 * 6
    assert len(rows) == 64


def test_a_faint_figure_is_noticed_in_fog():
    changed, fog = ChangeDetector(), np.full((400, 400, 3), 140, np.uint8)
    fog[:200] = 150
    changed.stale(fog, True)
    fog[320:360, 320:336] -= 5
    assert (42, 41) in zip(*changed.stale(fog, False), strict=True)


def test_slow_changes_of_light_add_up():
    changed, picture = ChangeDetector(), np.full((160, 160, 3), 100, np.uint8)
    picture[:40] = 0
    shown = [changed.stale(picture + n, n == 0) for n in range(30)]
    assert sum(patches is None for patches in shown) == 3


def test_footage_gives_the_same_in_any_pieces_and_in_batches(site, model):
    scene = load_scene(site)
    detector, times = FlowDetector(scene, Model.load(model), CPU), scene.timeline.time[:140]
    whole = detected(detector, times)
    assert (detected(detector, times, 1, 128, 139).xy == whole.xy).all()
    detector.batch = 8  # As on a GPU. Sums are made in another order, so faint peaks may differ.
    batched = detected(detector, times, 128, 139)
    sure, also_sure = (found[found.score > 0.5] for found in (whole, batched))
    apart = np.linalg.norm(sure.xy[:, None] - also_sure.xy, axis=2)
    apart[sure.step[:, None] != also_sure.step] = np.inf
    assert len(sure) > 200
    assert np.quantile(apart.min(1), 0.97) < 0.02
    assert np.nanmedian(np.abs(sure.ahead - also_sure.ahead[apart.argmin(1)])) < 0.02
