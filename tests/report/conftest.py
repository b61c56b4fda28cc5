import logging
import sys

import cv2
import numpy as np
import pytest
from testbed.walkers import as_tracks

import footfall.cli
from footfall.io.tracks import read_positions, write_tracks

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
