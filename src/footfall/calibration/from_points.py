"""Fitting a camera to point pairs."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from scipy.optimize import OptimizeResult, least_squares

from footfall.errors import FootfallError
from footfall.geometry.camera import Camera, Size
from footfall.geometry.parameters import build_camera

FEWEST_POINTS, ENOUGH_TO_JUDGE, ENOUGH_FOR_DISTORTION = 4, 6, 8
_MOST_POINTS = 500
_CLICK = 1 / 500
"""The error of a pixel that someone picked, as a share of the picture's width."""
_PRIORS = np.array([1.0, 0.02, 0.025, 0.025, 0.3, 0.05])
"""Prior deviations of log focal length, log pixel shape, centre (in widths), k1 and k2."""
_WORST_ERROR = 0.03


@dataclass(frozen=True, eq=False)
class Fit:
    """A camera fitted to points, and how well it fits."""

    parts: dict[str, Any]
    """The calibration, as its file holds it."""
    camera: Camera
    pixel_errors: np.ndarray
    floor_errors: np.ndarray
    """Metres between each point and where its pixel meets the floor."""
    notes: list[str]

    @property
    def summary(self) -> str:
        """Where the camera is, in a sentence."""
        assert self.camera.position is not None
        x, y, height = self.camera.position
        return (
            f"The camera is {height:.2f} m above ({x:.2f}, {y:.2f}), with a focal length of "
            f"{self.camera.intrinsics[0, 0]:.0f} pixels."
        )


def fit_camera(
    pixels: np.ndarray, floor: np.ndarray, size: Size, focal: float | None = None
) -> Fit:
    """Find the likeliest camera that shows the (n, 2) floor points at the pixels.

    A plane cannot fix every property of a lens, so each is drawn towards its usual value.
    """
    _check(pixels, floor, size, focal)
    pixels = np.ascontiguousarray(pixels, float)  # OpenCV takes no other.
    origin = floor.mean(0)  # A national grid's millions would drown the fit in rounding.
    points = np.column_stack([floor - origin, np.zeros(len(floor))])
    free = np.array([focal is None, *[True] * 3, *[len(floor) >= ENOUGH_FOR_DISTORTION] * 2])
    usual, click = focal or 0.9 * max(size), _CLICK * max(size)

    def lens(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        change = np.zeros(len(free))
        change[free] = values[6:] * _PRIORS[free]
        length, (x, y) = usual * np.exp(change[0]), np.add(size, -1) / 2 + change[2:4] * max(size)
        matrix = np.array([[length, 0, x], [0, length * np.exp(change[1]), y], [0, 0, 1]])
        return matrix, np.append(change[4:], (0, 0))

    def residuals(values: np.ndarray) -> np.ndarray:
        shown = cv2.projectPoints(points, values[:3], values[3:6], *lens(values))[0][:, 0]
        return np.append((shown - pixels) / click, values[6:])

    def descend(log_focal: float) -> OptimizeResult:
        start = np.zeros(6 + free.sum())
        start[6] = log_focal
        _, turn, shift = cv2.solvePnP(points, pixels, *lens(start), flags=cv2.SOLVEPNP_SQPNP)
        start[:6] = np.append(turn, shift)
        return least_squares(residuals, start, max_nfev=100)

    best = min(map(descend, [0.0] if focal else [-0.9, 0.0, 1.1]), key=lambda found: found.cost)
    (matrix, dist), rotation = lens(best.x), cv2.Rodrigues(best.x[:3])[0]
    parts = {"size": list(size), "K": matrix.tolist(), "dist": dist.tolist()}
    parts |= {"R": rotation.tolist(), "t": (best.x[3:6] - rotation[:, :2] @ origin).tolist()}
    camera = build_camera(parts, size)
    errors = np.linalg.norm(camera.project(floor)[0] - pixels, axis=1)
    apart = np.linalg.norm(camera.to_floor(pixels) - floor, axis=1)
    _refuse_the_absurd(camera, errors, apart)
    deviation = np.sqrt(np.linalg.pinv(best.jac.T @ best.jac)[6, 6]) if focal is None else 0.0
    return Fit(parts, camera, errors, apart, _notes(pixels, errors, deviation, size))


def _check(pixels: np.ndarray, floor: np.ndarray, size: Size, focal: float | None) -> None:
    if not FEWEST_POINTS <= len(floor) <= _MOST_POINTS:
        raise FootfallError(f"needs {FEWEST_POINTS} to {_MOST_POINTS} points, and has {len(floor)}")
    if focal is not None and not 0.1 * max(size) <= focal <= 50 * max(size):
        raise FootfallError(f"a focal length of {focal:g} cannot be right; give it in pixels")
    for row in np.flatnonzero(((pixels < -1) | (pixels > size)).any(1)):
        raise FootfallError(f"point {row + 1} is outside the picture of {size[0]} x {size[1]}")
    for name, places in (("in the picture", pixels), ("on the floor", floor)):
        places = np.unique(places, axis=0)
        # Four points fix a view only if every three of them make a triangle.
        for left_out in range(len(places)):
            rest = np.delete(places, left_out, 0)
            extent = np.linalg.svdvals(rest - rest.mean(0)) if len(rest) > 2 else [1, 0]
            if extent[1] < 0.01 * extent[0]:
                raise FootfallError(f"all the points, or all but one, are in a line {name}")


def _refuse_the_absurd(camera: Camera, errors: np.ndarray, apart: np.ndarray) -> None:
    if not errors.max() < _WORST_ERROR * max(camera.size) or np.isnan(apart).any():
        raise FootfallError(
            f"no camera fits these points: point {errors.argmax() + 1} is {errors.max():.0f} "
            "pixels out; is one mistyped, or are two swapped?"
        )
    assert camera.position is not None
    if not 0.25 < camera.position[2] < 120:
        raise FootfallError(
            f"these points put the camera {camera.position[2]:.4g} m above the floor; "
            "are they in metres?"
        )


def _notes(pixels: np.ndarray, errors: np.ndarray, focal_deviation: float, size: Size) -> list[str]:
    notes = []
    if len(errors) < ENOUGH_TO_JUDGE:
        notes.append(
            f"With {len(errors)} points, small errors prove nothing: a camera can fit them even "
            f"if one is wrong. Add points up to {ENOUGH_TO_JUDGE} or more, and look at the grid."
        )
    if len(errors) < ENOUGH_FOR_DISTORTION:
        notes.append(f"Lens distortion is estimated from {ENOUGH_FOR_DISTORTION} points or more.")
    if errors.max() > 4 * _CLICK * max(size):
        notes.append(f"Point {errors.argmax() + 1} fits badly; check it and its neighbours.")
    if focal_deviation > 0.25:
        notes.append("These points say little of the focal length, and so of heights; give it.")
    if cv2.contourArea(cv2.convexHull(pixels.astype(np.float32))) < 0.04 * size[0] * size[1]:
        notes.append("The points cover little of the picture; spread them over the whole area.")
    return notes
