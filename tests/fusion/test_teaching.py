"""From footage with no labels to a model."""

import shutil
import socket
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
import torch
import transformers
from testbed.boxed import edited

import footfall
from footfall.compute.device import choose_device
from footfall.core.detections import Detections
from footfall.core.progress import silent
from footfall.core.tracks import Positions
from footfall.detectors import DEFAULT_DETECTOR
from footfall.detectors.cache import BoxCache
from footfall.detectors.clips import choose_clips
from footfall.detectors.running import detect_boxes
from footfall.detectors.tiles import Tile
from footfall.detectors.transformer import Detector
from footfall.flownet.model.file import Model
from footfall.flownet.settings import PRESETS, Settings
from footfall.flownet.training.pictures import Pictures
from footfall.flownet.training.pseudo_labels import pseudo_labels
from footfall.flownet.training.samples import Sampler
from footfall.io.files import write_text
from footfall.io.labels import read_labels
from footfall.scene import load_scene
from footfall.simulation.detector import report_boxes
from footfall.video.writer import write_video

CPU = torch.device("cpu")


@pytest.fixture
def unlabelled(copied_site):
    return edited(copied_site, lambda scene: scene.pop("labels"))


def test_a_scene_teaches_itself_from_boxes(unlabelled, tmp_path):
    labels = read_labels(unlabelled.parent / "labels.csv")
    frame = np.concatenate([[number] * len(people) for number, people in labels.items()])
    crowd = Positions(frame, np.zeros_like(frame), np.concatenate(list(labels.values())))
    for source in load_scene(unlabelled).sources:
        boxes = report_boxes(source.camera, crowd, np.full(1, 1.72), np.random.default_rng(0))
        boxes.write_csv(unlabelled.parent / f"{source.name}.csv")
    (unlabelled.parent / "labels.csv").unlink()
    scene = edited(unlabelled, lambda s: [c.update(boxes=f"{c['name']}.csv") for c in s["camera"]])
    small = Settings(person_pixels=44, redressing=0.9)
    model = footfall.train(scene, tmp_path / "model", frames=slice(120), preset=small, steps=350)
    footfall.track(scene, tmp_path, model=model, frames=slice(120, None))
    truth = scene.parent / "truth.csv"
    assert footfall.evaluate(tmp_path / "tracks.csv", truth, scene=scene).mota > 80


def walker(score, missing=()):
    """One person along y = 2, seen by a flicker at (4, 4) in step 10."""
    step = np.sort(np.append(np.setdiff1d(np.arange(40), missing), 10))
    xy = np.column_stack([0.5 + step / 8, np.full(len(step), 2.0)])
    scores, flicker, unknown = np.full(len(step), 0.97), np.searchsorted(step, 10), xy * np.nan
    xy[flicker], scores[flicker] = (4, 4), score
    return Detections(
        np.arange(40) / 8, step, xy, scores, unknown, unknown, np.full(len(step), 3.0)
    )


def test_tracks_become_labels_and_strays_and_long_gaps_become_doubts():
    pairs = pseudo_labels(walker(0.6, missing=[5, *range(20, 30)]))
    assert [len(people) for people in pairs.people] == [1] * 20 + [0] * 10 + [1] * 10
    assert np.flatnonzero([len(d) for d in pairs.ignored]).tolist() == [10, *range(20, 30)]
    np.testing.assert_allclose(pairs.people[5], [[0.5 + 5 / 8, 2]], atol=0.05)
    assert not any(map(len, pseudo_labels(walker(0.1)).ignored))


def test_a_doubt_is_left_out_of_the_loss(site):
    scene, pairs = load_scene(site), pseudo_labels(walker(0.6)).subset(np.array([10]))
    settings = PRESETS["fast"].model_copy(update={"augment": False, "crop": None})
    model, rng = Model.untrained(settings, ["a"], 0.125), np.random.default_rng(0)

    def known(lesson):
        pictures = Pictures.read(scene, lesson, settings, silent)
        sample = Sampler(scene, pictures, model).draw(0, rng)
        return sample.grid.look_up(
            sample.known[0, 0], np.array([[4, 4], [1, 4], [1.75, 2]])
        ).tolist()

    assert known(pairs) == [False, True, True]
    assert known(replace(pairs, ignored=[np.empty((0, 2))] * 2)) == [True, True, True]


def test_clips_are_few_and_mostly_where_people_are(unlabelled):
    for source in load_scene(unlabelled).sources:
        busy = list(source.read(source.times, (256, 160)))
        empty = np.median(busy[::6], 0).astype(np.uint8)
        write_video(source.files[-1], [empty] * 500 + busy + [empty] * 400, (256, 160), 8)
    scene = load_scene(unlabelled)
    times = choose_clips(scene, scene.timeline.time, steps=160, seconds=2, progress=silent)
    assert len(times) == 160
    assert (np.diff(times) > 0.2).sum() <= 9
    assert ((times >= 500 / 8) & (times < 680 / 8)).mean() > 0.5  # A sixth of the footage.


@pytest.fixture(scope="module")
def tiny_detector(tmp_path_factory):
    """Another architecture, in a folder, with random weights and `person` as its second class."""
    folder = tmp_path_factory.mktemp("detector")
    torch.manual_seed(0)
    config = transformers.YolosConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=1, intermediate_size=16,
        image_size=[64, 64], num_detection_tokens=4, id2label={0: "cat", 1: "Person"},
    )  # fmt: skip
    model = transformers.YolosForObjectDetection(config)
    model.class_labels_classifier.layers[-1].bias.data[1] = 3
    model.save_pretrained(folder)
    transformers.YolosImageProcessor().save_pretrained(folder)
    return folder


