"""Each fault, planted in a simulated scene, is named with its camera."""

import json
import logging
import re
import subprocess
import sys

import cv2
import numpy as np
import polars as pl
import pytest
from testbed.boxed import edited, shop, square

import footfall
import footfall.cli
from footfall.viz.drawing import label


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return square(tmp_path_factory.mktemp("square"), seconds=50)


def second(**keys):
    return lambda content: content["camera"][1].update(keys)


def posed(change):
    def plant(content):
        parts = content["camera"][1]["calibration"]
        rotation, shift = change(np.array(parts["R"]), np.array(parts["t"]))
        parts.update(R=rotation.tolist(), t=shift.tolist())

    return plant


def halved(content):
    camera = content["camera"][1]
    camera.update(boxes_size=camera["calibration"].pop("size"), size=[640, 360])


def swapped(content):
    one, other = content["camera"][1:]
    one["calibration"], other["calibration"] = other["calibration"], one["calibration"]


def as_homography(change):
    def plant(content):
        parts = content["camera"][1]["calibration"]
        matrix = parts["K"] @ np.column_stack([np.array(parts["R"])[:, :2], parts["t"]])
        content["camera"][1]["calibration"] = {"H": change(matrix).tolist(), "size": parts["size"]}

    return plant


def test_a_sound_scene_has_no_findings(scene, tmp_path):
    found = footfall.check(scene, tmp_path)
    assert found.findings == []
    for measures in found.cameras.values():
        assert measures.agreement > 0.9
        assert measures.distance < 0.4
        assert abs(measures.offset) < 0.05
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["coverage.png", "view-1-cam0.png", "view-2-cam1.png", "view-3-cam2.png"]
    assert (cv2.imread(str(tmp_path / names[1])) == (40, 205, 255)).all(2).sum() > 1000


