"""Footage unlike what was taught: the negative of the simulated site's."""

import json

import cv2
import numpy as np
import pytest

import footfall
from footfall.core.progress import silent
from footfall.flownet.model.file import Model
from footfall.flownet.training.labels import labelled_pairs
from footfall.flownet.training.lessons import Lesson
from footfall.flownet.training.relearning import left_out, teach_more
from footfall.io.labels import read_labels
from footfall.io.tracks import read_positions
from footfall.metrics import score_ground
from footfall.scene import load_scene
from footfall.video.writer import write_video
from footfall.viz.person_boxes import person_boxes


def thumbnail(picture):
    return cv2.resize(np.ascontiguousarray(picture), (64, 40), interpolation=cv2.INTER_AREA).ravel()


@pytest.fixture(scope="module")
def negative(site, tmp_path_factory):
    """The sources, and a teacher that knows each of their pictures and who is in it."""
    folder, truth = (
        tmp_path_factory.mktemp("negative"),
        read_positions(site.parent / "truth.csv")[0],
    )
    people = read_labels(site.parent / "labels.csv")
    people |= {frame: truth.xy[truth.frame == frame] for frame in range(120, 180)}
    sources, known, boxes = {}, [], []
    for source in load_scene(site).sources:
        pictures = [255 - picture for picture in source.read(source.times, (256, 160))]
        sources[source.name] = folder / f"{source.name}.mp4"
        write_video(sources[source.name], pictures, (256, 160), 8)
        known += map(thumbnail, pictures)
        for frame in range(180):
            xy = people.get(frame, np.empty((0, 2)))
            edges = person_boxes(source.camera, xy[source.sees(xy)])[:, 2:] / ((256, 160) * 2)
            boxes.append(np.diff(edges.clip(0, 1).reshape(-1, 2, 2), 1, 1, 0).reshape(-1, 4))
    known = np.array(known, np.float32)

    def teacher(picture):
        unlike = np.abs(known - thumbnail(picture)).mean(1)
        found = boxes[unlike.argmin()] * (picture.shape[1::-1] * 2)
        return found[(found[:, 2:] > 1).all(1) & (unlike.min() < 4)]  # It knows no tile.

    return sources, teacher


def mota(site, tracks):
    truth, frames = read_positions(site.with_name("truth.csv"))
    return score_ground(tracks, truth, frames=frames, area=load_scene(site).area).mota


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_familiar_footage_never_calls_the_teacher(site, model, tmp_path):
    footfall.track(site, tmp_path, model=model, detector=pytest.fail)
    assert summary(tmp_path)["trust"] == "good"


def test_it_learns_unfamiliar_footage_and_keeps_the_old(site, model, negative, tmp_path):
    (sources, teacher), before, stages = negative, model.read_bytes(), []
    options = {"model": model, "sources": sources, "detector": teacher}
    assert mota(site, footfall.track(site, tmp_path, relearn=False, **options)) < 50
    assert summary(tmp_path)["trust"] != "good"

    assert mota(site, footfall.track(site, tmp_path, **options)) > 75
    (new,) = tmp_path.glob("*.safetensors")
    assert new.name in " ".join(summary(tmp_path)["reasons"])
    assert model.read_bytes() == before
    footfall.track(site, tmp_path, progress=lambda stage, *_: stages.append(stage), **options)
    assert "Tracking" in stages and "Training" not in stages

    for footage in ({}, sources):
        tracks = footfall.track(site, tmp_path, model=new, sources=footage, detector=pytest.fail)
        assert mota(site, tracks) > 75


def test_the_verdict_says_when_the_teacher_cannot_be_had(site, model, negative, tmp_path):
    footfall.track(site, tmp_path, model=model, sources=negative[0], detector=str(tmp_path))
    assert summary(tmp_path)["trust"] != "good"
    assert "the teacher could not be had" in " ".join(summary(tmp_path)["reasons"])


def test_a_model_that_is_no_better_is_not_kept(site, model, tmp_path, monkeypatch):
    scene = load_scene(site)
    pairs = labelled_pairs(scene, scene.labels, scene.timeline, 5)
    taught, judged = left_out(pairs)
    assert len(taught.times) > 3 * len(judged.times) > 0
    assert not np.isin(judged.times, taught.times).any()
    monkeypatch.setattr(
        "footfall.flownet.training.teaching.teach", lambda *_, **__: Model.load(model)
    )
    assert teach_more(Lesson(scene, pairs), model, tmp_path / "new", 0, "cpu", silent) is None


def test_one_model_from_several_days(site, copied_site, tmp_path):
    options = {"frames": slice(16), "steps": 2}
    model = Model.load(footfall.train([site, copied_site], tmp_path / "model", **options))
    found = [(tmp_path / origin.scene).resolve() for origin in model.header.origins]
    assert found == [site.resolve(), copied_site.resolve()]
    with pytest.raises(footfall.FootfallError):
        footfall.train(site, tmp_path / "model", start=tmp_path / "model", **options)
