"""Calibration from people, on simulated boxes whose true cameras are known."""

import json
import sys
import tomllib
from dataclasses import replace

import cv2
import numpy as np
import polars as pl
import pytest
import shapely
import tomlkit
from testbed.boxed import SIZE, square, write_boxed
from testbed.uncalibrated import filmed, floor_errors, stripped

import footfall
import footfall.cli
from footfall.calibration.people import model
from footfall.calibration.people.refusals import background_moves
from footfall.calibration.people.stretch import stretches
from footfall.calibration.people.verticals import find_verticals, straight_edges
from footfall.core.tracks import Positions
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.sampling import Budget, sample_boxes
from footfall.errors import FootfallError
from footfall.io.plan import read_plan
from footfall.io.tracks import read_positions
from footfall.scene import load_scene
from footfall.scene.coverage import points_within
from footfall.simulation.crowd import walk
from footfall.simulation.site import mounted

FLOOR = points_within(shapely.box(1, 1, 9, 7), 200)
CORNER = mounted(np.array([-2, -2, 3.5]), np.array([5, 4, 0]), SIZE)


@pytest.fixture(scope="module")
def true(tmp_path_factory):
    return square(tmp_path_factory.mktemp("square"), people=4, seconds=70)


def changed(scene, name, change, **keys):
    """Give a camera a changed copy of its boxes, and other keys."""
    content = tomllib.loads(scene.read_text())
    (table,) = (table for table in content["camera"] if table["name"] == name)
    change(pl.read_csv(scene.parent / table["boxes"])).write_csv(scene.with_name(f"{name}.csv"))
    table |= {"boxes": f"{name}.csv", **keys}
    scene.write_text(tomlkit.dumps(content))


def one_camera(folder, crowd=None, **options):
    crowd = crowd or walk((10, 8), 6, 480, 8, np.random.default_rng(1))
    true = write_boxed(folder, [CORNER], crowd, (10, 8), 8, **options)
    return true, stripped(true, folder / "bare.toml")


