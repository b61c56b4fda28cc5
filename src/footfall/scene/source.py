"""One camera of a scene with its calibration."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from footfall.errors import FileError, FootfallError
from footfall.geometry.camera import Camera, Size
from footfall.geometry.frustum import Frustum
from footfall.geometry.parameters import Calibration, implied_size, stated_size
from footfall.io.boxes import in_fractions
from footfall.io.calibration import read_calibration, standard_name
from footfall.io.scene_file import CameraTable
from footfall.scene.cameras import TimedCamera

BODY_HEIGHTS = np.array([0.1, 0.9])
"""A camera sees a person if it sees their feet or their waist."""


@dataclass(frozen=True, eq=False)
class CameraSource(TimedCamera):
    """A timed camera whose place over the floor is known."""

    camera: Camera
    """In the footage's pixels; with no footage, in the boxes'."""
    calibration: Calibration
    ignore: shapely.Geometry

    @property
    def doubts(self) -> list[str]:
        """The warnings with which its calibration was saved."""
        found = self.calibration.parts.get("doubts")
        return list(map(str, found)) if isinstance(found, list) else []

    @cached_property
    def frustum(self) -> Frustum:
        """It holds all that the camera sees."""
        return Frustum.of(self.camera)

    def sees(self, floor: np.ndarray) -> np.ndarray:
        """Say whether a person at each (..., 2) floor point is in the picture."""
        if (seen := self.frustum.reaches(floor)).any():
            pixels, in_view = self.camera.project(floor[seen][:, None], BODY_HEIGHTS)
            ignored = shapely.contains_xy(self.ignore, pixels[..., 0], pixels[..., 1])
            seen[seen] = (in_view & ~ignored).any(-1)
        return seen


def calibrated(
    timed: TimedCamera, table: CameraTable, scene: Path, shown: Size | None = None
) -> CameraSource:
    """Attach the calibration that `table` gives. `shown` is a stream's size, which has no files."""
    if not table.calibration:
        raise FileError(scene, f"camera {table.name!r} has no calibration; run footfall calibrate")
    files = [scene.parent / part for part in table.calibration if isinstance(part, str)]
    parts: dict[str, Any] = {}
    for file in files:
        parts |= read_calibration(file)
    try:
        for inline in (part for part in table.calibration if isinstance(part, dict)):
            for key, value in inline.items():
                if (name := standard_name(key)) is None:
                    raise FootfallError(f"unknown key {key!r}")
                parts[name] = value
        shown = shown or (timed.footage.size if timed.footage else table.boxes_size)
        size = table.size or stated_size(parts) or shown
        if size is None:
            if timed.boxes is None:
                raise FootfallError("does not say its size, and the camera does not answer")
            size = implied_size(parts, timed.boxes.edges[:, 2:].max(0, initial=1))
        calibration = Calibration(parts, size, table.units)
        camera = calibration.camera(shown or size)
    except FootfallError as error:
        culprit = files[0] if len(table.calibration) == len(files) == 1 else scene
        raise FileError(culprit, f"calibration of camera {table.name!r}: {error}") from None
    if timed.boxes is not None and in_fractions(timed.boxes.box):
        edges = timed.boxes.edges * np.tile(camera.size, 2)
        timed = replace(timed, boxes=replace(timed.boxes, edges=edges))
    ignore = shapely.union_all([shapely.Polygon(corners) for corners in table.ignore])
    fields: dict[str, Any] = vars(timed) | {"files": files + timed.files}
    return CameraSource(**fields, camera=camera, calibration=calibration, ignore=ignore)
