"""footfall calibrate."""

from pathlib import Path

import footfall
from footfall.cli.app import app


@app.command
def calibrate(
    scene: Path,
    camera: str | None = None,
    *,
    points: Path | None = None,
    focal: float | None = None,
    port: int = 0,
) -> None:
    """Calibrate a camera from four or more spots on the floor, and write it to the scene.

    Parameters
    ----------
    scene
        The scene's TOML file.
    camera
        The camera's name; by default, the first that has no calibration.
    points
        A table of u, v (pixels) and x, y (metres). Without it, they are clicked on a page.
    focal
        The focal length in pixels, if it is known.
    port
        The page's port on 127.0.0.1; by default, any that is free.
    """
    fit = footfall.calibrate(scene, camera, points=points, focal=focal, port=port)
    print("Point  Error, px  Error, m")
    for number, errors in enumerate(zip(fit.pixel_errors, fit.floor_errors, strict=True), 1):
        print(f"{number:5}  {errors[0]:9.1f}  {errors[1]:8.2f}")
    print(fit.summary, *fit.notes, sep="\n")