def test_cameras_and_clocks_are_found_at_other_rates_and_starts(true, tmp_path, monkeypatch):
    scene, frame = stripped(true, tmp_path / "scene.toml"), pl.col("frame")
    changed(scene, "cam1", lambda t: t.filter(frame >= 171).with_columns(frame - 171))
    changed(scene, "cam2", lambda t: t.filter(frame % 2 == 1).with_columns(frame // 2), fps=4)
    scene.write_text(f"# The square\n{scene.read_text()}")
    monkeypatch.setattr(sys, "argv", ["footfall", "calibrate", str(scene), "--from-people"])
    with pytest.raises(SystemExit, match=r"^0$"):
        footfall.cli.main()
    found = load_scene(scene)
    assert scene.read_text().startswith("# The square\n")
    assert [t.offset for t in found.file.camera] == pytest.approx([0, 171 / 8, 1 / 8], abs=0.04)
    turn, shift, errors = floor_errors(found, load_scene(true), FLOOR)
    assert abs(turn) == pytest.approx(1, abs=0.05)
    assert errors.max() < 0.15
    for source, error in zip(found.sources, errors, strict=True):
        assert np.linalg.det(source.camera.pose[:, :3]) == pytest.approx(1)
        stated = json.loads(source.files[0].read_text())["uncertainty"]
        assert error / 3 < stated < 0.4
        assert cv2.imread(source.files[0].with_suffix(".jpg")).shape == (720, 1280, 3)
    walked = ((FLOOR @ (1, 1j) - shift) / turn).view(float).reshape(-1, 2)
    assert shapely.contains_xy(found.area, *walked.T).all()
    assert found.area.area < 300
    assert footfall.calibrate_from_people(scene) == {}


def test_a_given_camera_stays_and_lends_its_frame(true, tmp_path):
    scene = stripped(true, tmp_path / "scene.toml", keep=["cam1"])
    before = tomllib.loads(scene.read_text())["camera"][1]
    assert list(footfall.calibrate_from_people(scene)) == ["cam0", "cam2"]
    assert tomllib.loads(scene.read_text())["camera"][1] == before
    for ours, theirs in zip(load_scene(scene).sources, load_scene(true).sources, strict=True):
        errors = np.hypot(*(ours.camera.to_floor(theirs.camera.project(FLOOR)[0]) - FLOOR).T)
        assert np.median(errors) < 0.15


def test_views_of_other_people_get_floors_of_their_own(true, tmp_path, caplog):
    (other := tmp_path / "other").mkdir()
    square(other, cameras=1, people=4, seconds=70, seed=5)
    scene = stripped(true, tmp_path / "scene.toml")
    changed(scene, "cam0", lambda _: pl.read_csv(other / "0.csv"))
    text, out = scene.read_text(), tmp_path / "out"
    assert len(footfall.track(scene, out))
    assert scene.read_text() == text
    assert "share no people" in caplog.text
    assert [s.name for s in load_scene(out / "scene.toml").sources] == ["cam1", "cam2"]
    assert [s.name for s in load_scene(out / "floor-2/scene.toml").sources] == ["cam0"]
    assert len(read_positions(out / "floor-2/tracks.csv")[0])

    with pytest.raises(FootfallError, match=r"share no people.*'cam1', 'cam2' \| 'cam0'"):
        footfall.calibrate_from_people(scene)
    tables = tomllib.loads(scene.read_text())["camera"]
    assert ["calibration" in table for table in tables] == [False, True, True]


def test_one_camera_with_children_shelves_and_someone_who_sits(tmp_path):
    rng = np.random.default_rng(2)
    statures = np.where(rng.random(200) < 0.2, 1.15, rng.normal(1.7, 0.08, 200))
    statures[199] = 1.25
    sitting = Positions(np.arange(480), np.full(480, 199), np.tile((3.0, 5.0), (480, 1)))
    shelves = [((1.5, -0.5), (0.3, 0.6), 1.9)]
    true, scene = one_camera(tmp_path, statures=statures, extra=sitting, shelves=shelves)
    footfall.calibrate_from_people(scene)
    turn, _, errors = floor_errors(load_scene(scene), load_scene(true), FLOOR)
    assert abs(turn) == pytest.approx(1, abs=0.1)
    assert errors.max() < 0.3


def test_a_picture_of_half_the_width(tmp_path):
    true, scene = one_camera(tmp_path)
    changed(scene, "cam0", lambda t: t.with_columns(pl.col("left", "width") / 2), size=[640, 720])
    footfall.calibrate_from_people(scene)
    found = load_scene(scene)
    widened = replace(found.sources[0], camera=found.sources[0].camera.resized(SIZE))
    turn, _, errors = floor_errors(replace(found, sources=[widened]), load_scene(true), FLOOR)
    assert abs(turn) == pytest.approx(1, abs=0.1)
    assert errors.max() < 0.3


def test_a_measurement_sets_the_scale(tmp_path):
    true, scene = one_camera(tmp_path)
    text = scene.read_text()
    (placed,) = footfall.calibrate_from_people(scene, camera_height=("cam0", 4.0)).values()
    assert placed.camera.position[2] == pytest.approx(4.0)
    scene.write_text(text)
    ends = load_scene(true).sources[0].camera.project(np.array([[2, 2], [8, 2]]))[0]
    (placed,) = footfall.calibrate_from_people(scene, length=("cam0", *ends.flat, 6.5)).values()
    assert np.hypot(*np.subtract(*placed.camera.to_floor(ends))) == pytest.approx(6.5)
    assert load_scene(scene).file.camera[0].calibration == ["calibration/cam0-2.json"]


@pytest.mark.parametrize(
    ("options", "above", "said"),
    [
        ({"height": 175}, "", "in metres"),
        ({"camera_height": ("door", 3)}, "", "no camera 'door'"),
        ({"camera_height": ("cam0", 350)}, "", "is it in metres"),
        ({"length": ("cam0", 0, 0, 5000, 9, 3)}, "", "two different pixels"),
        ({}, "line = [{name = 'a', points = [[0, 0], [1, 1]]}]\n", "has line in metres"),
    ],
)
def test_what_cannot_be_meant_is_refused(tmp_path, options, above, said):
    _, scene = one_camera(tmp_path)
    scene.write_text(text := above + scene.read_text())
    with pytest.raises(FootfallError, match=said):
        footfall.calibrate_from_people(scene, **options)
    assert scene.read_text() == text


def test_people_who_cannot_calibrate_are_named(tmp_path):
    frame = pl.col("frame")
    swaying = pl.col("left") + 150 * (frame / 6).sin(), pl.col("top") + 30 * (frame / 4).sin()
    for change, keys, said in (
        (lambda t: t.filter(frame < 10), {}, "too few people"),
        (lambda t: t.clear(), {}, "too few people"),
        (lambda t: t.with_columns(swaying), {}, "moves, and must be fixed"),
        (lambda t: t, {"fps": 32}, "wrong frame rate"),
    ):
        _, scene = one_camera(tmp_path)
        changed(scene, "cam0", change, **keys)
        with pytest.raises(FootfallError, match=said):
            footfall.track(scene, tmp_path / "out")
    frames = np.arange(480)
    line = np.column_stack([frames % 60 / 7 + 1, np.full(480, 3)])
    with pytest.raises(FootfallError, match="along one line"):
        footfall.calibrate_from_people(
            one_camera(tmp_path, Positions(frames, frames // 60, line))[1]
        )


def test_poles_give_the_focal_length_and_clutter_does_not():
    true, rng = np.zeros(model.PARAMETERS), np.random.default_rng(0)
    true[[model.Z, model.TILT, model.FOCAL]] = 4, 0.4, np.log(1.2)
    guess = true.copy()  # The same horizon, at half the focal length.
    guess[[model.TILT, model.FOCAL]] = np.arctan(2 * np.tan(0.4)), np.log(0.6)
    spots = np.column_stack([np.linspace(-3.5, 3.5, 8), np.full(8, 10)])
    poles = model.as_camera(true, SIZE).project(spots[:, None], np.array([0, 2.5]))[0]
    clutter = rng.uniform(100, 600, (60, 1, 2)) + rng.normal(0, 60, (60, 2, 2))
    found = []
    for lines in (poles, clutter):
        picture = np.zeros((*SIZE[::-1], 3), np.uint8)
        cv2.polylines(picture, list(lines.round().astype(np.int32)), False, (255,) * 3, 4, 16)
        found.append(find_verticals(guess, straight_edges(picture)))
    assert np.exp(found[0][0][model.FOCAL]) == pytest.approx(1.2, rel=0.08)
    assert not found[1][1].size


def test_a_background_that_drifts():
    noise = np.random.default_rng(0).integers(0, 255, (40, 80, 3), np.uint8)
    wall = cv2.resize(noise, None, fx=8, fy=8, interpolation=cv2.INTER_NEAREST)
    assert background_moves([wall[:, 4 * n : 4 * n + 480].copy() for n in range(8)])
    assert not background_moves([wall[:, n % 2 : n % 2 + 480].copy() for n in range(8)])


def test_long_footage_is_calibrated_on_its_busiest_minutes(true):
    (source, *_), times = load_scene(true).sources, np.arange(0, 7200, 0.2)
    step = np.flatnonzero((times > 5000) & (times < 5200))
    boxes = ViewBoxes(times, step, np.ones((len(step), 4)), np.ones(len(step)))
    (first,), (longer,) = stretches([replace(source, boxes=boxes)])
    assert first[0] < 5060 < 5140 < first[-1] < first[0] + 301
    assert np.isin(first, longer).all()
    assert len(longer) > 2.9 * len(first)


@pytest.fixture
def raw(tmp_path):
    with filmed(tmp_path, frames=480, people=4, size=(192, 120)) as found:
        yield found


def test_videos_to_tracks_with_one_pass_of_the_detector(raw, tmp_path, monkeypatch):
    """The detector is the simulator's, and the network is left out."""
    true, videos, shown = raw

    class Reached(Exception):
        pass

    def train_once(*_, **__):
        raise Reached

    monkeypatch.setattr(sys.modules[footfall.track.__module__], "train_once", train_once)
    with pytest.raises(Reached):
        footfall.track(videos, out := tmp_path / "out")
    found, calibrating = load_scene(out / "scene.toml"), set(shown)
    assert floor_errors(found, true, FLOOR)[2].max() < 0.25
    assert len(calibrating) < 700
    plan = read_plan(found.path, found.file.plan)
    assert np.array(plan.extent)[[0, 2, 1, 3]] == pytest.approx(found.area.bounds, abs=0.1)

    times, budget = found.timeline.time[5:-5], Budget(1e9, (200, 200), 4.0)
    quiet = {"detector": "", "device": None, "progress": lambda *_: None}
    times, (view, _) = sample_boxes(found, times, budget, **quiet)
    assert shown == calibrating
    assert np.array_equal(view.times, times)
    assert len(times) > 170
    assert len(view) > 2 * len(times)

    edited = f"{found.path.read_text()}\n[[line]]\nname = 'door'\npoints = [[1, 1], [2, 2]]\n"
    found.path.write_text(edited)
    shown.clear()
    with pytest.raises(Reached):
        footfall.track(videos, out)
    assert not shown
    assert found.path.read_text() == edited
    with pytest.raises(FootfallError, match="need calibrated cameras"):
        footfall.track(videos, out, model=out / "model.safetensors")
