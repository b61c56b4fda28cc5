import json

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from footfall.errors import FootfallError
from footfall.geometry.parameters import build_camera, stated_size
from footfall.io.calibration import read_calibration

SIZE = (640, 480)
K = np.array([[500, 0, 319.5], [0, 500, 239.5], [0, 0, 1]])
RVEC, T = np.array([2.0, 0.3, -0.2]), np.array([-2.0, 1.0, 6.0])
R = cv2.Rodrigues(RVEC)[0]
PINHOLE = {"K": K, "R": R, "t": T}
POINTS = np.random.default_rng(0).uniform((0, 0, 0), (4, 4, 2), (50, 3))


def pixels_of(camera, points=POINTS):
    pixels, seen = camera.project(points[:, :2], points[:, 2])
    assert seen.mean() > 0.8
    return pixels


def by_opencv(dist=None, points=POINTS):
    return cv2.projectPoints(points, RVEC, T, K, dist)[0][:, 0]


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_pinhole_distortion_is_opencvs(count):
    dist = np.array(
        [-0.2, 0.05, 0.002, -0.003, 0.01, 0.02, 0.01, 0.003, 0.001, 0.002, 0.003, 0.004, 0, 0]
    )
    camera = build_camera(PINHOLE | {"dist": dist[:count]}, SIZE)
    np.testing.assert_allclose(pixels_of(camera), by_opencv(dist[:count]), atol=1e-6)


@pytest.mark.parametrize("pole", [0.1, 0.3, 0.55])
@pytest.mark.parametrize("apart", [-1e-3, -1e-5, 0, 1e-5, 1e-3])
def test_a_rational_lens_whose_pole_is_in_the_picture(pole, apart):
    above = np.convolve([1, -0.2, 0.05], [1, -1 / (pole * (1 + apart))])
    dist = np.array([*above[1:3], 0, 0, above[3], -1 / pole, 0, 0])
    camera = build_camera(PINHOLE | {"dist": dist}, SIZE)
    pixels = np.mgrid[:640:8, :480:8].reshape(2, -1).T
    rays = camera.unproject(pixels)
    back = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), K, dist)[0][:, 0]
    assert np.isfinite(rays).all()
    assert np.quantile(np.abs(back - pixels).max(1), 0.7) < 0.01
    np.testing.assert_allclose(camera.lens.distort(rays)[0] * 500 + K[:2, 2], pixels, atol=0.05)


@pytest.mark.parametrize(
    "lens",
    [
        {},
        {"dist": [-0.2, 0.05, 0.002, -0.003]},
        {"dist": [0.05, -0.02], "model": "fisheye"},
        {"dist": [0.1], "model": "tsai"},
    ],
)
def test_pixels_lead_back_to_the_floor(lens):
    camera = build_camera(PINHOLE | lens, SIZE, "m")
    for height in (0, 1.5):
        pixels, seen = camera.project(POINTS[:, :2], height)
        back = camera.to_floor(pixels[seen], height)
        np.testing.assert_allclose(back, POINTS[seen, :2], atol=1e-5)
    assert np.isnan(camera.to_floor(np.array([320.0, -100.0]))).all()
    np.testing.assert_allclose(camera.position, -R.T @ T)


def test_fisheye_is_opencvs():
    dist = np.array([0.05, -0.02, 0.004, -0.001])
    expected = cv2.fisheye.projectPoints(POINTS[None], RVEC, T, K, dist)[0][0]
    camera = build_camera(PINHOLE | {"dist": dist, "model": "fisheye"}, SIZE)
    np.testing.assert_allclose(pixels_of(camera), expected, atol=1e-6)


@pytest.mark.parametrize("kappa", [0.004, -0.003, 0])
def test_tsai_undistorts_to_the_pinhole_ray(tmp_path, kappa):
    rx, ry, rz = Rotation.from_matrix(R).as_euler("xyz")
    path = tmp_path / "tsai.xml"
    path.write_text(
        '<Camera><Geometry width="640" height="480" dpx="0.011" dpy="0.01"/>'
        f'<Intrinsic focal="5" kappa1="{kappa}" cx="310" cy="250" sx="1.05"/>'
        f'<Extrinsic tx="-2000" ty="1000" tz="6000" rx="{rx}" ry="{ry}" rz="{rz}"/></Camera>'
    )
    parts = read_calibration(path)
    sensor = (pixels_of(build_camera(parts, stated_size(parts))) - (310, 250)) * (
        0.011 / 1.05,
        0.01,
    )
    rays = POINTS @ R.T + T
    undistorted = sensor * (1 + kappa * (sensor**2).sum(1, keepdims=True))
    np.testing.assert_allclose(undistorted, 5 * rays[:, :2] / rays[:, 2:], atol=1e-9)


