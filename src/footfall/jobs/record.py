"""footfall record."""

import math
import threading
from collections.abc import Mapping
from pathlib import Path

from footfall.core.progress import Progress, silent
from footfall.errors import FileError, FootfallError
from footfall.io.files import check_output, file_name
from footfall.io.scene_file import CameraTable, SceneFile, read_scene_file
from footfall.scene.cameras import with_sources
from footfall.scene.live import Live
from footfall.scene.recorder import record_streams


def record(
    output: Path | str,
    *,
    sources: Mapping[str, str] | None = None,
    scene: Path | str | None = None,
    seconds: float = 300,
    progress: Progress = silent,
    stop: threading.Event | None = None,
) -> list[Path]:
    """Record live cameras into the folder `output`, as NAME.mp4, and return the files.

    The cameras are those of `sources`, or of a `scene`. The videos start together.
    """
    if not 0 < seconds < math.inf:
        raise FootfallError(f"the length must be above 0 seconds, not {seconds:g}")
    if scene is not None:
        file = with_sources(read_scene_file(path := Path(scene)), path, sources or {})
    elif sources:
        tables = [CameraTable(name=name, source=[address]) for name, address in sources.items()]
        file, path = SceneFile(camera=tables), Path(output)
    else:
        raise FootfallError("name the cameras, with --source NAME=ADDRESS or a --scene")
    # A scene's offsets are applied when the videos are read, so they must not be in them.
    tables = [table.model_copy(update={"offset": 0.0}) for table in file.camera]
    paths = [Path(output) / f"{file_name(table.name)}.mp4" for table in tables]
    for number, own in enumerate(paths):
        check_output(own)
        if own.exists() or own in paths[:number]:
            raise FileError(own, "would be overwritten; choose another folder or name")
    with Live(path, file.model_copy(update={"camera": tables})) as live:
        files = dict(zip(live.streams, paths, strict=True))
        record_streams(files, seconds, stop or threading.Event(), progress)
    return paths
