"""A picture of the floor from above."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from footfall.errors import FileError, file_errors
from footfall.io.scene_file import Plan

_LONGEST_SIDE = 2048


class FloorPlan(NamedTuple):
    picture: np.ndarray
    """RGB. Only pixels are kept, so that none of the file's metadata is passed on."""
    extent: tuple[float, float, float, float]
    """The x of the picture's left and right edges, and the y of its bottom and top."""


def read_plan(scene: Path, plan: Plan) -> FloorPlan:
    """Read a scene's plan, on white if it is transparent, and at most 2,048 pixels across."""
    left, right, bottom, top = plan.extent
    if left == right or bottom == top:
        raise FileError(scene, "plan extent has no size; it is [left, right, bottom, top]")
    path = scene.parent / plan.image
    with file_errors(path):
        content = np.fromfile(path, np.uint8)
    stored = cv2.imdecode(content, cv2.IMREAD_UNCHANGED) if len(content) else None
    if stored is None:
        raise FileError(path, "is not a readable image; save the plan as PNG or JPEG")
    # Only this way of decoding turns a photograph upright, and only the other keeps transparency.
    picture = np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR))
    if stored.shape == (*picture.shape[:2], 4):
        cover = (stored[..., 3:] / (stored[..., 3].max() or 1)).astype(np.float32)
        picture = (255 - (255 - picture) * cover).round().astype(np.uint8)
    if (scale := _LONGEST_SIDE / max(picture.shape)) < 1:
        size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return FloorPlan(picture[..., ::-1], plan.extent)
