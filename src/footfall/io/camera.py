"""The camera that `--calibration` names, for a file of boxes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from footfall.core.body import HEIGHT
from footfall.core.boxes import feet
from footfall.errors import FileError, FootfallError, file_errors
from footfall.geometry.units import METRES
from footfall.io.boxes import in_fractions
from footfall.io.sequence import SequenceInfo

if TYPE_CHECKING:
    from footfall.geometry.camera import Camera

Calibration = Path | str | Sequence[Path | str] | None
_PLAUSIBLE_HEIGHTS = 0.3, 12.0


def calibration_files(calibration: Calibration) -> list[Path]:
    """Return a `calibration` argument as a list of paths."""
    given = [calibration] if isinstance(calibration, Path | str) else calibration or ()
    return list(map(Path, given))


def camera_for(box: np.ndarray, files: list[Path], units: str | None, info: SequenceInfo) -> Camera:
    """Read the calibration, and refuse one under which the boxes cannot be people."""
    from footfall.geometry.parameters import build_camera, stated_size
    from footfall.io.calibration import read_calibration

    if units is not None and units not in METRES:
        raise FootfallError(f"there are no units {units!r}; choose from {', '.join(METRES)}")
    parts: dict[str, Any] = {}
    for path in files:
        if repeated := parts.keys() & (more := read_calibration(path)) & {"t", "H", "P"}:
            cause = f"gives {repeated.pop()} a second time, so it is another camera's"
            raise FileError(path, f"{cause}; for several cameras, write a scene and use track")
        parts |= more
    width, height = (box[:, :2] + box[:, 2:]).max(0, initial=1)
    shown = (round(info.width), round(info.height)) if info.width and info.height else None
    if (fractions := in_fractions(box)) and not (shown or stated_size(parts)):
        raise FileError(files[0], "has no image size, which boxes in fractions of it need")
    with file_errors(files[0], FootfallError):
        size = stated_size(parts) or shown or (round(width), round(height))
        camera = build_camera(parts, size, units)
    camera = camera.resized(shown) if shown else camera
    box = box * np.tile(camera.size, 2) if fractions else box
    if not len(box):
        return camera
    sample = box[:: len(box) // 200 + 1]
    floor = camera.to_floor(feet(sample))
    standing = ~np.isnan(floor[:, 0])
    if standing.mean() < 0.5:
        raise FileError(files[0], "puts most boxes above the horizon; is it this camera's?")
    tall = np.median(sample[standing, 3] / camera.resolution(floor[standing])[0])
    if not _PLAUSIBLE_HEIGHTS[0] < tall < _PLAUSIBLE_HEIGHTS[1]:
        cause = f"makes the boxes {tall:.3g} m tall, where people are about {HEIGHT}"
        raise FileError(files[0], f"{cause}; give its --units")
    return camera
