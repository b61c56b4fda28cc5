"""What is found in some folders, and the scene file that says so."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from footfall.core.tracks import Positions
from footfall.io.scene_file import VERSION


@dataclass(frozen=True, eq=False)
class Layout:
    """The cameras, and whatever else a known data set says about itself."""

    cameras: list[dict[str, Any]]
    """The keys of each camera's table, with files as paths."""
    title: str = ""
    fps: float | None = None
    bounds: tuple[float, float, float, float] | None = None
    """The area's least x and y, then its greatest."""
    annotations: tuple[Positions, np.ndarray] | None = None
    """Who is where, and every frame that is annotated."""

    def scene_text(self, folder: Path, labels: Path | None) -> str:
        """Return the TOML of a scene file in `folder`."""

        def spelt(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(spelt, value))
            if isinstance(value, Path):
                if value.absolute().drive.lower() != folder.resolve().drive.lower():
                    return value.absolute().as_posix()  # Windows has no path between drives.
                return Path(os.path.relpath(value.absolute(), folder.resolve())).as_posix()
            return value

        document = tomlkit.document()

        def add(table: Any, key: str, value: Any, otherwise: str) -> None:
            table.add(*([tomlkit.comment(otherwise)] if value is None else [key, spelt(value)]))

        document.add(tomlkit.comment(f"{self.title} Paths are relative to this file.".lstrip()))
        document.add("version", VERSION)
        add(document, "fps", self.fps, "fps = 25  # only if the videos' own timestamps are wrong")
        document.add(
            tomlkit.comment('timezone = "Europe/Paris"  # of the times in names and starts')
        )
        area = None
        if self.bounds:
            left, near, right, far = self.bounds
            area = [[left, near], [right, near], [right, far], [left, far]]
        add(document, "area", area, "area = [[0, 0], [9, 0], [9, 6], [0, 6]]  # the floor, metres")
        if labels:
            document.add("labels", spelt(labels))
        document.add("camera", tomlkit.aot())
        for camera in self.cameras:
            table = tomlkit.table()
            for key, value in camera.items():
                add(table, key, value, f"footfall calibrate writes the {key}")
            document["camera"].append(table)
        return tomlkit.dumps(document)
