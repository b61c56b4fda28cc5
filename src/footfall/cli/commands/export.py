"""footfall export."""

from typing import Literal

import footfall
from footfall.cli.app import Output, app, named_sources
from footfall.cli.results import Classes, Fps, Scene, Sources, TracksFile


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
    """
    options: dict = {"sources": named_sources(source), "fps": fps, "classes": classes}
    paths = footfall.export(tracks, output, to=to, scene=scene, rate=rate, **options)
    print(f"Wrote {', '.join(map(str, paths))}")
