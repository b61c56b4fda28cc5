"""footfall train."""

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
from footfall.detectors import DEFAULT_DETECTOR


@app.command
def train(
    scene: list[Path],
    /,
    *,
    output: Output,
    frames: Frames = ":",
    source: tuple[str, ...] = (),
    start: Path | None = None,
    preset: str = "fast",
    rate: Rate = 5.0,
    steps: int | None = None,
    detector: Detector = DEFAULT_DETECTOR,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Learn a scene from its labels, else its boxes, else a detector. It resumes if interrupted.

    Parameters
    ----------
    scene
        The scene's TOML file; or several, such as one for each day, to teach one model from all.
    output
        The model file to write.
    source
        NAME=PATH: other footage for the camera NAME. Repeat it for each camera.
    start
        A model to teach more, without forgetting. Its file is not changed.
    preset
        fast, for a CPU; or paper, the published network, for a GPU.
    steps
        Train for this many steps in place of the preset's schedule.
    """
    with progress_display() as progress:
        footfall.train(
            scene,
            output,
            frames=frame_span(frames),
            sources=named_sources(source),
            start=start,
            preset=preset,
            rate=rate,
            steps=steps,
            detector=detector,
            seed=seed,
            device=device,
            progress=progress,
        )
    print(f"Wrote {output}")
