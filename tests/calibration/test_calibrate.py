"""Calibrating from point pairs, in a table and on the page."""

import json
import queue
import urllib.error
import urllib.request
from threading import Thread

import cv2
import numpy as np
import pytest
from browser import chromium
from playwright.sync_api import expect
from testbed.boxed import SIZE, edited

import footfall
from footfall.calibration.from_points import fit_camera
from footfall.geometry.parameters import build_camera
from footfall.scene import load_scene
from footfall.simulation.site import mounted

SPOTS = np.array(
    [(1, 1), (5, 1), (5, 4), (1, 4), (3, 2), (2, 3.5), (4.5, 2.5), (0.5, 2.5), (3, 0.5)]
)
LENS = mounted(np.array([3, -2.5, 3.0]), np.array([3, 2, 0]), SIZE)


def pixels_of(parts, floor=SPOTS, noise=0.0):
    pixels = build_camera(parts, SIZE).project(floor)[0]
    return pixels + np.random.default_rng(0).normal(0, noise, pixels.shape)


def head_error(camera, truth, floor=SPOTS):
    return np.abs(camera.project(floor, 1.7)[0] - truth.project(SPOTS, 1.7)[0]).max()


def test_four_points_give_the_focal_length_and_prove_nothing():
    plain = LENS | {"dist": []}
    fit = fit_camera(pixels_of(plain)[:4], SPOTS[:4], SIZE)
    assert fit.camera.intrinsics[0, 0] == pytest.approx(960, rel=0.02)
    assert fit.camera.position == pytest.approx((3, -2.5, 3), abs=0.1)
    assert "prove nothing" in fit.notes[0]
    given = fit_camera(pixels_of(plain, noise=1)[:4], SPOTS[:4], SIZE, focal=950)
    assert given.camera.intrinsics[0, 0] == 950


def test_eight_points_give_the_distortion():
    bent = LENS | {"dist": [-0.3, 0.05]}
    few, enough = (fit_camera(pixels_of(bent, noise=0.3)[:n], SPOTS[:n], SIZE) for n in (7, 9))
    assert few.parts["dist"][0] == 0
    assert enough.parts["dist"][0] == pytest.approx(-0.3, abs=0.08)
    assert enough.pixel_errors.max() < 1.5
    assert not enough.notes


@pytest.mark.parametrize("change", [lambda p: p * (1, -1), lambda p: p + np.array([2.6e6, 1.2e6])])
def test_a_mirrored_or_far_off_floor_keeps_heads_up(change):
    fit = fit_camera(pixels_of(LENS), change(SPOTS), SIZE)
    assert head_error(fit.camera, build_camera(LENS, SIZE), change(SPOTS)) < 10


@pytest.mark.parametrize(
    ("rows", "change", "cause"),
    [
        ([0, 1, 2], lambda p: p, "needs 4 to"),
        ([0, 3, 7, 1], lambda p: p.clip(1), "in a line on the floor"),
        (range(6), lambda p: p[[1, 0, 2, 3, 4, 5]], "no camera fits"),
        (range(6), lambda p: p * 100, "are they in metres"),
    ],
)
def test_points_that_cannot_be_right_are_refused(rows, change, cause):
    with pytest.raises(footfall.FootfallError, match=cause):
        fit_camera(pixels_of(LENS)[list(rows)], change(SPOTS[list(rows)]), SIZE)


def test_a_bad_point_is_pointed_out():
    pixels = pixels_of(LENS)
    pixels[4] += 20
    assert "Point 5 fits badly" in fit_camera(pixels, SPOTS, SIZE).notes[0]


