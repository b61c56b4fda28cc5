"""Take the README's picture: the report that `footfall demo` wrote, at its busiest moment."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

BUSIEST = """() => {
  const { player, crowd } = footfall, later = player.times.slice(player.times.length / 4);
  player.seek(later.reduce((a, b) => (crowd.at(b).length >= crowd.at(a).length ? b : a)));
}"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("demo", type=Path, help="the folder that footfall demo wrote")
parser.add_argument("picture", type=Path)
options = parser.parse_args()
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1180, "height": 860}, device_scale_factor=1.4)
    page.goto((options.demo / "report.html").absolute().as_uri())
    page.wait_for_function("window.footfall")
    page.evaluate(BUSIEST)
    page.wait_for_function("footfall.footage.shown === footfall.player.time")
    stage = page.locator("#stage").bounding_box()
    clip = {"x": 0, "y": 0, "width": 1180, "height": stage["y"] + stage["height"] + 14}
    page.screenshot(path=options.picture, clip=clip, quality=85)
