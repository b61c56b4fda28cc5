"""footfall track."""

from pathlib import Path

import footfall
from footfall.cli.app import (
    Detector,
    Device,
    Frames,
    Output,
    Rate,
    Seed,
    app,
    frame_span,
    named_sources,
)
from footfall.cli.display import progress_display
from footfall.teacher import DEFAULT_DETECTOR


@app.command
def track(
    scene: Path,
    /,
    *,
    output: Output,
    model: Path | None = None,
    frames: Frames = ":",
    source: tuple[str, ...] = (),
    linker: str = "stitch",
    fill: bool = True,
    smooth: bool = True,
    rate: Rate = 8.0,
    detector: Detector = DEFAULT_DETECTOR,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Track the people in a scene's footage.

    Parameters
    ----------
    scene
        The scene's TOML file.
    output
        The folder for tracks.csv and report.html.
    model
        A file from `footfall train`. Without it, boxes are fused if every camera has them;
        otherwise a model is first trained and kept in the folder.
    source
        NAME=PATH: other footage for the camera NAME. Repeat it for each camera.
    linker
        stitch, mussp, mussp-flow, ksp, ksp-flow or sort.
    fill
        Add rows where a person was missed.
    smooth
        Smooth positions and velocities.
    """
    sources = named_sources(source)
    with progress_display() as progress:
        tracks = footfall.track(
            scene,
            output,
            model=model,
            frames=frame_span(frames),
            sources=sources,
            linker=linker,
            fill=fill,
            smooth=smooth,
            rate=rate,
            detector=detector,
            seed=seed,
            device=device,
            progress=progress,
        )
    count = tracks.id.max(initial=0)
    print(f"Wrote {output / 'tracks.csv'} and {output / 'report.html'} (tracks: {count})")
