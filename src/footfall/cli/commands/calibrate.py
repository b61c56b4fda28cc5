"""footfall calibrate."""

import re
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
    aspect: str | None = None,
    force: bool = False,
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
        With a camera or --points, use its people and its spots together.
    points
        A table of u, v (pixels) and x, y (metres). Without it, they are clicked on a page.
    focal
        The focal length in pixels, if it is known.
    aspect
        The view's true shape, such as 16:9, if the recorder squeezes its picture.
    force
        Save a calibration from --points that is likely to be wrong.
    port
        The page's port on 127.0.0.1; by default, any that is free.
    """
    if from_people and not (camera or points):
        if focal or aspect or force or port:
            raise FootfallError("--focal, --aspect, --force and --port need a camera or --points")
        with progress_display() as progress, compiling_notice():
            placed = footfall.calibrate_from_people(
                scene, height=height, camera_height=camera_height, length=length,
                detector=detector, device=device, progress=progress,
            )  # fmt: skip
        if placed:
            print(f"Calibrated {', '.join(placed)} in {scene}")
        return
    if camera_height or length:
        raise FootfallError("--camera-height and --length go with --from-people and no spots")
    with progress_display() as progress:
        fit = footfall.calibrate(
            scene, camera, points=points, focal=focal, aspect=_ratio(aspect), people=from_people,
            force=force, height=height, detector=detector, device=device, port=port,
            progress=progress,
        )  # fmt: skip
    print("Point  Error, px  Error, m")
    for number, errors in enumerate(zip(fit.pixel_errors, fit.floor_errors, strict=True), 1):
        print(f"{number:5}  {errors[0]:9.1f}  {errors[1]:8.2f}")
    print(fit.summary)


def _ratio(text: str | None) -> float | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d+\.?\d*)(?:[:/x]([1-9]\d*\.?\d*))?", text.strip())):
        raise FootfallError(f"--aspect {text!r} is not a shape such as 16:9")
    return float(match[1]) / float(match[2] or 1)
