"""footfall train."""

from pathlib import Path

import footfall
from footfall.cli.app import Device, Frames, Output, Rate, Seed, app, frame_span
from footfall.cli.display import progress_display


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
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Learn a scene from its labels. If it is interrupted, the same command carries on.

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
            seed=seed,
            device=device,
            progress=progress,
        )
    print(f"Wrote {output}")
