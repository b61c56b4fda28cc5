"""Where a person who stands on the floor appears in a camera's picture."""

import numpy as np

from footfall.scene.camera import PERSON_HEIGHT, Camera

_HALF_WIDTH = 0.3


def figures(camera: Camera, floor: np.ndarray) -> np.ndarray:
    """Return (..., 6) pixels: the feet's x and y, then the box's left, top, right and bottom.

    They are NaN where the lens does not reach, as behind the camera.
    """
    feet = pixels_of(camera, floor)
    scale = np.linalg.norm(camera.jacobian(floor), axis=-1)
    if camera.position is None:
        head = feet - scale[..., :1] * (0, PERSON_HEIGHT)
    else:
        head = pixels_of(camera, floor, PERSON_HEIGHT)
    waist, reach = (feet + head) / 2, _HALF_WIDTH * scale
    low = np.minimum(np.minimum(feet, head), waist - reach)
    high = np.maximum(np.maximum(feet, head), waist + reach)
    return np.concatenate([feet, low, high], -1)


def pixels_of(camera: Camera, floor: np.ndarray, height: float = 0.0) -> np.ndarray:
    """Project points that may lie outside the picture; NaN where the lens does not reach."""
    _, reached = camera.lens.bend(camera.rays(floor, height))
    return np.where(reached[..., None], camera.project(floor, height)[0], np.nan)
