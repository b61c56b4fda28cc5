"""Time the counts of a dragged line, on an hour of 50 simulated people at 10 fps.

With --pictures, take the manual's pictures instead: two simulated videos, and a line drawn in one.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright
from results import write_site
from testbed.editing import click, served, settle, spot
from testbed.uncalibrated import filmed

import footfall

# From a move of the pointer to the frame that shows its counts.
STOPWATCH = """() => {
  let start = null;
  addEventListener("pointermove", (event) => event.buttons && (start = event.timeStamp), true);
  footfall.site.listen(() => {
    if (start === null || !footfall.site.settled) return;
    waits.push(performance.now() - start);
    start = null;
  });
}"""
MOVES, QUALITY = 30, (cv2.IMWRITE_JPEG_QUALITY, 80)


def time_drags(browser, folder):
    write_site(folder, 3600)
    session = browser.new_browser_cdp_session()

    def cpu_seconds():
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return np.array([time.process_time(), sum(process["cpuTime"] for process in processes)])

    with served(footfall.edit, folder) as address:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(address)
        settle(page)
        page.evaluate(STOPWATCH)
        for name, grip in (("a line 20 m long", (25, 10)), ("a zone of 24 m²", (10, 9))):
            x, y = spot(page, "floor", grip)
            page.evaluate("window.waits = []")
            page.mouse.move(x, y)
            page.mouse.down()
            shown, start = set(), cpu_seconds()
            for move in range(MOVES):
                page.mouse.move(x - 6 - 2 * move, y)
                page.wait_for_function("(move) => waits.length > move", arg=move)
                shown.add(page.locator("#shapes .chosen p").text_content())
            ours, its = 1000 * (cpu_seconds() - start) / MOVES
            page.mouse.up()
            median, slow = np.quantile(page.evaluate("waits"), (0.5, 0.95))
            print(
                f"{name}: {median:.0f} ms from a move to its counts, 95% within {slow:.0f} ms; "
                f"CPU a move: Python {ours:.0f} ms, Chromium {its:.0f} ms; "
                f"{len(shown)} different counts in {MOVES} moves"
            )


def take_pictures(browser, folder, docs):
    with filmed(folder, frames=480, people=6, size=(512, 320)) as (true, videos, _):
        footfall.track(videos, folder / "out", train=False)
    views = [next(source.read(source.times[:1], source.camera.size)) for source in true.sources]
    gap = np.full((320, 8, 3), 255, np.uint8)
    cv2.imwrite(str(docs / "videos.jpg"), np.hstack([views[0], gap, views[1]])[..., ::-1], QUALITY)
    with served(footfall.edit, folder / "out") as address:
        page = browser.new_page(viewport={"width": 1180, "height": 640}, device_scale_factor=1.2)
        page.goto(address)
        settle(page)
        page.click("[value=line]")
        ends = true.sources[0].camera.project(np.array([(5.5, 1), (5.5, 7)]))[0]
        click(page, "camera camera1", *ends, in_pixels=True)
        page.keyboard.type("entrance\n")
        settle(page)
        page.screenshot(path=docs / "edit.jpg", quality=78)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, help="the folder for them")
    docs = parser.parse_args().pictures
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        if docs:
            take_pictures(browser, Path(folder), docs)
        else:
            time_drags(browser, Path(folder))


if __name__ == "__main__":
    main()
