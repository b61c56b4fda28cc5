"""WILDTRACK, and MultiviewX, which is laid out like it."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from footfall.core.tracks import Positions
from footfall.errors import FileError, file_errors
from footfall.io.files import read_text
from footfall.scene.layouts.layout import Layout

_CELL = 0.025


class _Dataset(NamedTuple):
    title: str
    lenses: str
    cameras: list[str]
    units: str
    fps: float
    bounds: tuple[float, float, float, float]


_DATASETS = (
    # Its frames are numbered at 10 a second, and have had their distortion removed.
    _Dataset(
        "WILDTRACK, by Chavdarova et al.",
        "intrinsic_zero",
        [*(f"CVLab{n}" for n in range(1, 5)), *(f"IDIAP{n}" for n in range(1, 4))],
        "cm",
        10,
        (-3, -9, 9, 27),
    ),
    _Dataset(
        "MultiviewX, by Hou et al.",
        "intrinsic",
        [f"Camera{n}" for n in range(1, 7)],
        "m",
        2,
        (0, 0, 25, 16),
    ),
)


def wildtrack_like(folder: Path) -> Layout | None:
    """Return the layout of a WILDTRACK or MultiviewX folder, or None for any other."""
    for dataset in _DATASETS:
        lenses, poses = folder / "calibrations" / dataset.lenses, folder / "calibrations/extrinsic"
        if not (lenses / f"intr_{dataset.cameras[0]}.xml").exists():
            continue
        cameras = [
            {
                "name": f"C{number}",
                "source": folder / f"Image_subsets/C{number}",
                "calibration": [lenses / f"intr_{name}.xml", poses / f"extr_{name}.xml"],
                "units": dataset.units,
                "size": [1920, 1080],
            }
            for number, name in enumerate(dataset.cameras, 1)
        ]
        if not (folder / "Image_subsets").is_dir():
            raise FileError(folder, f"is {dataset.title}, without its footage in Image_subsets")
        annotations = _annotations(folder / "annotations_positions", dataset.bounds)
        return Layout(cameras, dataset.title, dataset.fps, dataset.bounds, annotations)
    return None


def _annotations(folder: Path, bounds: tuple[float, ...]) -> tuple[Positions, np.ndarray] | None:
    """A position is the number of a cell, counted along x and then along y."""
    files = sorted(folder.glob("[0-9]*.json"))
    rows, frames = [], []
    for file in files:
        with file_errors(file, ValueError, KeyError, TypeError, cause="malformed annotations"):
            frames.append(int(file.stem))
            people = json.loads(read_text(file))
            rows += [(frames[-1], int(p["personID"]), int(p["positionID"])) for p in people]
    frame, identity, cell = np.array(rows, np.int64).reshape(-1, 3).T
    row, column = np.divmod(cell, round((bounds[2] - bounds[0]) / _CELL))
    xy = np.column_stack([column, row]) * _CELL + bounds[:2]
    return (Positions(frame, identity, xy), np.array(frames)) if files else None
