"""Calibrating from point pairs, and judging the result in metres."""

import json
import logging

import cv2
import numpy as np
import pytest
import shapely
from testbed.boxed import SIZE, edited, square

import footfall
from footfall.calibration.points.fit import Known, Slip, fit_camera
from footfall.geometry.parameters import build_camera
from footfall.scene import load_scene
from footfall.simulation.site import mounted

SPOTS = np.array(
    [(1, 1), (5, 1), (5, 4), (1, 4), (3, 2), (2, 3.5), (4.5, 2.5), (0.5, 2.5), (3, 0.5)]
)
LENS = mounted(np.array([3, -2.5, 3.0]), np.array([3, 2, 0]), SIZE)
AREA = Known(area=shapely.box(0, 0, 6, 5))


def pixels_of(parts, floor=SPOTS, noise=0.0, size=SIZE):
    pixels = build_camera(parts, size).project(floor)[0]
    return pixels + np.random.default_rng(0).normal(0, noise, pixels.shape)


def head_error(camera, truth, floor=SPOTS):
    return np.abs(camera.project(floor, 1.7)[0] - truth.project(SPOTS, 1.7)[0]).max()


def table(path, pixels, floor):
    np.savetxt(path, np.hstack([pixels, floor]), "%.2f", ";", header="U;V;X;Y", comments="")
    return path


def test_four_points_give_the_focal_length_and_prove_nothing():
    fit = fit_camera(pixels_of(LENS)[:4], SPOTS[:4], SIZE, AREA)
    assert fit.camera.intrinsics[0, 0] == pytest.approx(960, rel=0.05)
    assert fit.camera.position == pytest.approx((3, -2.5, 3), abs=0.2)
    assert any("prove nothing" in note for note in fit.notes)
    given = fit_camera(pixels_of(LENS, noise=1)[:4], SPOTS[:4], SIZE, Known(focal=950))
    assert given.camera.intrinsics[1, 1] == pytest.approx(950, abs=0.1)


def test_points_all_over_the_area_give_a_bent_lens_with_no_warning():
    bent = LENS | {"dist": [-0.3, 0.05]}
    fit = fit_camera(pixels_of(bent, noise=0.3), SPOTS, SIZE, AREA)
    assert fit.pixel_errors.max() < 1.5
    assert head_error(fit.camera, build_camera(bent, SIZE)) < 5
    assert fit.usable and not fit.notes


def test_a_fisheye_on_the_ceiling():
    size, parts = (1280, 1280), mounted(np.array([3, 2.2, 3.0]), np.array([3, 2.4, 0]), SIZE)
    parts |= {"K": [[410, 0, 640], [0, 410, 640], [0, 0, 1]], "model": "fisheye", "dist": [0]}
    floor, far = (SPOTS - (3, 2.4)) * 2 + (3, 2.4), np.array([(-2.5, -1.5), (8.5, 6)])
    fit = fit_camera(pixels_of(parts, floor, 0.5, size), floor, size)
    assert fit.camera.to_floor(pixels_of(parts, far, 0, size)) == pytest.approx(far, abs=0.15)
    assert "Heights may be" in fit.notes[-1]
    known = fit_camera(pixels_of(parts, floor, 0.5, size), floor, size, Known(focal=410))
    assert known.camera.position[2] == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("change", [lambda p: p * (1, -1), lambda p: p + np.array([2.6e6, 1.2e6])])
def test_a_mirrored_or_far_off_floor_keeps_heads_up(change):
    fit = fit_camera(pixels_of(LENS), change(SPOTS), SIZE)
    assert head_error(fit.camera, build_camera(LENS, SIZE), change(SPOTS)) < 10


@pytest.mark.parametrize(
    ("rows", "change", "cause"),
    [
        ([0, 1, 2], lambda p: p, "needs 4 to"),
        ([0, 3, 7, 1], lambda p: p.clip(1), "in a line on the floor"),
        (range(6), lambda p: p[[1, 0, 2, 3, 4, 5]], "points 1 and 2 seem to be swapped"),
        (range(6), lambda p: p * 100, "are they in metres"),
        (range(6), lambda p: p * np.c_[[1, 1, 100, 1, 1, 1]], "point 3 .* not in metres"),
    ],
)
def test_points_that_cannot_be_right_are_refused(rows, change, cause):
    with pytest.raises(footfall.FootfallError, match=cause):
        fit_camera(pixels_of(LENS)[list(rows)], change(SPOTS[list(rows)]), SIZE).require_usable()


@pytest.mark.parametrize("row", range(6))
def test_one_slip_in_six_points_is_named(row):
    floor = SPOTS[:6].copy()
    floor[row, row % 2] += 0.7
    with pytest.raises(Slip, match=f"oint {row + 1} does not fit") as raised:
        fit_camera(pixels_of(LENS, noise=1)[:6], floor, SIZE, AREA).require_usable()
    assert raised.value.rows[0] == row


