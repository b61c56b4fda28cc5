"""footfall report."""

from pathlib import Path

import footfall
from footfall.cli.app import Frames, Output, app, frame_span, named_sources
from footfall.cli.display import progress_display
from footfall.cli.results import Fps, Scene, Sources, TracksFile, Video


@app.command
def report(
    tracks: TracksFile,
    /,
    *,
    output: Output,
    scene: Scene = None,
    footage: bool = False,
    truth: Path | None = None,
    frames: Frames = ":",
    source: Sources = (),
    video: Video = None,
    fps: Fps = None,
) -> None:
    """Make the page that plays tracks back, from a file of them.

    Parameters
    ----------
    output
        The HTML file to write.
    footage
        Put the cameras' pictures in the page. Anyone who gets it will see the people in them.
    truth
        True tracks: adds the scores, and a list of the mistakes.
    """
    sources = named_sources(source)
    with progress_display() as progress:
        footfall.write_report(
            tracks,
            output,
            scene=scene,
            footage=footage,
            truth=truth,
            frames=frame_span(frames),
            sources=sources,
            video=video,
            fps=fps,
            progress=progress,
        )
    print(f"Wrote {output}")