def test_points_behind_or_folded_back_by_the_lens_are_not_in_view():
    camera = build_camera(PINHOLE | {"dist": [-0.3, 0, 0, 0]}, SIZE)
    points = (np.array([[0, 0, -5], [8.5, 0, 5]]) - T) @ R
    folded = by_opencv(np.array([-0.3, 0, 0, 0]), points)
    assert ((folded > 0) & (folded < SIZE)).all()
    assert not camera.project(points[:, :2], points[:, 2])[1].any()


@pytest.mark.parametrize("scale", [1, -0.02])
def test_a_homography_implies_heights(scale):
    camera = build_camera({"H": scale * K @ np.column_stack([R[:, :2], T])}, SIZE)
    np.testing.assert_allclose(pixels_of(camera), by_opencv(), atol=1e-5)


def test_a_homography_with_no_perspective_samples_only_the_floor():
    camera = build_camera({"H": [[100, 0, 20], [0, -100, 450], [0, 0, 1]]}, SIZE)
    np.testing.assert_allclose(pixels_of(camera), POINTS[:, :2] * (100, -100) + (20, 450))


@pytest.mark.parametrize(
    ("parts", "units"),
    [
        ({"t": T * 100}, "cm"),
        ({"R": R * (-1, -1, 1), "t": -T}, None),  # People at negative depth.
        ({"R": R * (1, 1, -1)}, None),  # z points down.
    ],
)
def test_units_and_handedness_do_not_matter(parts, units):
    camera = build_camera(PINHOLE | parts, SIZE, units)
    np.testing.assert_allclose(pixels_of(camera), by_opencv(), atol=1e-6)


def test_resizing_scales_each_axis_about_the_pictures_corner():
    camera = build_camera(PINHOLE, SIZE).resized((320, 360))
    np.testing.assert_allclose(pixels_of(camera), (by_opencv() + 0.5) * (0.5, 0.75) - 0.5)


@pytest.mark.parametrize("suffix", ["xml", "yml", "json", "plain.json"])
def test_opencv_files(tmp_path, suffix):
    path, dist = tmp_path / f"cámara.{suffix}", np.array([[-0.1, 0.01, 0, 0, 1e-3]])
    values = {"camera_matrix": K, "distCoeffs": dist, "rvec": RVEC[:, None], "tvec": T[:, None]}
    values |= {"image_width": 640, "image_height": 480}
    if suffix == "plain.json":
        text = json.dumps({key: np.asarray(value).tolist() for key, value in values.items()})
    else:
        storage = cv2.FileStorage(f".{suffix}", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        for key, value in values.items():
            storage.write(key, value)
        text = storage.releaseAndGetString()
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    parts = read_calibration(path)
    assert stated_size(parts) == SIZE
    np.testing.assert_allclose(pixels_of(build_camera(parts, SIZE)), by_opencv(dist), atol=1e-6)


def test_vectors_as_bare_text(tmp_path):
    path = tmp_path / "pose.xml"
    path.write_text(
        "<opencv_storage><rvec>\n2 0.3 -0.2 </rvec><tvec>-2 1 6</tvec></opencv_storage>"
    )
    camera = build_camera(read_calibration(path) | {"K": K}, SIZE)
    np.testing.assert_allclose(pixels_of(camera), by_opencv(), atol=1e-6)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"K": K, "R": R}, "t is missing"),
        (PINHOLE | {"K": K.T}, "transposed"),
        (PINHOLE | {"R": 2 * R}, "not a rotation"),
        (PINHOLE | {"t": [1, 2]}, "has 2 numbers"),
        (PINHOLE | {"t": [1, 2, np.nan]}, "not finite"),
        (PINHOLE | {"t": [0, 0, 0]}, "in the floor plane"),
        (PINHOLE | {"model": "omni"}, "not pinhole or fisheye"),
        (PINHOLE | {"model": "fisheye", "dist": [0.1] * 5}, "at most 4"),
        ({"H": np.ones((3, 3))}, "singular"),
    ],
)
def test_bad_calibrations(parts, message):
    with pytest.raises(FootfallError, match=message):
        build_camera(parts, SIZE)
