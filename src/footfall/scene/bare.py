"""A scene whose cameras' boxes are handed in, and so need no files."""

from pathlib import Path

import numpy as np

from footfall.errors import is_address
from footfall.io.scene_file import read_scene_file
from footfall.scene.cameras import TimedCamera
from footfall.scene.scene import Scene, assemble, load_scene
from footfall.scene.source import calibrated


def load_cameras(path: Path) -> Scene:
    """Return a scene for its cameras and its floor. No stream is opened."""
    file = read_scene_file(path)
    if all((t.source or t.boxes) and not any(map(is_address, t.source)) for t in file.camera):
        return load_scene(path)  # Its files may be all that tells the size of its pictures.
    zero, sources = np.zeros(1, int), []
    for table in file.camera:
        timed = TimedCamera(table.name, None, None, zero, 0.0 * zero, None, 0, None, [])
        sources.append(calibrated(timed, table, path))
    return assemble(path, file, sources)
