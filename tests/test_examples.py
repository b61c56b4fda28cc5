"""The scripts in examples/, run as their opening lines say."""

import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from footfall.io.tracks import read_positions
from footfall.scene import load_scene
from footfall.simulation.detector import report_boxes


@pytest.fixture
def run(monkeypatch, capsys):
    def run_example(name, *arguments):
        script = str(Path(__file__).parents[1] / "examples" / name)
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(script, run_name="__main__")
        return capsys.readouterr().out

    return run_example


def test_own_cameras(site, tmp_path, run):
    crowd, _ = read_positions(site.parent / "truth.csv")
    statures, rng = np.full(crowd.id.max() + 1, 1.75), np.random.default_rng(0)
    for part in ("videos", "calibration"):
        shutil.copytree(site.parent / part, tmp_path, dirs_exist_ok=True)
    for source in load_scene(site).sources:
        report_boxes(source.camera, crowd, statures, rng).write_csv(tmp_path / f"{source.name}.csv")
    assert "report.html" in run("own_cameras.py", tmp_path)
    till = pl.read_csv(tmp_path / "results/counts.csv").row(-1, named=True)
    inside = crowd[(np.abs(crowd.xy - (3, 2.5)) < (2, 1.5)).all(1)]
    assert till["visits"] * till["mean_dwell"] == pytest.approx(len(inside) / 8, rel=0.2)


def test_own_detections(site, tmp_path, run):
    run("own_detections.py", site.parent / "videos/camera1.mp4", tmp_path)
    found, _ = read_positions(tmp_path / "tracks.txt")
    true, _ = read_positions(site.parent / "truth.csv")
    feet, _ = load_scene(site).sources[0].camera.project(true.xy)
    found = found[found.frame > 120]
    apart = np.linalg.norm(found.xy[:, None] - feet, axis=2)
    nearest = np.where(found.frame[:, None] == true.frame + 1, apart, np.inf).min(1)
    assert len(found) > 30 and np.median(nearest) < 8
    assert "Footage" in (tmp_path / "report.html").read_text()


def test_own_term(run):
    assert run("own_term.py").splitlines() == [
        "Without the term: 3 people, at y = [-2, 2, 4]",
        "With it: 2 people, at y = [2, 4]",
    ]
