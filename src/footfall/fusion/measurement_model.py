"""What a box says of where a person stands and how tall they are.

A side of a box and the camera span a plane that touches the body. So a box is four equations that
are linear in (x, y, height), whatever the lens, with errors in metres at the person. Each weighs
little along the line of sight because it says little there.
"""

from typing import NamedTuple

import numpy as np

from footfall.core.view_boxes import ViewBoxes
from footfall.geometry.camera import Camera

SIDE, HEAD, WIDTH, FEET = range(4)
STATURE = 1.7
SLENDERNESS = 0.35
"""A box's usual width over the person's height."""
ERRORS = np.array([0.07, 0.06, 0.13, 0.06])
"""Each equation's usual error in metres, before the scene's own is known."""
_HEAD_RADIUS, _STRIDE_RADIUS = 0.08, 0.16
_AT_THE_FRAME = 0.008
_PIXEL_ERROR = 1.0
_FARTHEST = 200.0


class Sightings(NamedTuple):
    """Columns over boxes."""

    step: np.ndarray
    view: np.ndarray
    planes: np.ndarray
    """(n, 4, 4): each equation's error is its row times (x, y, height, 1)."""
    extra: np.ndarray
    """(n, 4): variance on top of the usual error; infinite where the frame cuts that side off."""
    gaze: np.ndarray
    """(n, 4): gives the distance along the line of sight in the same way."""
    breadth: np.ndarray
    """The box's width over the distance."""
    anchor: np.ndarray
    """(n, 2): a rough place on the floor."""
    score: np.ndarray

    def take(self, rows: np.ndarray) -> Sightings:
        return Sightings(*(column[rows] for column in self))


def sight(camera: Camera, boxes: ViewBoxes, view: int = 0) -> Sightings:
    """Turn boxes into equations, leaving out those that the lens cannot have seen."""
    edges, size = boxes.edges, np.array(camera.size)
    low, high = np.maximum(edges[:, :2], 0) - 0.5, np.minimum(edges[:, 2:], size) - 0.5
    centre, half = (low + high) / 2, np.maximum((high - low) / 2, 0.5)
    gaze = camera.unproject(centre)
    # The body runs from one side of the box to the opposite one, leaning as verticals do there.
    up, rows = _upwards(camera, gaze, centre), np.arange(len(edges))
    tall = np.abs(up).argmax(1)
    along = np.clip(
        up * (half[rows, tall] / np.abs(up[rows, tall]))[:, None], -0.7 * half, 0.7 * half
    )
    along[rows, tall] = (np.sign(up) * half)[rows, tall]
    across = np.eye(2)[1 - tall] * (half - 0.5 * np.abs(along))
    head, feet, first, second = (
        camera.unproject(centre + shift) for shift in (along, -along, -across, across)
    )
    rise = _unit(head - feet)
    sideways = _unit(np.cross(gaze, rise))
    sideways *= np.sign(((second - first) * sideways).sum(1))[:, None]
    breadth = ((second - first) * sideways).sum(1)

    def plane(normal: np.ndarray, share_of_height: float) -> np.ndarray:
        return normal @ camera.pose * (1, 1, share_of_height, 1)

    def through(ray: np.ndarray, normal: np.ndarray) -> np.ndarray:
        return _unit(normal - (normal * ray).sum(1)[:, None] * ray)

    distance = plane(gaze, 0.5)
    planes = np.empty((len(edges), 4, 4))
    planes[:, SIDE] = plane(sideways, 0.5)
    planes[:, HEAD], planes[:, FEET] = plane(through(head, rise), 1), plane(through(feet, rise), 0)
    planes[:, WIDTH] = breadth[:, None] * distance - (0, 0, SLENDERNESS, 0)
    for kind, radius in ((HEAD, _HEAD_RADIUS), (FEET, -_STRIDE_RADIUS)):
        planes[:, kind, 3] += radius * np.hypot(*planes[:, kind, :2].T)

    cut_low, cut_high = low < _AT_THE_FRAME * size, high > (1 - _AT_THE_FRAME) * size - 1
    rises = up[rows, tall] > 0
    metres_a_pixel = SLENDERNESS * STATURE / (2 * np.abs(across).sum(1))
    extra = np.tile(np.minimum(_PIXEL_ERROR * metres_a_pixel, 0.1)[:, None] ** 2, 4)
    extra[np.where(rises, cut_high[rows, tall], cut_low[rows, tall]), HEAD] = np.inf
    extra[np.where(rises, cut_low[rows, tall], cut_high[rows, tall]), FEET] = np.inf
    for cut, other_side, outwards in ((cut_low, second, -1), (cut_high, first, 1)):
        # The side that is left is half a body from the middle.
        cut = cut[rows, 1 - tall]
        planes[cut, SIDE] = plane(through(other_side, sideways), 0.5)[cut]
        planes[cut, SIDE, 3] -= outwards * SLENDERNESS * STATURE / 2
        extra[cut] += (0.1**2, 0.1**2, np.inf, 0.1**2)
    if camera.position is None:
        planes[:, SIDE] = plane(through(feet, sideways), 0)
        extra[:, HEAD] = np.inf

    # As far as the box's length or its width says, whichever is nearer: a cut only shrinks them.
    length = np.linalg.norm(head - feet, axis=1)
    away = np.minimum(STATURE / length, 1.3 * SLENDERNESS * STATURE / breadth)
    anchor = _anchor(planes, extra, distance, np.minimum(away, _FARTHEST))
    found = Sightings(
        boxes.look, np.full(len(edges), view), planes, extra, distance, breadth, anchor, boxes.score
    )
    return found.take(np.isfinite(planes).all((1, 2)) & (high > low).all(1))


def _upwards(camera: Camera, gaze: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Return the direction in the picture in which a point on each ray would rise."""
    raised = camera.lens.distort(gaze + 1e-3 * camera.pose[:, 2])[0]
    moved = raised @ camera.intrinsics[:2, :2].T + camera.intrinsics[:2, 2] - centre
    return np.where(np.abs(moved).sum(1, keepdims=True) > 1e-3, moved, (0, -1))


def _anchor(
    planes: np.ndarray, extra: np.ndarray, distance: np.ndarray, away: np.ndarray
) -> np.ndarray:
    """Solve each box's equations for someone of the usual height, who is roughly `away`."""
    rough = (distance - away[:, None] * (0, 0, 0, 1)) / (0.3 * away[:, None])
    rows = np.concatenate([planes / np.sqrt(ERRORS**2 + extra)[..., None], rough[:, None]], 1)
    slopes, errors = np.nan_to_num(rows[..., :2]), np.nan_to_num(rows[..., 2:] @ (STATURE, 1))
    normal = slopes.mT @ slopes + 1e-12 * np.eye(2)
    return -np.linalg.solve(normal, slopes.mT @ errors[..., None])[..., 0]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
