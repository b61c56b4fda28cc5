"""A scene whose cameras' boxes are handed in, and so need no files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from footfall.errors import is_address
from footfall.geometry.camera import Size
from footfall.io.scene_file import SceneFile, read_scene_file
from footfall.scene.cameras import TimedCamera
from footfall.scene.scene import Scene, assemble, load_scene
from footfall.scene.source import calibrated


def load_cameras(path: Path) -> Scene:
    """Return a scene for its cameras and its floor. No stream is opened."""
    file = read_scene_file(path)
    if all((t.source or t.boxes) and not any(map(is_address, t.source)) for t in file.camera):
        return load_scene(path)  # Its files may be all that tells the size of its pictures.
    return without_footage(path, file, {})


def without_footage(path: Path, file: SceneFile, sizes: Mapping[str, Size]) -> Scene:
    """Return a scene from its calibrations, and the `sizes` of any cameras' pictures."""
    zero, sources = np.zeros(1, int), []
    for table in file.camera:
        timed = TimedCamera(table.name, None, None, zero, 0.0 * zero, None, 0, None, [])
        sources.append(calibrated(timed, table, path, sizes.get(table.name)))
    return assemble(path, file, sources)
