"""One camera of a scene with its footage, on the scene's clock."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from footfall.errors import FileError, FootfallError
from footfall.formats.calibration import read_calibration, standard_name
from footfall.formats.scene_file import CameraTable
from footfall.scene.calibration import build_camera, stated_size
from footfall.scene.camera import Camera, Size
from footfall.scene.clock import pictures_at
from footfall.scene.footage import Footage, open_footage

logger = logging.getLogger(__name__)
_TOLERATED_DRIFT = 0.3
BODY_HEIGHTS = np.array([0.1, 0.9])
"""A camera sees a person if it sees their feet or their waist."""


@dataclass(frozen=True, eq=False)
class Feed:
    name: str
    camera: Camera
    """In the footage's pixels."""
    footage: Footage
    times: np.ndarray
    ignore: shapely.Geometry
    calibration_files: list[Path]

    def sees(self, floor: np.ndarray) -> np.ndarray:
        """Say whether a person at each (..., 2) floor point is in the picture."""
        pixels, in_view = self.camera.project(floor[..., None, :], BODY_HEIGHTS)
        return (in_view & ~shapely.contains_xy(self.ignore, pixels[..., 0], pixels[..., 1])).any(-1)

    def read(self, times: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield the RGB picture at each of the increasing times; None where the camera has none."""
        positions = pictures_at(self.times, times)
        pictures = self.footage.read(np.unique(positions[positions >= 0]), size)
        held, picture = -1, None
        for position in positions:
            if position > held:
                held, picture = position, next(pictures)
            yield picture if position >= 0 else None


def open_feed(table: CameraTable, scene: Path, fps: float | None, delay: float) -> Feed:
    """Open a camera's files. Its first frame is `delay` seconds into the scene's clock."""
    if not table.source:
        raise FileError(
            scene, f"camera {table.name!r} has no source; boxes alone cannot be tracked"
        )
    footage = open_footage(table.source, scene.parent)
    times = footage.numbers / fps if fps else footage.timestamps
    if times is None:
        raise FileError(scene, f"camera {table.name!r} has no timestamps; give the scene an fps")
    if fps and footage.timestamps is not None and len(gaps := np.diff(footage.timestamps)):
        drift = np.abs(footage.timestamps / gaps.mean() - footage.numbers).max() / fps
        if drift > _TOLERATED_DRIFT:
            logger.warning(
                "%s: its timestamps are uneven, so fps may put it %.1f s out of step; "
                "leave fps out to use them",
                *(footage.files[0], drift),
            )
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
        size = table.size or stated_size(parts) or footage.size
        camera = build_camera(parts, size, table.units).resized(footage.size)
    except FootfallError as error:
        culprit = files[0] if len(table.calibration) == len(files) == 1 else scene
        raise FileError(culprit, f"calibration of camera {table.name!r}: {error}") from None
    ignore = shapely.union_all([shapely.Polygon(corners) for corners in table.ignore])
    return Feed(table.name, camera, footage, times + delay + table.offset, ignore, files)
