"""The report, count and export on a minute and on an hour of 50 simulated people at 10 fps.

Commands are timed as whole processes. The page is timed in the `chromium` on PATH.
"""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import tomlkit
from playwright.sync_api import sync_playwright
from scipy.signal import lfilter

from footfall.core.tracks import Tracks
from footfall.io.tracks import write_tracks
from footfall.simulation.site import mounted

PEOPLE, FPS, FLOOR = 50, 10, np.array([30, 20])
# Each jump is drawn before the next, so this is the time from one painted frame to the next.
SCRUB = """async () => {
  const scrubber = document.getElementById("scrubber"), lengths = [];
  let last = await new Promise(requestAnimationFrame);
  for (let jump = 1; jump <= 200; jump++) {
    scrubber.value = (jump * 0.618 % 1) * scrubber.max;
    scrubber.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
    lengths.push(-last + (last = performance.now()));
  }
  return lengths;
}"""
FILTER = """async () => {
  const start = performance.now();
  document.querySelector("[name=via]").click();
  for (const _ of [0, 1]) await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def crowd(seconds):
    """People wander for a minute on average, and are placed with 2 cm of noise."""
    rng, frames = np.random.default_rng(0), seconds * FPS
    push = rng.normal(0, 0.19, (frames + 200, PEOPLE, 2))
    velocity = lfilter([0.2], [1, -0.8], lfilter([1], [1, -0.975], push, 0), 0)[200:]
    leaves = rng.random((frames, PEOPLE)) < 1 / (60 * FPS)
    identity = np.unique(leaves.cumsum(0) * PEOPLE + np.arange(PEOPLE), return_inverse=True)[1]
    free = velocity.cumsum(0) / FPS + rng.uniform(0, FLOOR, (identity.max() + 1, 2))[identity]
    turned = free % (2 * FLOOR) - FLOOR
    xy = np.abs(turned) + rng.normal(0, 0.02, free.shape)
    frame, ones = np.repeat(np.arange(frames), PEOPLE), np.ones(identity.size)
    xy, velocity = xy.reshape(-1, 2), (velocity * np.sign(turned)).reshape(-1, 2)
    tracks = Tracks(frame, identity.ravel() + 1, xy, frame / FPS, velocity, ones, ones > 0)
    return tracks[np.lexsort((tracks.id, tracks.frame))]


def write_site(folder, seconds):
    """Four cameras with no footage, three lines and two zones."""
    folder.mkdir(parents=True, exist_ok=True)
    write_tracks(folder / "tracks.csv", crowd(seconds))
    rows = "".join(f"{frame},9,9,9,30,1\n" for frame in (0, 1, seconds * FPS - 1))
    (folder / "boxes.csv").write_text(f"frame,left,top,width,height,score\n{rows}")
    area = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * FLOOR
    middle = np.append(FLOOR / 2, 0)
    cameras = [mounted(np.append(at * 1.2 - FLOOR / 10, 7), middle, (1280, 720)) for at in area]
    scene = {
        "fps": FPS,
        "area": area.tolist(),
        "camera": [
            {"name": f"camera {n}", "boxes": "boxes.csv", "calibration": parts}
            for n, parts in enumerate(cameras, 1)
        ],
        "line": [{"name": f"x = {x}", "points": [[x, 0], [x, 20]]} for x in (5, 15, 25)],
        "zone": [{"name": f"zone {x}", "polygon": (area / 5 + x).tolist()} for x in (7, 15)],
    }
    (folder / "scene.toml").write_text(tomlkit.dumps(scene))


def time_commands(folder):
    for command, output in (
        ("report", "report.html"),
        ("count", "counts.csv"),
        ("export --to parquet", "tracks.parquet"),
        ("export --to pedpy", "pedpy.txt"),
        ("export --to mot", "mot"),
    ):
        words = [*command.split(), folder, "--scene", folder / "scene.toml", "-o", folder / output]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "footfall", *words], check=True, capture_output=True)
        yield f"`footfall {command}`", f"{time.perf_counter() - start:.1f} s"


def time_page(browser, path):
    yield "size of the page", f"{path.stat().st_size / 1e6:.1f} MB"
    openings = []
    for _ in range(3):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        start = time.perf_counter()
        page.goto(path.absolute().as_uri())
        page.wait_for_function("window.footfall?.floor.targets.length")
        openings.append(time.perf_counter() - start)
    yield "opening, until people are drawn", f"{np.median(openings):.2f} s"
    median, slow = np.quantile(page.evaluate(SCRUB), (0.5, 0.95))
    yield "a jump of the scrubber: median, 95th percentile", f"{median:.0f} ms, {slow:.0f} ms"
    yield "a change of the filter", f"{np.median([page.evaluate(FILTER) for _ in range(5)]):.0f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("out"), help="where files are written")
    work, columns = parser.parse_args().work, []
    for seconds in (60, 3600):
        folder = work / f"crowd-{seconds}"
        write_site(folder, seconds)
        figures = dict(time_commands(folder))
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            columns.append(figures | dict(time_page(browser, folder / "report.html")))
    print("| | a minute | an hour |\n|---|--:|--:|")
    for name in columns[0]:
        print(f"| {name} | {columns[0][name]} | {columns[1][name]} |")


if __name__ == "__main__":
    main()