@pytest.mark.parametrize(
    "floor",
    [
        [(1, 1), (2, 1.05), (3, 0.95), (4, 1.05), (5, 1), (3, 1.6)],
        [(1, 1), (3, 1.25), (5, 1), (3, 4)],
        [(2.5, 1), (3.5, 1), (3.5, 2), (2.5, 2), (3, 1.4), (2.8, 1.8)],
    ],
)
def test_points_that_fit_well_and_say_little_of_the_area_are_warned_of(floor):
    floor, hall = np.array(floor), Known(area=shapely.box(-2, 0, 8, 12))
    fit = fit_camera(pixels_of(LENS, floor, noise=1), floor, SIZE, hall)
    assert fit.pixel_errors.max() < 3
    assert fit.errors.worst > 0.5
    assert fit.notes[0].startswith("The floor may be")


def test_points_from_a_smaller_picture_are_not_saved(copied_site):
    camera, before = load_scene(copied_site).sources[0].camera, copied_site.read_text()
    points = table(copied_site.with_name("points.csv"), camera.project(SPOTS)[0] / 2, SPOTS)
    with pytest.raises(footfall.FootfallError, match="smaller picture, such as 128 x 80"):
        footfall.calibrate(copied_site, "camera1", points=points)
    assert copied_site.read_text() == before


def test_a_warning_stays_with_the_calibration_and_check_repeats_it(copied_site, caplog):
    camera = load_scene(copied_site).sources[0].camera
    points = table(copied_site.with_name("points.csv"), camera.project(SPOTS[:4])[0], SPOTS[:4])
    with caplog.at_level(logging.WARNING):
        footfall.calibrate(copied_site, "camera1", points=points)
    assert "prove nothing" in caplog.text
    (finding,) = footfall.check(copied_site, detect=False).findings
    assert (finding.camera, finding.kind, finding.fault) == ("camera1", "unsure", False)


@pytest.mark.parametrize("size", [(704, 576), (960, 1080)])
def test_a_squeezed_picture_keeps_peoples_heights(size):
    truth = build_camera(LENS, SIZE).resized(size)
    fit = fit_camera(truth.project(SPOTS)[0], SPOTS, size, Known(aspect=16 / 9))
    assert head_error(fit.camera, truth) < 3


def test_people_show_the_shape_of_pixels_where_points_cannot(tmp_path):
    scene, size = square(tmp_path, cameras=1, seconds=20, floor=(6, 5)), (704, 576)
    truth = load_scene(scene).sources[0].camera.resized(size)
    rows = np.loadtxt(tmp_path / "0.csv", delimiter=",", skiprows=1)
    rows[:, 1:5] *= np.tile(np.divide(size, SIZE), 2)
    header = (tmp_path / "0.csv").read_text().partition("\n")[0]
    np.savetxt(tmp_path / "0.csv", rows, "%g", ",", header=header, comments="")
    bare = {"name": "cam0", "boxes": "0.csv", "boxes_size": size}
    scene = edited(scene, lambda content: content.update(camera=[bare]))
    points = table(tmp_path / "points.csv", truth.project(SPOTS)[0], SPOTS)
    fit = footfall.calibrate(scene, points=points)
    assert head_error(fit.camera, truth) < 8
    assert not fit.notes


def test_a_table_of_points_rewrites_one_camera_and_loses_nothing(copied_site):
    text = copied_site.read_text().replace('name = "camera2"', 'name = "camera2"\nunits = "m"')
    copied_site.write_text(text)
    truth = load_scene(copied_site).sources[1].camera
    old = copied_site.parent / "calibration/camera2.json"
    before = old.read_bytes()
    points = table(copied_site.with_name("points.csv"), truth.project(SPOTS)[0], SPOTS)
    footfall.calibrate(copied_site, "camera2", points=points)
    assert head_error(load_scene(copied_site).sources[1].camera, truth) < 2
    assert old.read_bytes() == before
    assert copied_site.read_text() == text.replace('units = "m"\n', "").replace(
        '"calibration/camera2.json"',
        '"calibration/camera2-2.json" '
        '# was {calibration = "calibration/camera2.json", units = "m"}',
    )
    assert len(json.loads(old.with_name("camera2-2.json").read_text())["points"]) == len(SPOTS)
    assert cv2.imread(str(old.with_name("camera2-2.jpg"))) is not None
    with pytest.raises(footfall.FootfallError, match="needs the camera's name"):
        footfall.calibrate(copied_site, points=points)

    footfall.init([copied_site.with_name("videos")], again := copied_site.with_name("again.toml"))
    assert "calibration/camera2-2.json" in again.read_text()
