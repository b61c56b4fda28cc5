"""A picture of the floor from above."""

import logging
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from footfall.errors import FileError, file_errors
from footfall.io.scene_file import Plan

logger = logging.getLogger(__name__)
_LONGEST_SIDE = 2048


class FloorPlan(NamedTuple):
    picture: np.ndarray
    """RGB. Only pixels are kept, so that none of the file's metadata is passed on."""
    extent: tuple[float, float, float, float]
    """The x of the picture's left and right edges, and the y of its bottom and top."""


def read_plan(scene: Path, plan: Plan) -> FloorPlan | None:
    """Read a scene's plan, turned to lie along the scene's axes; None if it is not yet placed."""
    if plan.extent is None:
        logger.warning("%s: its plan has no extent, and is left out; run footfall edit", scene)
        return None
    left, right, bottom, top = plan.extent
    if left == right or bottom == top:
        raise FileError(scene, "plan extent has no size; it is [left, right, bottom, top]")
    path = scene.parent / plan.image
    with file_errors(path):
        picture = decode_plan(path.read_bytes(), path)
    corners = plan.frame.inverse(np.array([(left, top), (right, top), (left, bottom)]))
    if not plan.heading:
        (left, top), (right, _), (_, bottom) = corners.tolist()
        return FloorPlan(picture, (left, right, bottom, top))
    return _turned(picture, corners)


def decode_plan(content: bytes, path: Path, longest: int = _LONGEST_SIDE) -> np.ndarray:
    """Return an image file's RGB pixels, on white if it is transparent, and at most so long."""
    data = np.frombuffer(content, np.uint8)
    with file_errors(path, cv2.error, cause="is too large"):
        stored = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if content else None
    if stored is None:
        raise FileError(path, "is not a readable image; save the plan as PNG or JPEG")
    # Only this way of decoding turns a photograph upright, and only the other keeps transparency.
    picture = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    if stored.shape == (*picture.shape[:2], 4):
        cover = (stored[..., 3:] / (stored[..., 3].max() or 1)).astype(np.float32)
        picture = (255 - (255 - picture) * cover).round().astype(np.uint8)
    if (scale := longest / max(picture.shape)) < 1:
        size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return picture[..., ::-1]


def _turned(picture: np.ndarray, corners: np.ndarray) -> FloorPlan:
    """Resample a picture whose top left, top right and bottom left `corners` are in metres."""
    (start, *ends), size = corners, np.array(picture.shape[1::-1])
    across, down = ends - start
    every = np.vstack([corners, start + across + down])
    low, high = every.min(0), every.max(0)
    cell = max(np.hypot(*across) / size[0], (high - low).max() / _LONGEST_SIDE)
    width, height = np.ceil((high - low) / cell).astype(int).tolist()
    # Pixels have whole centres, so edges are at halves.
    steps = np.column_stack([across, down]) / size / cell * [[1], [-1]]
    shift = (start - (low[0], high[1])) / cell * (1, -1) + steps.sum(1) / 2 - 0.5
    placing = np.column_stack([steps, shift])
    turned = cv2.warpAffine(picture, placing, (width, height), borderValue=(255, 255, 255))
    left, top = float(low[0]), float(high[1])
    return FloorPlan(turned, (left, left + width * float(cell), top - height * float(cell), top))
