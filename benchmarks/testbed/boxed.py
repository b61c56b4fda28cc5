"""Simulated scenes that have a detector's boxes and no footage."""

import numpy as np
import tomlkit

import footfall
from footfall.core.tracks import Positions
from footfall.geometry.parameters import build_camera
from footfall.io.labels import positions_table
from footfall.simulation.crowd import walk
from footfall.simulation.detector import report_boxes
from footfall.simulation.site import mounted

SIZE = (1280, 720)
MANNEQUIN = (3.5, 4.9)


def write_boxed(folder, calibrations, crowd, floor, fps, *, seed=0, shelves=(), extra=None, **keys):
    """Write the scene, its boxes and truth.csv. `extra` is seen, but not in the truth."""
    rng, (x, y) = np.random.default_rng(seed), floor
    seen = crowd
    if extra is not None:
        seen = Positions(
            *(np.concatenate(p) for p in zip(*map(_columns, (crowd, extra)), strict=True))
        )
        seen = seen[np.argsort(seen.frame, kind="stable")]
    statures = keys.pop("statures", rng.normal(1.7, 0.09, seen.id.max() + 1))
    cameras = []
    for number, parts in enumerate(calibrations):
        boxes = report_boxes(build_camera(parts, parts["size"]), seen, statures, rng, shelves)
        boxes.write_csv(folder / f"{number}.csv", float_precision=3)
        cameras.append({"name": f"cam{number}", "boxes": f"{number}.csv", "calibration": parts})
    positions_table(crowd, np.unique(crowd.frame)).write_csv(folder / "truth.csv")
    scene = {"fps": fps, "area": [[0, 0], [x, 0], [x, y], [0, y]], **keys, "camera": cameras}
    (folder / "scene.toml").write_text(tomlkit.dumps(scene))
    return folder / "scene.toml"


def _columns(people):
    return people.frame, people.id, people.xy


def square(folder, *, cameras=3, people=8, seconds=40, fps=8, floor=(10, 8), seed=0, **options):
    """Cameras on poles around a floor."""
    crowd = walk(floor, people, seconds * fps, fps, np.random.default_rng(seed))
    middle, reach = np.array([*floor, 0]) / 2, np.array(floor) * 0.7 + 2.5
    bearings = np.arange(cameras) * 2 * np.pi / max(cameras, 3) + 0.6
    places = [
        (*(reach * (np.cos(b), np.sin(b))), 2.6 + 0.7 * (n % 3)) for n, b in enumerate(bearings)
    ]
    calibrations = [mounted(middle + place, middle, SIZE) for place in places]
    return write_boxed(folder, calibrations, crowd, floor, fps, seed=seed, **options)


def shop(folder, *, fps=10, seed=0, crowd=None, **keys):
    """Two views that stop at x = 5.5 and x = 6.5, shelves in front of both, and a mannequin."""
    floor, frames = (12, 5), 75 * fps
    crowd = crowd or walk(floor, 5, frames, fps, np.random.default_rng(seed))
    calibrations = []
    for x, centre in ((5.5, SIZE[0] - 0.5), (6.5, -0.5)):
        parts = mounted(np.array([x, -5, 3.4]), np.array([x, 2.5, 0.6]), SIZE)
        calibrations.append(
            parts | {"K": [[800, 0, centre], [0, 800, 359.5], [0, 0, 1]], "dist": []}
        )
    shelves = [((1, -0.6), (4, -0.6), 1.3), ((8, -0.6), (11, -0.6), 1.3)]
    mannequin = Positions(
        np.arange(frames), np.full(frames, crowd.id.max() + 1), np.tile(MANNEQUIN, (frames, 1))
    )
    return write_boxed(
        folder, calibrations, crowd, floor, fps, seed=seed, shelves=shelves, extra=mannequin, **keys
    )


def edited(scene, change):
    """Write a copy of a scene, after `change` has altered its content."""
    content = tomlkit.parse(scene.read_text()).unwrap()
    change(content)
    path = scene.with_name("edited.toml")
    path.write_text(tomlkit.dumps(content))
    return path


def tracked(scene, radius=1.0, **options):
    """Track a scene, and return the tracks and their scores."""
    tracks = footfall.track(scene, scene.parent / "out", **options)
    files = scene.parent / "out/tracks.csv", scene.parent / "truth.csv"
    return tracks, footfall.evaluate(*files, scene=scene, radius=radius)