def test_a_table_of_points_rewrites_one_camera_and_loses_nothing(copied_site):
    text = copied_site.read_text().replace('name = "camera2"', 'name = "camera2"\nunits = "m"')
    copied_site.write_text(text)
    truth, old = (
        load_scene(copied_site).sources[1].camera,
        copied_site.parent / "calibration/camera2.json",
    )
    before, points = old.read_bytes(), copied_site.parent / "points.csv"
    rows = np.hstack([truth.project(SPOTS)[0], SPOTS])
    np.savetxt(points, rows, "%.2f", ";", header="U;V;X;Y", comments="")
    footfall.calibrate(copied_site, "camera2", points=points)
    assert head_error(load_scene(copied_site).sources[1].camera, truth) < 2
    assert old.read_bytes() == before
    changed = set(copied_site.read_text().splitlines()) - set(text.splitlines())
    assert changed == {
        'calibration = "calibration/camera2-2.json" '
        '# was {calibration = "calibration/camera2.json", units = "m"}'
    }
    assert cv2.imread(str(old.with_name("camera2-2.jpg"))) is not None
    with pytest.raises(footfall.FootfallError, match="needs the camera's name"):
        footfall.calibrate(copied_site, points=points)


def serving(scene, camera=None):
    """Return the page's address, and the thread that serves it until a save."""
    addresses = queue.Queue()
    thread = Thread(
        target=lambda: footfall.calibrate(scene, camera, ready=addresses.put), daemon=True
    )
    thread.start()
    return addresses.get(timeout=30), thread


def test_only_the_secret_address_on_loopback_answers(copied_site):
    truth = load_scene(copied_site).sources[0].camera
    address, server = serving(copied_site, "camera1")
    assert address.startswith("http://127.0.0.1:")
    root = address.rsplit("/", 2)[0]
    for wrong, body in [(f"{root}/", None), (f"{root}/picture", b"{}"), (f"{address}fit.py", None)]:
        with pytest.raises(urllib.error.HTTPError, match="404"):
            urllib.request.urlopen(wrong, body)
    with pytest.raises(urllib.error.HTTPError, match="400"):
        urllib.request.urlopen(f"{address}fit", b'{"points": [[1]]}')
    rows = np.hstack([truth.project(SPOTS)[0], SPOTS]).tolist()
    urllib.request.urlopen(f"{address}save", json.dumps({"points": rows}).encode())
    server.join(30)
    assert not server.is_alive()


def test_points_are_clicked_on_the_picture_and_on_a_plan_or_typed(copied_site):
    truth = load_scene(copied_site).sources[0].camera
    cv2.imwrite(str(copied_site.parent / "plan.png"), np.full((500, 600, 3), 230, np.uint8))

    def strip(scene):
        scene["plan"] = {"image": "plan.png", "extent": [0, 6, 0, 5]}
        scene["camera"][0].pop("calibration")
        scene["camera"][0]["name"] = "<b>door"

    scene, faults = edited(copied_site, strip), []
    address, server = serving(scene)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(address)
        expect(page.locator("#status")).to_contain_text("Four points are needed")
        expect(page.locator("h1")).to_have_text("Calibrate <b>door")

        def click(board, pixel):
            script = (
                "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
            )
            spot = page.eval_on_selector(board, script, list(pixel))
            page.mouse.click(spot["x"], spot["y"])

        for number, (x, y) in enumerate(SPOTS):
            click("#view", truth.project(np.array([x, y]))[0])
            if number % 2:
                click("#plan", (x * 100 - 0.5, (5 - y) * 100 - 0.5))
            else:
                page.keyboard.type(str(x).replace(".", ","))
                page.keyboard.press("Tab")
                page.keyboard.type(str(y))
        expect(page.locator("#status")).to_contain_text("The camera is")
        expect(page.locator(".error").last).to_contain_text("px")
        assert len(page.get_attribute(".grid", "d")) > 1000

        page.locator("input[name=x]").first.fill("one")
        expect(page.locator("#status")).to_contain_text("is not a number")
        expect(page.locator("#save")).to_be_disabled()
        page.locator("input[name=x]").first.fill("1")
        page.click("#save")
        expect(page.locator("#status")).to_contain_text("Saved _b_door.json")
        server.join(30)
    assert not faults
    assert head_error(load_scene(scene).sources[0].camera, truth) < 3
