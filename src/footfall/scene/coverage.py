"""Which floor the cameras see."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from footfall.core.body import HEIGHT
from footfall.geometry.camera import Camera
from footfall.geometry.grid import Grid
from footfall.scene.source import CameraSource

_REACH = 60.0
_WIDEST_GAP = 2.0
_CELL = 0.5
_SMALLEST_PERSON = 30.0
_WORST_METRES_A_PIXEL = 0.25


def well_seen_floor(sources: Sequence[CameraSource]) -> shapely.Geometry:
    """Return the floor on which some camera sees people's feet, large enough to place them."""
    squares = []
    for source in sources:
        camera = source.camera
        # The floor point of the picture's lowest ray, which any camera has, even a homography.
        ray = np.linalg.solve(camera.intrinsics, (camera.size[0] / 2, camera.size[1], 1))
        near = np.linalg.solve(camera.pose[:, [0, 1, 3]], ray)
        centre = np.round(near[:2] / (near[2] or 1) / _CELL) * _CELL
        floor = Grid.covering((*(centre - _REACH), *(centre + _REACH)), _CELL).centres()
        floor = floor[source.sees(floor)]
        floor = floor[sees_well(camera, floor)]
        squares += list(shapely.box(*(floor - _CELL / 2).T, *(floor + _CELL / 2).T))
    return shapely.union_all(squares).simplify(_CELL)


def sees_well(camera: Camera, floor: np.ndarray) -> np.ndarray:
    """Say whether the feet of someone at each (n, 2) point are in view, and can be placed."""
    seen = camera.project(floor)[1]
    best, worst = camera.resolution(floor[seen])
    seen[seen] = (best * HEIGHT > _SMALLEST_PERSON) & (worst * _WORST_METRES_A_PIXEL > 1)
    return seen


def points_within(area: shapely.Geometry, count: int = 4000) -> np.ndarray:
    """Return about `count` points spread evenly over an area."""
    low, high = np.reshape(area.bounds, (2, 2))
    cell = max(np.sqrt(area.area / count), (high - low).max() / 1000)
    floor = Grid.covering(area.bounds, cell).centres().reshape(-1, 2)
    return floor[shapely.intersects_xy(area, *floor.T)]


def person_pixels(camera: Camera, floor: np.ndarray) -> np.ndarray:
    """Return how many pixels tall a person at each floor point would be, if seen side on."""
    return camera.resolution(floor)[0] * HEIGHT


def people_bounds(camera: Camera, floor: np.ndarray) -> np.ndarray:
    """Return the lowest and the highest pixel of people who stand at some (n, 2) floor points."""
    pixels, visible = camera.project(floor[:, None], np.linspace(0, 1.3 * HEIGHT, 12))
    return np.array([pixels[visible].min(0), pixels[visible].max(0)])


def position_covariance(
    sources: Sequence[CameraSource], floor: np.ndarray, visibility: np.ndarray
) -> np.ndarray:
    """Return the (n, 2, 2) covariances, in m^2, that a pixel of error gives the positions.

    Each is the inverse of 4 I + sum(w J'J), where J is a view's pixels a metre and w = 0.15 + 0.85
    visibility. `visibility` is (n, views).
    """
    information = np.tile(4 * np.eye(2), (len(floor), 1, 1))  # Half a metre, with no view at all.
    for source, visible in zip(sources, visibility.T, strict=True):
        pixels, weight = source.camera.jacobian(floor), (0.15 + 0.85 * visible) * source.sees(floor)
        information += pixels.mT @ pixels * weight[:, None, None]
    return np.linalg.inv(information)


def viewpoints(sources: Sequence[CameraSource], floor: np.ndarray) -> np.ndarray:
    """Return (n, views, 3): where each camera is, or zeros if unknown or it cannot see a place."""
    eyes = np.zeros((len(floor), len(sources), 3))
    for view, source in enumerate(sources):
        if (position := source.camera.position) is not None:
            eyes[source.sees(floor), view] = position
    return eyes


def depth_inside(live: np.ndarray, cell: float) -> np.ndarray:
    """Return each cell's metres from where someone could leave.

    A narrow gap between two views, or an obstacle, hides people but is no way out.
    """
    reach = round(_WIDEST_GAP / 2 / cell)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
    closed = cv2.morphologyEx(np.pad(live, reach + 1).view(np.uint8), cv2.MORPH_CLOSE, disc)
    padded = np.pad(closed[reach + 1 : -reach - 1, reach + 1 : -reach - 1], 1)
    return cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1] * cell