def test_an_interrupted_run_repeats_nothing(site, tiny_detector):
    scene, seen = load_scene(site), []
    views, times = [Tile(source, (128, 80)) for source in scene.sources], scene.timeline.time[:6]

    class Counting(Detector):
        def __call__(self, picture):
            seen.append(picture)
            return super().__call__(picture)

    def interrupt(stage, done, total):
        if done == 4:
            raise KeyboardInterrupt

    detector = Counting(str(tiny_detector), CPU)
    with pytest.raises(KeyboardInterrupt):
        detect_boxes(detector, CPU, views, times, interrupt)
    seen.clear()
    first = detect_boxes(detector, CPU, views, times, silent)
    assert len(seen) == 5
    again = detect_boxes(detector, CPU, views, times, silent)
    assert len(seen) == 5
    assert len(first[0]) == 6 * 4
    np.testing.assert_array_equal(first[0].edges, again[0].edges)

    (tiny_detector / "config.json").touch()
    detect_boxes(detector, CPU, views, times[:1], silent)
    assert len(seen) == 8


@pytest.mark.parametrize("calibrated", [True, False])
def test_detect_writes_boxes_that_a_scene_can_name(unlabelled, tiny_detector, tmp_path, calibrated):
    text = unlabelled.read_text()
    bare = edited(unlabelled, lambda s: [calibrated or c.pop("calibration") for c in s["camera"]])
    found = footfall.detect(bare, tmp_path, frames=slice(4, 9), rate=4, detector=str(tiny_detector))
    unlabelled.write_text(text)
    edited(
        unlabelled, lambda s: [c.update(boxes=f"{tmp_path / c['name']}.csv") for c in s["camera"]]
    )
    for source in load_scene(unlabelled, with_boxes=True).sources:
        own = found[source.name]
        assert source.boxes.times.tolist() == own.times.tolist() == [0.5, 0.75, 1.0]
        assert len(own) >= 3
        np.testing.assert_allclose(np.sort(source.boxes.edges, 0), np.sort(own.edges, 0), atol=0.01)
        assert cv2.imread(tmp_path / f"{source.name}.jpg").std() > 10


def test_a_detector_that_cannot_be_used_is_named(unlabelled, tiny_detector, tmp_path):
    model = tmp_path / "model.safetensors"
    with pytest.raises(footfall.FootfallError, match="cannot load the detector"):
        footfall.train(unlabelled, model, detector=str(tmp_path))
    cats = shutil.copytree(tiny_detector, tmp_path / "cats") / "config.json"
    cats.write_text(cats.read_text().replace("Person", "dog"))
    with pytest.raises(footfall.FootfallError, match="has no class called person"):
        footfall.train(unlabelled, model, detector=str(cats.parent))
    assert not model.exists()


def test_a_detector_in_half_precision(tiny_detector, tmp_path):
    half = shutil.copytree(tiny_detector, tmp_path / "half")
    transformers.YolosForObjectDetection.from_pretrained(half).half().save_pretrained(half)
    picture = np.random.default_rng(0).integers(0, 255, (80, 128, 3), np.uint8)
    found, expected = (Detector(str(folder), CPU)(picture) for folder in (half, tiny_detector))
    np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize("intact", [0, 4096])
def test_a_damaged_box_cache_starts_afresh(intact):
    with closing(BoxCache("any")) as cache:
        cache.put(b"old", np.ones((2, 5)))
    content = cache.path.read_bytes()
    cache.path.write_bytes(content[:intact].ljust(len(content), b"x"))
    with closing(BoxCache("any")) as cache:
        assert cache.get(b"old") is None
        cache.put(b"new", np.ones((2, 5)))
        assert cache.get(b"new").shape == (2, 5)


def test_a_hub_model_is_known_by_its_commit_and_needs_no_network_again(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda *_: address)
        with pytest.raises(footfall.FootfallError, match=r"and the network .*refused"):
            _ = Detector("some/model", CPU).identity
        for name, text in (("refs/main", "a" * 40), (f"snapshots/{'a' * 40}/config.json", "{}")):
            write_text(tmp_path / "models--some--model" / name, text)
        assert Detector("some/model", CPU).identity == f"some/model@{'a' * 40}"


def test_a_gpu_that_is_too_old_gives_way_to_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError("no kernel image")))
    assert choose_device("auto") == CPU
    with pytest.raises(footfall.FootfallError, match="cannot use device 'cuda': no kernel image"):
        choose_device("cuda")


def test_the_default_detector_takes_videos_to_tracks(unlabelled, tmp_path):
    """DETR knows the simulated figures for people well enough to be their teacher."""
    scene = load_scene(unlabelled)
    views = [Tile(source, (640, 400)) for source in scene.sources]
    found = detect_boxes(
        Detector(DEFAULT_DETECTOR, CPU), CPU, views, scene.timeline.time[:1], silent
    )
    people = read_labels(unlabelled.parent / "labels.csv")[0]
    for source, boxes in zip(scene.sources, found, strict=True):
        waists, edges = source.camera.project(people, 0.9)[0], boxes.edges[boxes.score > 0.5]
        within = ((waists[:, None] > edges[:, :2]) & (waists[:, None] < edges[:, 2:])).all(2)
        assert within.any(1).sum() >= 2
    tracks = footfall.track(unlabelled, tmp_path, train=False, frames=slice(5))
    assert not list(tmp_path.glob("*.safetensors"))
    apart = np.linalg.norm(tracks.xy[tracks.frame == 0][:, None] - people, axis=2).min(1)
    assert len(apart) >= 2
    assert apart.max() < 0.5
    model = footfall.train(unlabelled, tmp_path / "m.safetensors", frames=slice(5), steps=2)
    assert Model.load(model).header.cameras == [source.name for source in scene.sources]
