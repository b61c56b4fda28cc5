"""footfall link."""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

import footfall
from footfall.cli.app import Output, app
from footfall.cli.display import compiling_notice

_PAIRWISE = Parameter(group=Group("Pairwise costs", sort_key=9))


@app.command
def link(
    detections: Path,
    /,
    *,
    output: Output,
    fps: float | None = None,
    calibration: tuple[Path, ...] = (),
    units: str | None = None,
    timezone: str | None = None,
    linker: str | None = None,
    bias: float = 0.0,
    fill: bool = True,
    smooth: bool = True,
    second: Annotated[Path | None, _PAIRWISE] = None,
    second_output: Annotated[Path | None, _PAIRWISE] = None,
    overlap: Annotated[float | None, _PAIRWISE] = None,
    cooccurrence: Annotated[float | None, _PAIRWISE] = None,
    smoothness: Annotated[float | None, _PAIRWISE] = None,
    tracks: Annotated[int | None, _PAIRWISE] = None,
    relaxation: Annotated[str | None, _PAIRWISE] = None,
    rounding: Annotated[str | None, _PAIRWISE] = None,
    iterations: Annotated[int | None, _PAIRWISE] = None,
    time_limit: Annotated[float | None, _PAIRWISE] = None,
) -> None:
    """Link any detector's boxes or points into tracks.

    Parameters
    ----------
    detections
        A MOTChallenge file or sequence folder, a table of boxes or points, CVML, COCO JSON, or
        a folder of Ultralytics' labels.
    output
        The file for the tracks, in the format of its name: .txt, .csv, .xlsx, .parquet or .json.
    fps
        Frames a second. Without it, the time column or the sequence's seqinfo.ini says.
    calibration
        Link boxes on the ground under this camera. Repeat it for several files.
    units
        Those of the calibration's world: m, cm, mm, ft or in.
    timezone
        That of a time column which names none, such as Europe/Paris.
    linker
        tracklets, pairwise, stitch, mussp or sort. By default, tracklets for boxes, and stitch
        for points at most 0.3 s apart.
    bias
        Log odds to add to every detection: 1 keeps more of the doubtful ones, and -1 fewer.
    fill
        Add rows where someone was missed.
    smooth
        Smooth positions and sizes.
    second
        Detections of another kind, such as heads, which back those of the first file.
    second_output
        The file for their tracks.
    overlap
        The weight of the penalty on overlapping detections; 1 by default.
    cooccurrence
        The weight of the reward for a fitting pair from the two files; 1 by default.
    smoothness
        The weight of the cost of a sudden turn; 0 by default.
    tracks
        Find exactly this many tracks.
    relaxation
        frank-wolfe, the default, or lp.
    rounding
        frank-wolfe, the default, or hamming.
    iterations
        The most steps of Frank-Wolfe.
    time_limit
        Seconds after which the search gives its best answer so far.
    """
    options = dict(locals())
    with compiling_notice():
        result = footfall.link(**options)
    about = f"tracks: {result.id.max(initial=0)}"
    if result.optimality is not None:
        cost, bound, gap = result.optimality
        about += f", cost: {cost:.1f}, lower bound: {bound:.1f}, gap: {gap:.2%}"
    print(f"Wrote {output} ({about})")
