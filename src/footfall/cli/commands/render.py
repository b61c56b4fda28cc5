"""footfall render."""

import footfall
from footfall.cli.app import Frames, Output, app, frame_span, named_sources
from footfall.cli.display import progress_display
from footfall.cli.results import Fps, Scene, Sources, TracksFile, Video


@app.command
def render(
    tracks: TracksFile,
    /,
    *,
    output: Output,
    scene: Scene = None,
    footage: bool = True,
    frames: Frames = ":",
    source: Sources = (),
    video: Video = None,
    fps: Fps = None,
) -> None:
    """Make a video of the cameras' views, with identities and trails, beside the floor.

    Parameters
    ----------
    output
        The MP4 file to write.
    footage
        Draw over the cameras' pictures, and not over a sketch of the floor.
    """
    span, sources = frame_span(frames), named_sources(source)
    with progress_display() as progress:
        footfall.render(
            tracks,
            output,
            scene=scene,
            footage=footage,
            frames=span,
            sources=sources,
            video=video,
            fps=fps,
            progress=progress,
        )
    print(f"Wrote {output}")
