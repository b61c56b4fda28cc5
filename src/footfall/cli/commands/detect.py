"""footfall detect."""

from pathlib import Path

import footfall
from footfall.cli.app import Detector, Device, Frames, Output, Rate, app, frame_span
from footfall.cli.display import progress_display
from footfall.detectors import DEFAULT_DETECTOR


@app.command
def detect(
    scene: Path,
    /,
    *,
    output: Output,
    frames: Frames = ":",
    rate: Rate = 8.0,
    detector: Detector = DEFAULT_DETECTOR,
    device: Device = "auto",
) -> None:
    """Write the detector's boxes for each camera, and pictures of them. It resumes if interrupted.

    Parameters
    ----------
    scene
        The scene's TOML file. Its cameras need no calibration.
    output
        The folder for each camera's table and picture.
    """
    with progress_display() as progress:
        found = footfall.detect(
            scene, output, frames=frame_span(frames), rate=rate, detector=detector, device=device,
            progress=progress,
        )  # fmt: skip
    for name, boxes in found.items():
        print(f"{name}: {(boxes.score > 0.5).sum()} likely people in {len(boxes.times)} pictures")
    print(f"Wrote their boxes and pictures in {output}")
