import logging
import sys
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from browser import chromium, visiting
from report_page import LAPTOP, drawn, positions
from testbed.walkers import as_tracks

import footfall.cli
from footfall.io.tracks import read_positions, write_tracks
from footfall.scene import load_scene
from footfall.viz.page import render_page
from footfall.viz.site import Site

MARKS = """
[[line]]
name = "gate"
points = [[3, 0], [3, 5]]

[[zone]]
name = "till"
polygon = [[1, 1], [5, 1], [5, 4], [1, 4]]
"""


@pytest.fixture
def scene(copied_site):
    """The simulated scene with a line and a zone, and its truth as tracks.csv beside it."""
    copied_site.write_text(copied_site.read_text() + MARKS)
    true, _ = read_positions(copied_site.parent / "truth.csv")
    true = true[((true.xy > 0) & (true.xy < (6, 5))).all(1)]
    write_tracks(copied_site.parent / "tracks.csv", as_tracks(true.frame, true.id, true.xy, 8))
    return copied_site


@pytest.fixture
def planned(scene):
    """The scene with a plan: red in its corner of low x and high y, and elsewhere transparent."""
    picture = np.zeros((100, 120, 4), np.uint8)
    picture[:18, :18] = (0, 0, 255, 255)
    cv2.imwrite(str(scene.parent / "plan.png"), picture)
    scene.write_text('plan = { image = "plan.png", extent = [0, 6, 0, 5] }\n' + scene.read_text())
    return scene


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs a command, which must succeed, and returns what it printed."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["footfall", *map(str, words)])
        monkeypatch.setattr(logging.getLogger("footfall"), "handlers", [])
        with pytest.raises(SystemExit, match=r"^0$"):
            footfall.cli.main()
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def opened(browser, tmp_path):
    @contextmanager
    def open_report(scene, tracks=None, viewport=LAPTOP, colours="light", **options):
        loaded = load_scene(scene)
        rows = positions(scene)
        tracks = as_tracks(rows.frame, rows.id, rows.xy, 8) if tracks is None else tracks
        text = render_page(Site.of(loaded), loaded.during(slice(120, None)), tracks, **options)
        (path := tmp_path / "report.html").write_text(text)
        with visiting(browser, path, viewport=viewport, color_scheme=colours) as page:
            page.wait_for_selector("body[aria-busy=false]")
            drawn(page)
            yield page

    return open_report
