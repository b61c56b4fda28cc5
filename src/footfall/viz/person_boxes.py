"""Where a person who stands on the floor appears in a camera's picture."""

import numpy as np

from footfall.core.body import HEIGHT, WIDTH
from footfall.geometry.camera import Camera

_NUDGE = 0.01
"""Metres: the step of the finite difference that gives pixels per metre."""


def person_boxes(camera: Camera, floor: np.ndarray) -> np.ndarray:
    """Return (..., 6) pixels: the feet's x and y, then the box's left, top, right and bottom.

    They are NaN where the lens does not reach, as behind the camera.
    """
    feet = pixels_of(camera, floor)
    along_x, along_y = (pixels_of(camera, floor + step) - feet for step in _NUDGE * np.eye(2))
    scale = np.sqrt(along_x**2 + along_y**2) / _NUDGE
    if camera.position is None:
        head = feet - scale[..., :1] * (0, HEIGHT)
    else:
        head = pixels_of(camera, floor, HEIGHT)
    waist, reach = (feet + head) / 2, WIDTH / 2 * scale
    low = np.minimum(np.minimum(feet, head), waist - reach)
    high = np.maximum(np.maximum(feet, head), waist + reach)
    return np.concatenate([feet, low, high], -1)


def pixels_of(camera: Camera, floor: np.ndarray, height: float = 0.0) -> np.ndarray:
    """Project points that may lie outside the picture; NaN where the lens does not reach."""
    plane, reached = camera.lens.distort(camera.rays(floor, height))
    plane[~reached] = np.nan
    return plane @ camera.intrinsics[:2, :2].T + camera.intrinsics[:2, 2]
