"""Looking at report.html, and moving about in it, for the tests that open it."""

import base64

import cv2
import numpy as np
from playwright.sync_api import expect

from footfall.io.tracks import read_positions

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 720}


def positions(scene):
    return read_positions(scene.parent / "tracks.csv")[0]


def drawn(page):
    page.evaluate("new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))")


def go_to(page, frame):
    page.get_by_label("Time", exact=True).fill(f"{frame / 8:g}")
    expect(page.locator("#frame")).to_have_text(str(frame))


def picture_of(page, selector):
    address = page.locator(selector).first.evaluate("canvas => canvas.toDataURL()")
    content = np.frombuffer(base64.b64decode(address.partition(",")[2]), np.uint8)
    return cv2.imdecode(content, cv2.IMREAD_COLOR)[..., ::-1].astype(int)


def on_floor(page, xy):
    return np.array(page.evaluate("xy => footfall.floor.place(...xy)", list(map(float, xy))))
