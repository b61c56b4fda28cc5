"""footfall edit."""

from pathlib import Path

import footfall
from footfall.cli.app import Detector, Device, Height, app
from footfall.core.body import HEIGHT
from footfall.detectors import DEFAULT_DETECTOR


@app.command
def edit(
    scene: Path,
    tracks: Path | None = None,
    *,
    port: int = 0,
    height: Height = HEIGHT,
    detector: Detector = DEFAULT_DETECTOR,
    device: Device = "auto",
) -> None:
    """Set a site up on a page: draw its lines and zones, calibrate, and lay it on a floor plan.

    Parameters
    ----------
    scene
        The scene's TOML file, or the folder in which track wrote one.
    tracks
        Tracks to show and count, or their folder; by default, any beside the scene.
    port
        The page's port on 127.0.0.1; by default, any that is free.
    """
    footfall.edit(scene, tracks, port=port, height=height, detector=detector, device=device)
