"""A simulated site, written out as the files that a real one would have."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from footfall.core.progress import Progress, silent
from footfall.geometry.camera import Size
from footfall.geometry.parameters import build_camera
from footfall.io.files import atomic_write
from footfall.io.labels import positions_table
from footfall.simulation.crowd import walk
from footfall.simulation.render import Figures
from footfall.video.writer import write_video

SIGNATURE = "# A simulated scene, made by footfall."
_SCENE = """{signature} Paths are relative to this file.
version = 1
fps = {fps:g}  # leave it out to use the videos' own timestamps
area = [[0, 0], [{x:g}, 0], [{x:g}, {y:g}], [0, {y:g}]]  # the floor to report on, in metres
labels = "labels.csv"  # frame,x,y: where people stand in some frames, with no identities
"""
_CAMERA = """
[[camera]]
name = "{name}"
source = "videos/{name}.mp4"
calibration = "calibration/{name}.json"
"""


def simulate(
    folder: Path,
    *,
    frames: int,
    labelled: int,
    people: int = 8,
    cameras: int = 3,
    floor: tuple[float, float] = (10, 8),
    size: Size = (512, 320),
    fps: float = 8,
    seed: int = 0,
    progress: Progress = silent,
) -> Path:
    """Write a scene and return its file.

    labels.csv has the first `labelled` frames without identities; truth.csv has the rest with them.
    """
    rng = np.random.default_rng(abs(seed))
    names = [f"camera{number + 1}" for number in range(cameras)]
    scene = _SCENE.format(signature=SIGNATURE, fps=fps, x=floor[0], y=floor[1])
    _write(folder / "scene.toml", scene + "".join(_CAMERA.format(name=name) for name in names))

    crowd = walk(floor, people, frames, fps, rng)
    table = positions_table(crowd, np.arange(frames))
    early = pl.col("frame") < labelled
    _write(folder / "labels.csv", table.filter(early).drop("id").write_csv(float_precision=3))
    _write(folder / "truth.csv", table.filter(~early).write_csv(float_precision=3))

    figures = Figures(crowd, fps, rng)
    for number, name in enumerate(names):
        parts = _calibration(floor, size, 2 * np.pi * number / max(cameras, 3) + 0.6, rng)
        lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in parts.items())
        _write(folder / f"calibration/{name}.json", f"{{\n{lines}\n}}\n")
        with atomic_write(folder / f"videos/{name}.mp4") as scratch:
            write_video(scratch, figures.film(build_camera(parts, size), frames, rng), size, fps)
        progress("Rendering cameras", number + 1, cameras)
    return folder / "scene.toml"


def _calibration(
    floor: tuple[float, float], size: Size, bearing: float, rng: np.random.Generator
) -> dict[str, list]:
    """Put a camera on a pole beside the floor, looking at its middle."""
    middle, reach = np.array([*floor, 0]) / 2, np.hypot(*floor) / 2 + 2.5
    place = middle + np.array(
        [reach * np.cos(bearing), reach * np.sin(bearing), rng.uniform(3, 4.5)]
    )
    return mounted(place, middle, size)


def mounted(place: np.ndarray, target: np.ndarray, size: Size) -> dict[str, list]:
    """Return the calibration of a level camera at `place`, which looks at `target`."""
    forward = (target - place) / np.linalg.norm(target - place)
    right = np.cross(forward, (0, 0, 1)) / np.hypot(*forward[:2])
    rotation = np.array([right, np.cross(forward, right), forward])
    focal = 0.75 * size[0]
    return {
        "size": list(size),
        "K": [[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]],
        "dist": [-0.12, 0.02, 0, 0, 0],
        "R": rotation.round(6).tolist(),
        "t": (-rotation @ place).round(4).tolist(),
    }


def _write(path: Path, text: str) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
