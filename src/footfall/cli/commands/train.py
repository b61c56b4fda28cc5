"""footfall train."""

from pathlib import Path

import footfall
from footfall.cli.app import Detector, Device, Frames, Output, Rate, Seed, app, frame_span
from footfall.cli.display import progress_display
from footfall.detectors import DEFAULT_DETECTOR


@app.command
def train(
    scene: Path,
    /,
    *,
    output: Output,
    frames: Frames = ":",
    preset: str = "fast",
    rate: Rate = 8.0,
    steps: int | None = None,
    detector: Detector = DEFAULT_DETECTOR,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Learn a scene from its labels, else its boxes, else a detector. It resumes if interrupted.

    Parameters
    ----------
    scene
        The scene's TOML file.
    output
        The model file to write.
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
            preset=preset,
            rate=rate,
            steps=steps,
            detector=detector,
            seed=seed,
            device=device,
            progress=progress,
        )
    print(f"Wrote {output}")
