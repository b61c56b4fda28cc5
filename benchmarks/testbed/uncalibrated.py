"""Scenes with their calibrations taken out, and how far a calibration from people is out."""

import shutil
import tomllib
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import polars as pl
import tomlkit

from footfall.core.tracks import Positions
from footfall.core.view_boxes import ViewBoxes
from footfall.io.tracks import read_positions
from footfall.scene import load_scene
from footfall.simulation import simulate
from footfall.simulation.crowd import walk
from footfall.simulation.detector import report_boxes
from footfall.simulation.site import mounted
from testbed.boxed import SIZE, write_boxed


def stripped(scene, path, keep=()):
    """Write a scene that has only fps, boxes and sizes; and the calibrations of those to `keep`."""
    content, cameras = tomllib.loads(scene.read_text()), []
    for table, source in zip(content["camera"], load_scene(scene).sources, strict=True):
        boxes = str(scene.parent.resolve() / table["boxes"])
        cameras.append({"name": source.name, "boxes": boxes, "size": list(source.camera.size)})
        if source.name in keep:
            cameras[-1]["calibration"] = table["calibration"]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomlkit.dumps({"fps": content["fps"], "camera": cameras}))
    return path


def similarity(ours, true):
    """Return the turn with scale, and the shift, that best lay x + iy of `ours` on `true`."""
    centred = ours - ours.mean()
    turn = np.vdot(centred, true - true.mean()) / np.vdot(centred, centred).real
    return turn, true.mean() - turn * ours.mean()


def floor_errors(found, true, floor):
    """Return the similarity between two scenes' floors, and each camera's median error after it.

    It is measured at those of the (n, 2) points of the true `floor` that each camera sees.
    """
    pairs = []
    for ours in found.sources:
        (theirs,) = (source for source in true.sources if source.name == ours.name)
        pixels, seen = theirs.camera.project(floor)
        pair = np.array([ours.camera.to_floor(pixels[seen]), floor[seen]]) @ (1, 1j)
        pairs.append(pair[:, np.isfinite(pair[0])])
    turn, shift = similarity(*np.hstack(pairs))
    return turn, shift, np.array([np.median(np.abs(turn * a + shift - b)) for a, b in pairs])


def chain(folder, cameras, seconds=120, fps=5, seed=0):
    """A hall with a camera every 6 m on alternate sides. Each overlaps only those beside it."""
    rng, parts, calibrations = np.random.default_rng(seed), [], []
    for number in range(cameras):
        # Small crowds that overlap, so that people walk every way all along the hall.
        some = walk((12, 6), 2, seconds * fps, fps, rng)
        parts.append((some.frame, some.id + 1000 * number, some.xy + np.array([6 * number - 3, 0])))
        middle, side = np.array([6 * number + 3, 3, 0.5]), (-1) ** number
        place = middle + np.array([rng.uniform(-1, 1), 6 * side, rng.uniform(2.5, 4)])
        calibrations.append(mounted(place, middle, SIZE))
    crowd = Positions(*map(np.concatenate, zip(*parts, strict=True)))
    crowd = crowd[np.argsort(crowd.frame, kind="stable")]
    return write_boxed(folder, calibrations, crowd, (6 * cameras, 6), fps, seed=seed)


@contextmanager
def filmed(folder, **options):
    """Simulate two bare videos, and have the simulator stand in for the detector.

    Yields the true scene, the videos, and the set of cameras and frames that the detector is shown.
    """
    true = load_scene(simulate(folder / "site", labelled=0, cameras=2, fps=8, **options))
    crowd, rng = read_positions(folder / "site/truth.csv")[0], np.random.default_rng(0)
    tables = {s.name: report_boxes(s.camera, crowd, np.full(200, 1.7), rng) for s in true.sources}
    shown = set()

    def boxes_of(source, times):
        frames = source.numbers[np.abs(source.times - times[:, None]).argmin(1)]
        shown.update((source.name, frame) for frame in frames)
        rows = tables[source.name].filter(pl.col("frame").is_in(frames.tolist())).to_numpy()
        edges = np.hstack([rows[:, 1:3], rows[:, 1:3] + rows[:, 3:5]])
        return ViewBoxes(times, np.searchsorted(frames, rows[:, 0]), edges, rows[:, 5])

    def load_detector(*_):
        return lambda tiles, times, progress: [boxes_of(tile.source, times) for tile in tiles]

    with (
        patch("footfall.jobs.calibrate_from_people.load_detector", load_detector),
        patch("footfall.detectors.sampling.load_detector", load_detector),
    ):
        yield true, [shutil.copy(s.footage.files[0], folder) for s in true.sources], shown
