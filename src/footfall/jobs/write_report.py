"""footfall report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from footfall.analysis.results import numbered
from footfall.core.progress import Progress, silent
from footfall.core.span import Moment, Span
from footfall.errors import FootfallError
from footfall.io.classes import Classes
from footfall.io.files import check_output, write_text
from footfall.io.sequence import file_within
from footfall.io.table_file import check_format
from footfall.viz.page import render_page
from footfall.viz.playback import load_playback


def write_report(
    tracks: Path | str,
    output: Path | str,
    *,
    scene: Path | str | None = None,
    footage: bool = False,
    truth: Path | str | None = None,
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
    """Write the page for a file of tracks, on the floor or as boxes, and return its path.

    Only with `footage` does it hold pictures: of the `scene`, or for boxes of their `video`.
    `classes` and `boxes_size` are as for `render`.
    """
    output, truth = Path(output), None if truth is None else file_within(Path(truth), "gt")
    site, timeline, rows, inputs = load_playback(
        tracks, scene, sources, video, fps, frames, classes, boxes_size,
        span=Span(since, until), filmed=footage, truth=truth,
    )  # fmt: skip
    if footage and not any(view.read for view in site.views):
        raise FootfallError("--footage needs a --scene with sources, or for boxes their --video")
    check_output(output, inputs)
    check_format(output, ("", ".html", ".htm"))
    compared = None
    if truth:
        from footfall.analysis.scoring import compare  # SciPy is slow to load.

        bare = replace(rows, columns={})  # Their classes are chosen already.
        first, last = numbered(timeline).frame[[0, -1]].astype(int).tolist()
        compared = compare(bare, truth, site.scene, frames=slice(first, last + 1), classes=classes)
    page = render_page(site, timeline, rows, footage=footage, truth=compared, progress=progress)
    write_text(output, page)
    return output
