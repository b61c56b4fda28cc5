"""footfall calibrate."""

from pathlib import Path

import footfall
from footfall.cli.app import CameraHeight, Detector, Device, Height, Length, app
from footfall.cli.display import compiling_notice, progress_display
from footfall.core.body import HEIGHT
from footfall.detectors import DEFAULT_DETECTOR
from footfall.errors import FootfallError


@app.command
def calibrate(
    scene: Path,
    camera: str | None = None,
    *,
    from_people: bool = False,
    points: Path | None = None,
    focal: float | None = None,
    port: int = 0,
    height: Height = HEIGHT,
    camera_height: CameraHeight = None,
    length: Length = None,
    detector: Detector = DEFAULT_DETECTOR,
    device: Device = "auto",
) -> None:
    """Calibrate cameras, from their people or from spots on the floor, and write to the scene.

    Parameters
    ----------
    scene
        The scene's TOML file.
    camera
        The camera's name; by default, the first that has no calibration.
    from_people
        Calibrate every camera that has no calibration, and find its offset, with no spots.
    points
        A table of u, v (pixels) and x, y (metres). Without it, they are clicked on a page.
    focal
        The focal length in pixels, if it is known.
    port
        The page's port on 127.0.0.1; by default, any that is free.
    """
    if from_people:
        if camera or points or focal or port:
            raise FootfallError("--from-people takes no camera, --points, --focal or --port")
        with progress_display() as progress, compiling_notice():
            placed = footfall.calibrate_from_people(
                scene, height=height, camera_height=camera_height, length=length,
                detector=detector, device=device, progress=progress,
            )  # fmt: skip
        if placed:
            print(f"Calibrated {', '.join(placed)} in {scene}")
        return
    if height != HEIGHT or camera_height or length:
        raise FootfallError("--height, --camera-height and --length go with --from-people")
    fit = footfall.calibrate(scene, camera, points=points, focal=focal, port=port)
    print("Point  Error, px  Error, m")
    for number, errors in enumerate(zip(fit.pixel_errors, fit.floor_errors, strict=True), 1):
        print(f"{number:5}  {errors[0]:9.1f}  {errors[1]:8.2f}")
    print(fit.summary, *fit.notes, sep="\n")
