"""footfall export."""

from typing import Literal

import footfall
from footfall.cli.app import Frames, Output, app, frame_span, named_sources
from footfall.cli.results import Classes, Fps, Scene, Sources, TracksFile
from footfall.cli.span import Since, Until


@app.command
def export(
    tracks: TracksFile,
    /,
    *,
    output: Output,
    to: Literal["parquet", "mot", "pedpy", "table"] | None = None,
    scene: Scene = None,
    rate: float | None = None,
    source: Sources = (),
    fps: Fps = None,
    classes: Classes = (),
    frames: Frames = ":",
    since: Since = None,
    until: Until = None,
    on_plan: bool = False,
) -> None:
    """Write tracks as a table, as MOTChallenge boxes for each camera, or for PedPy.

    Parameters
    ----------
    output
        The file to write; for mot, a folder.
    to
        The format. An output that ends in .parquet, .csv, .xlsx or .json needs none.
    rate
        For pedpy: positions a second. The default is the tracks' own mean rate.
    on_plan
        Give positions in the metres and axes of the scene's floor plan.
    """
    options: dict = {"sources": named_sources(source), "fps": fps, "classes": classes}
    options |= {"frames": frame_span(frames), "since": since, "until": until, "on_plan": on_plan}
    paths = footfall.export(tracks, output, to=to, scene=scene, rate=rate, **options)
    print(f"Wrote {', '.join(map(str, paths))}")
