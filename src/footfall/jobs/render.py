"""footfall render."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from footfall.core.progress import Progress, silent
from footfall.core.span import Moment, Span
from footfall.errors import FileError
from footfall.io.classes import Classes
from footfall.io.files import atomic_write, check_output
from footfall.viz.overlay import write_overlay
from footfall.viz.playback import load_playback


def render(
    tracks: Path | str,
    output: Path | str,
    *,
    scene: Path | str | None = None,
    footage: bool = True,
    frames: slice | None = None,
    since: Moment = None,
    until: Moment = None,
    sources: Mapping[str, Path | str] | None = None,
    video: Path | str | None = None,
    fps: float | None = None,
    classes: Classes = (),
    boxes_size: tuple[int, int] | None = None,
    progress: Progress = silent,
) -> Path:
    """Write an MP4 of the scene's cameras beside its floor, or of boxes over their `video`.

    `classes` are shown in place of people. `boxes_size` is that of the pictures in which the boxes
    were found, if the video has another.
    """
    output = Path(output)
    if output.suffix.lower() != ".mp4":
        raise FileError(output, "the video is MP4; give it a name that ends in .mp4")
    site, timeline, rows, inputs = load_playback(
        tracks, scene, sources, video, fps, frames, classes, boxes_size,
        span=Span(since, until), filmed=footage,
    )  # fmt: skip
    check_output(output, inputs)
    if not footage:
        site = replace(site, views=[replace(view, read=None) for view in site.views])
    with atomic_write(output) as scratch:
        write_overlay(scratch, site, timeline, rows, progress)
    return output
