"""footfall correct."""

from pathlib import Path

import footfall
from footfall.cli.app import Output, app
from footfall.cli.results import Fps, Scene, TracksFile


@app.command
def correct(
    tracks: TracksFile,
    corrections: Path,
    /,
    *,
    output: Output,
    scene: Scene = None,
    fps: Fps = None,
    fill: bool = True,
) -> None:
    """Apply the corrections that were saved from a report, and write new tracks.

    Parameters
    ----------
    corrections
        The file that the report's Save corrections gave.
    output
        The new file of tracks. The original stays as it is.
    fill
        Add rows across the gap where two tracks are joined.
    """
    fixed = footfall.correct(tracks, corrections, output, scene=scene, fps=fps, fill=fill)
    print(f"Wrote {output} (tracks: {len(set(fixed.id.tolist()))})")
