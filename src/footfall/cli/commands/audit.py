"""footfall audit."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import footfall
from footfall.cli.app import Frames, app, frame_span, named_sources
from footfall.cli.results import Classes, Fps, Sources, TracksFile
from footfall.cli.span import Since, Until


@app.command
def audit(
    tracks: TracksFile,
    /,
    *,
    scene: Path,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    margin: float = 3.0,
    length: float = 20.0,
    clips: Path | None = None,
    page: bool = True,
    frames: Frames = ":",
    since: Since = None,
    until: Until = None,
    source: Sources = (),
    classes: Classes = (),
    fps: Fps = None,
    seed: int | None = None,
    port: int = 0,
) -> None:
    """Prove the counts' accuracy: count random clips on a page, with our answer hidden.

    Parameters
    ----------
    scene
        The scene's TOML file, with its footage, lines and zones.
    output
        The file that keeps your counts; by default, audit.json beside the tracks.
    margin
        There are enough clips when the accuracy is known to this many percentage points each way.
    length
        About how many seconds each clip of a new audit lasts.
    clips
        A .csv, .xlsx, .parquet or .json file for each clip's times, your count and ours.
    page
        With --no-page, only give the results so far.
    seed
        The same seed draws the same clips; by default, nobody can foresee them.
    port
        The page's port on 127.0.0.1; by default, any that is free.
    """
    options: dict = {"frames": frame_span(frames), "since": since, "until": until, "fps": fps}
    options |= {"sources": named_sources(source), "classes": classes, "seed": seed, "port": port}
    options |= {"margin": margin, "length": length, "clips": clips, "page": page}
    for line in footfall.audit(tracks, output, scene=scene, **options).lines():
        print(line)
    if clips:
        print(f"Wrote {clips}")