@pytest.mark.parametrize(
    ("plant", "cause"),
    [
        (posed(lambda r, t: (r, t * 100)), 'units = "cm"'),
        (second(units="ft"), 'units = "m"'),
        (posed(lambda r, t: (r.T, t)), "transposed rotation"),
        (posed(lambda r, t: (r.T, -r.T @ t)), "inverted pose"),
        (posed(lambda r, t: (r, -r.T @ t)), "t is the camera's position"),
        (as_homography(np.linalg.inv), "inverted homography"),
        (halved, r"size = \[1280, 720\]"),
        (second(boxes_size=[640, 360]), "wrong image size"),
        (swapped, "swapped cameras"),
        (second(fps=10), "set its fps = 8"),
        (second(offset=2.0), "out of step"),
    ],
)
def test_a_fault_is_named_and_track_refuses_it(scene, plant, cause, tmp_path):
    path = edited(scene, plant)
    (fault,) = footfall.check(path).faults
    assert "'cam1'" in str(fault)
    assert re.search(cause, fault.message)
    with pytest.raises(footfall.FootfallError, match="'cam1'"):
        footfall.track(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("offset", [-6.0, -0.25, 0.5])
@pytest.mark.parametrize("camera", [0, 2])
def test_an_offset_is_found_to_a_step(scene, camera, offset):
    found = footfall.check(edited(scene, lambda s: s["camera"][camera].update(offset=offset)))
    assert [(f.camera, f.kind) for f in found.findings] == [(f"cam{camera}", "offset")]
    assert found.cameras[f"cam{camera}"].offset == pytest.approx(-offset, abs=0.06)
    advised = str(found.findings[0]).removesuffix(f" for 'cam{camera}'").split()[-1]
    assert abs(float(advised)) < 0.06


def test_a_drifting_clock_is_only_a_warning(scene, tmp_path, caplog):
    path = edited(scene, second(fps=8.12))
    assert {f.camera for f in footfall.check(path).findings} == {"cam1"}
    with caplog.at_level(logging.WARNING):
        assert len(footfall.track(path, tmp_path))
    assert "'cam1'" in caplog.text


@pytest.mark.parametrize("fps", [2, 30])
def test_a_wrong_frame_rate_for_the_whole_scene_shows_in_walking_speed(scene, fps):
    (finding,) = footfall.check(edited(scene, lambda s: s.update(fps=fps))).findings
    assert (finding.camera, finding.kind) == (None, "rate")


def reposed(scene, change, cameras=(1,)):
    """Return the scene with `change` made to some cameras' 3x4 poses."""

    def plant(content):
        for parts in (content["camera"][number]["calibration"] for number in cameras):
            pose = change(np.column_stack([parts["R"], parts["t"]]))
            parts.update(R=pose[:, :3].tolist(), t=pose[:, 3].tolist())

    return edited(scene, plant)


@pytest.mark.parametrize("factor", [0.75, 1.25])
@pytest.mark.parametrize(("cameras", "named"), [((0, 1, 2), None), ((1,), "cam1")])
def test_a_wrong_scale_is_called_one(scene, factor, cameras, named):
    path = reposed(scene, lambda pose: pose * (1, 1, 1, factor), cameras)
    (finding,) = footfall.check(path).findings
    assert (finding.camera, finding.kind) == (named, "scale")
    assert float(re.search(r"([\d.]+) times", finding.message)[1]) == pytest.approx(factor, 0.05)


def test_a_school_is_no_wrong_scale_once_the_height_is_given(tmp_path):
    path = square(tmp_path, seconds=20, statures=np.full(99, 1.3))
    assert [finding.kind for finding in footfall.check(path).findings] == ["scale"]
    assert footfall.check(path, height=1.3).findings == []


@pytest.mark.parametrize(
    "axes", [[(-1, 0, 0, 10), (0, 1, 0, 0)], [(0, 1, 0, 0), (1, 0, 0, 0)]], ids=["back", "x for y"]
)
@pytest.mark.parametrize("detect", [True, False])
def test_one_cameras_mirrored_axes_are_named(scene, axes, detect):
    path = reposed(scene, lambda pose: pose @ np.vstack([axes, np.eye(4)[2:]]))
    (finding,) = footfall.check(path, detect=detect).findings
    assert (finding.camera, finding.kind) == ("cam1", "mirror")


@pytest.mark.parametrize(
    ("degrees", "kind"), [((4, 0, 0), "turn"), ((0, 5, 0), "turn"), ((0, 14, 0), "disagreement")]
)
def test_a_rough_calibration_is_not_blamed_on_a_size_or_a_clock(scene, degrees, kind):
    turn = cv2.Rodrigues(np.radians(degrees))[0]
    (finding,) = footfall.check(reposed(scene, lambda pose: turn @ pose)).findings
    assert (finding.camera, finding.kind, finding.fault) == ("cam1", kind, False)


def test_one_odd_stretch_is_no_drift(tmp_path):
    path = square(tmp_path, seconds=48)
    boxes = pl.read_csv(tmp_path / "1.csv")
    frame = pl.col("frame")
    late = pl.when(frame >= 288).then(frame + 6).otherwise(frame)
    boxes.with_columns(frame=late).write_csv(tmp_path / "1.csv")
    assert "drift" not in {finding.kind for finding in footfall.check(path).findings}


def test_what_was_not_compared_is_not_called_right(site, tmp_path, monkeypatch, capsys):
    words = ["footfall", "check", str(site), "--no-detect", "-o", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit, match=r"^0$"):
        footfall.cli.main()
    said = capsys.readouterr().out
    assert "Not checked: no people were looked for" in said
    assert "nothing wrong" not in said


def test_names_in_any_script_can_be_told_apart_in_a_picture():
    pictures = np.zeros((3, 40, 200, 3), np.uint8)
    for picture, name in zip(pictures, ("入口", "出口", "??"), strict=True):
        label(picture, name, (100, 20), (255, 255, 255))
    assert len(np.unique(pictures, axis=0)) == 3


def test_a_left_handed_world_is_not_refused(scene):
    def mirror(content):
        for parts in (camera["calibration"] for camera in content["camera"]):
            parts.update(R=(-np.array(parts["R"])).tolist(), t=(-np.array(parts["t"])).tolist())

    assert footfall.check(edited(scene, mirror)).findings == []


def test_a_figure_that_never_moves_comes_with_its_ignore_polygon(tmp_path):
    path = shop(tmp_path)
    (finding,) = footfall.check(path).findings
    assert (finding.camera, finding.kind) == ("cam0", "still")
    polygon = json.loads(
        finding.message[finding.message.index("[") : finding.message.rindex("]") + 1]
    )
    assert (
        footfall.check(edited(path, lambda s: s["camera"][0].update(ignore=[polygon]))).findings
        == []
    )


def test_geometry_alone_names_wrong_units_and_the_command_fails(copied_site, tmp_path):
    path = edited(copied_site, second(units="cm"))
    command = [sys.executable, "-m", "footfall", "check", path, "--no-detect", "-o", tmp_path / "c"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "Fault: camera 'camera2'" in result.stdout
    assert 'units = "m"' in result.stdout
    assert (tmp_path / "c/view-2-camera2.png").exists()
    with pytest.raises(footfall.FootfallError, match='units = "m"'):
        footfall.train(path, tmp_path / "model.safetensors")
