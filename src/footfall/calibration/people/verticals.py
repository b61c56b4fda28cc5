"""Upright edges in a picture with no people: door frames, shelves, poles.

People give the horizon. How fast verticals converge then gives the focal length, of which the
people say little.
"""

import cv2
import numpy as np

from footfall.calibration.people.model import FOCAL, ROLL, TILT, rays

NO_EDGES = np.empty((2, 0), complex)
_SHORTEST, _BORDER = 0.03, 0.01
"""As shares of the picture's longer side."""
_DEVIATION, _CANDIDATE = np.radians(0.7), np.radians(20)
_LEAST_EDGES, _LEAST_SHARE = 6, 0.25
"""Of the edges that could be upright, those that must agree. By chance, a tenth do."""


def straight_edges(picture: np.ndarray) -> np.ndarray:
    """Return the (2, n) ends, as u + iv, of an RGB picture's line segments."""
    size = np.array(picture.shape[1::-1])
    found = cv2.createLineSegmentDetector().detect(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))[0]
    if found is None:
        return NO_EDGES
    ends = (found.reshape(-1, 2, 2) - (size - 1) / 2) / size.max()
    inside = (np.abs(ends.mean(1)) < size / size.max() / 2 - _BORDER).all(1)
    ends = (ends @ (1, 1j)).T
    return ends[:, inside & (np.abs(ends[1] - ends[0]) > _SHORTEST)]


def _lean(camera: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the sine of the angle, in the picture, between each edge and a vertical there."""
    first, second = rays(camera, edges)
    normal, middle = np.cross(first, second), (first + second) / 2
    return normal[:, 2] / (np.linalg.norm(normal, axis=1) * np.hypot(*middle[:, :2].T) + 1e-9)


def lean_errors(camera: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return how far each edge is from upright, in deviations. A short one's are larger."""
    return _lean(camera, edges) / _DEVIATION / np.hypot(1, _SHORTEST / np.abs(edges[1] - edges[0]))


def find_verticals(camera: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the camera of the same horizon under which most edges are upright, and those edges.

    If no more agree than could by chance, the camera is unchanged and there are none.
    """
    edges = edges[:, np.abs(_lean(camera, edges)) < np.sin(_CANDIDATE)]
    if edges.shape[1] < _LEAST_EDGES:
        return camera, NO_EDGES
    weight, best, chosen = np.abs(edges[1] - edges[0]) ** 0.5, -1.0, camera
    for change in np.linspace(-0.9, 0.9, 37):
        for roll in np.radians(np.arange(-2.5, 3, 0.5)):
            trial = camera.copy()
            trial[[FOCAL, ROLL]] += change, roll
            trial[TILT] = np.arctan2(np.sin(camera[TILT]), np.cos(camera[TILT]) * np.exp(change))
            share = np.average(np.exp(-(lean_errors(trial, edges) ** 2) / 2), weights=weight)
            if (share := share * (1 - 0.1 * change**2)) > best:
                best, chosen = share, trial
    upright = upright_edges(chosen, edges)
    if best < _LEAST_SHARE or upright.shape[1] < _LEAST_EDGES:
        return camera, NO_EDGES
    return chosen, upright


def upright_edges(camera: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the edges that are upright under a camera."""
    return edges[:, np.abs(lean_errors(camera, edges)) < 2.5]
