"""What a box says of where a person stands and how tall they are.

A side of a box and the camera span a plane that touches the body. So a box is four equations that
are linear in (x, y, height), whatever the lens, with residuals in metres at the person.
"""

from typing import NamedTuple

import numpy as np

from footfall.core.affinity import unit
from footfall.core.body import HEIGHT
from footfall.core.config.fusion import FusionConfig
from footfall.core.overlaps import overlapping
from footfall.core.scores import log_odds
from footfall.core.view_boxes import ViewBoxes
from footfall.geometry.camera import Camera

SIDE, HEAD, WIDTH, FEET = range(4)
RELATIVE_NOISE = np.array([7, 6, 13, 6]) / 6
"""Each equation's deviation, over that of the top or bottom edge."""
_FARTHEST = 200.0


class Measurements(NamedTuple):
    """Columns over boxes."""

    step: np.ndarray
    camera: np.ndarray
    planes: np.ndarray
    """(n, 4, 4): each equation's residual is its row times (x, y, height, 1)."""
    variance: np.ndarray
    """(n, 4): of each residual; infinite where the frame cuts that side off."""
    depth: np.ndarray
    """(n, 4): gives the distance along the line of sight in the same way."""
    angular_width: np.ndarray
    anchor: np.ndarray
    """(n, 2): a rough place on the floor."""
    odds: np.ndarray
    """The log odds that the box is a person, by its score."""
    hidden: np.ndarray
    """(n, 2): what nearer people add to the chance that the feet are hidden, and to the metres."""
    vectors: np.ndarray
    """(n, features): embeddings of length 1, or of 0 for none."""

    def take(self, rows: np.ndarray) -> Measurements:
        """Return some of the boxes."""
        return Measurements(*(column[rows] for column in self))


def cut_by_frame(edges: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Mark which of the (n, 4) edges lie on the picture's border, where the person may go on."""
    return np.hstack([edges[:, :2] - 0.5, size - edges[:, 2:] - 0.5]) < 0.008 * np.tile(size, 2)


def measure(camera: Camera, boxes: ViewBoxes, config: FusionConfig, view: int = 0) -> Measurements:
    """Turn boxes into equations, leaving out those that the lens cannot have seen."""
    edges, rows, height = boxes.edges, np.arange(len(boxes)), HEIGHT - config.stoop
    low, high = np.maximum(edges[:, :2], 0) - 0.5, np.minimum(edges[:, 2:], camera.size) - 0.5
    centre, half = (low + high) / 2, np.maximum((high - low) / 2, 0.5)
    ray = camera.unproject(centre)
    # The body runs from one side of the box to the opposite one, leaning as verticals do there.
    up = _upwards(camera, ray, centre)
    tall = np.abs(up).argmax(1)
    along = (up * (half[rows, tall] / np.abs(up).max(1))[:, None]).clip(-0.7 * half, 0.7 * half)
    along[rows, tall] = (np.sign(up) * half)[rows, tall]
    across = np.eye(2)[1 - tall] * (half - 0.5 * np.abs(along))
    head, feet, first, second = camera.unproject(np.add(centre, [along, -along, -across, across]))
    rise = _unit(head - feet)
    sideways = _unit(np.cross(ray, rise))
    sideways *= np.sign(np.vecdot(second - first, sideways))[:, None]
    width = np.vecdot(second - first, sideways)

    def plane(normal: np.ndarray, share_of_height: float) -> np.ndarray:
        return normal @ camera.pose * (1, 1, share_of_height, 1)

    def through(ray: np.ndarray, normal: np.ndarray) -> np.ndarray:
        return _unit(normal - np.vecdot(normal, ray)[:, None] * ray)

    depth, planes = plane(ray, 0.5), np.empty((len(edges), 4, 4))
    planes[:, SIDE] = plane(sideways, 0.5)
    planes[:, HEAD], planes[:, FEET] = plane(through(head, rise), 1), plane(through(feet, rise), 0)
    planes[:, WIDTH] = width[:, None] * depth - (0, 0, config.aspect, 0)
    for kind, radius in ((HEAD, config.head_radius), (FEET, -config.stride_radius)):
        planes[:, kind, 3] += radius * np.hypot(*planes[:, kind, :2].T)

    cut_low, cut_high = np.hsplit(cut_by_frame(edges, camera.size), 2)
    rises = up[rows, tall] > 0
    metres_a_pixel = config.aspect * height / (2 * np.abs(across).sum(1))
    variance = np.tile(np.minimum(metres_a_pixel, 0.1)[:, None] ** 2, 4)
    variance[np.where(rises, cut_high[rows, tall], cut_low[rows, tall]), HEAD] = np.inf
    variance[np.where(rises, cut_low[rows, tall], cut_high[rows, tall]), FEET] = np.inf
    for cut, other_side, outwards in ((cut_low, second, -1), (cut_high, first, 1)):
        if not (cut := cut[rows, 1 - tall]).any():
            continue
        # The side that is left is half a body from the middle.
        planes[cut, SIDE] = plane(through(other_side, sideways), 0.5)[cut]
        planes[cut, SIDE, 3] -= outwards * config.aspect * height / 2
        variance[cut] += (0.1**2, 0.1**2, np.inf, 0.1**2)

    # As far as the box's length or its width says, whichever is nearer: a cut only shrinks them.
    angle = np.maximum(np.linalg.norm(head - feet, axis=1), width / (1.3 * config.aspect))
    away = np.minimum(height / angle, _FARTHEST)[:, None]
    anchor = (away * ray - camera.pose[:, 3]) @ np.linalg.pinv(camera.pose[:, :3])[:2].T
    if camera.position is None:
        planes[:, SIDE], variance[:, HEAD] = plane(through(feet, sideways), 0), np.inf
        anchor = camera.to_floor(centre - along)
    odds = config.score_weight * log_odds(boxes.score, 0.002)
    views = np.full(len(edges), view)
    hidden = np.outer(
        _covered(boxes, centre, half, along), (config.hidden_feet, config.hidden_length)
    )
    vectors = unit(np.empty((len(edges), 0)) if boxes.vectors is None else boxes.vectors)
    found = Measurements(
        boxes.step, views, planes, variance, depth, width, anchor, odds, hidden, vectors
    )
    return found.take(np.isfinite(planes.sum((1, 2)) + anchor.sum(1)) & (high > low).all(1))


def _covered(
    boxes: ViewBoxes, centre: np.ndarray, half: np.ndarray, along: np.ndarray
) -> np.ndarray:
    """Return the probability that each box's foot lies in the box of someone nearer."""
    one, other = overlapping(boxes.step, boxes.box, 0.0)
    back, front, feet = np.append(one, other), np.append(other, one), centre - along
    lower = np.vecdot(feet[back] - feet[front], along[front]) / (along[front] ** 2).sum(1)
    within = np.abs((feet[back] - centre[front]) / half[front]).max(1, initial=0)
    cover = np.interp(within, (0.9, 1.5), (1, 0)) * np.interp(lower, (0.1, 0.3), (0, 1))
    return -np.expm1(np.bincount(back, np.log1p(-0.99 * cover * boxes.score[front]), len(feet)))


def _upwards(camera: Camera, ray: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Return the direction in the picture in which a point on each ray would rise."""
    raised = camera.lens.distort(ray + 1e-3 * camera.pose[:, 2])[0]
    moved = raised @ camera.intrinsics[:2, :2].T + camera.intrinsics[:2, 2] - centre
    return np.where(np.abs(moved).sum(1, keepdims=True) > 1e-3, moved, (0, -1))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[:, None], 1e-12)
