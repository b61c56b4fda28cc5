"""The camera that is fitted, and the box in which it would show a person.

A camera is a row of parameters. Pictures are measured from their centre, in units of their
longer side. The lens is OpenCV's fisheye model with tied coefficients: a ray at angle t lands at
radius tan(a t) / a, with a^2 = 1 + 3 k1. That is a pinhole at k1 = 0, is OpenCV's k1 to first
order, and does not fold back on a wide lens.
"""

from typing import Any

import numpy as np

from footfall.core.config.fusion import FusionConfig
from footfall.geometry.camera import Camera, Size
from footfall.geometry.lens import Lens

X, Y, Z, YAW, TILT, ROLL, FOCAL, K1, STRETCH, CX, CY, GIRTH, STRIDE, SPEED, OFFSET = range(15)
"""Metres and radians. FOCAL, STRETCH (fx / fy), GIRTH (a box's width over the person's height)
and SPEED (of walkers) are logarithms. STRIDE is how far before a person a box's bottom is.
OFFSET is the seconds to add to the camera's clock."""
PARAMETERS = OFFSET + 1
_BODY = FusionConfig()
_TANGENT = np.array([1, 1.2, 51 / 35, 62 / 35])
"""tan(a t) / (a t) is 1 + the sum of these times (a^2 t^2 / 3)^n."""


def rotation(camera: np.ndarray) -> np.ndarray:
    """Return the (3, 3) rotation from the world to a camera. Yaw 0 looks along y."""
    (cy, ct, cr), (sy, st, sr) = np.cos(camera[YAW : ROLL + 1]), np.sin(camera[YAW : ROLL + 1])
    level = np.array([[cy, sy, 0], [sy * st, -cy * st, -ct], [-sy * ct, cy * ct, -st]])
    return np.array([[cr, sr, 0], [-sr, cr, 0], [0, 0, 1]]) @ level


def lens_coefficients(k1: np.ndarray | float) -> np.ndarray:
    """Return OpenCV's four fisheye coefficients, along the last axis, that are tied to `k1`."""
    return _TANGENT * (k1 + 1 / 3) ** np.arange(1, 5)


def _focal(camera: np.ndarray) -> np.ndarray:
    return np.exp(camera[FOCAL] + np.array([camera[STRETCH], 0]))


def project(camera: np.ndarray, floor: np.ndarray, height: np.ndarray | float) -> np.ndarray:
    """Return where floor points x + iy, raised to `height`, are in the picture, as u + iv."""
    x, y, z = floor.real - camera[X], floor.imag - camera[Y], height - camera[Z]
    u, v, depth = (a * x + b * y + c * z for a, b, c in rotation(camera))
    aside = np.sqrt(u * u + v * v) + 1e-12
    angle, (k1, k2, k3, k4) = np.arctan2(aside, depth), lens_coefficients(camera[K1])
    square, (fx, fy) = angle * angle, _focal(camera)
    scale = angle * (1 + square * (k1 + square * (k2 + square * (k3 + square * k4)))) / aside
    return fx * scale * u + camera[CX] + 1j * (fy * scale * v + camera[CY])


def rays(camera: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the (..., 3) unit rays, in the world, through points u + iv of the picture."""
    fx, fy = _focal(camera)
    u, v = (points.real - camera[CX]) / fx, (points.imag - camera[CY]) / fy
    radius, a = np.hypot(u, v) + 1e-12, np.sqrt(1 + 3 * camera[K1] + 1e-12j)
    angle = (np.arctan(a * radius) / a).real
    sine = np.sin(angle) / radius
    return np.stack([u * sine, v * sine, np.cos(angle)], -1) @ rotation(camera)


def to_floor(camera: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the floor x + iy at points of the picture; very far away above the horizon."""
    ray = rays(camera, points)
    reach = camera[Z] / np.maximum(-ray[..., 2], 1e-3)
    return foot_of(camera) + reach * (ray[..., 0] + 1j * ray[..., 1])


def foot_of(camera: np.ndarray) -> complex:
    """Return the floor point below a camera."""
    return camera[X] + 1j * camera[Y]


def predict(camera: np.ndarray, floor: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Return the (n, 4) middle, top, width and bottom of the boxes of people at `floor`.

    The body is the one that fusion assumes, so that fusion finds no bias in the calibration.
    """
    away = floor - foot_of(camera)
    away = away / (np.abs(away) + 1e-9)
    beyond = _BODY.head_radius * np.tanh(4 * (camera[Z] - height)) * away
    aside = 0.5j * np.exp(camera[GIRTH]) * height * away
    places = floor + np.array([beyond, -camera[STRIDE] * away, aside, -aside])
    head, feet, left, right = project(camera, places, height * np.array([[1], [0], [0.5], [0.5]]))
    width = np.hypot((right - left).real, (head - feet).real)
    return np.column_stack([(left + right + head + feet).real / 4, head.imag, width, feet.imag])


def moved(camera: np.ndarray, turn: complex, shift: complex) -> np.ndarray:
    """Return the camera in a world whose floor points z have become turn * z + shift."""
    camera, place = camera.copy(), turn * foot_of(camera) + shift
    camera[[X, Y, Z]] = place.real, place.imag, camera[Z] * abs(turn)
    camera[YAW] += np.angle(turn)
    camera[SPEED] += np.log(abs(turn))
    return camera


def as_camera(camera: np.ndarray, size: Size) -> Camera:
    """Return the camera for pictures of `size`."""
    (fx, fy), turn = _focal(camera) * max(size), rotation(camera)
    cx, cy = camera[[CX, CY]] * max(size) + np.add(size, -1) / 2
    return Camera(
        np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
        np.column_stack([turn, -turn @ camera[[X, Y, Z]]]),
        size,
        Lens("fisheye", tuple(lens_coefficients(camera[K1]).tolist())),
    )


def as_parts(camera: Camera) -> dict[str, Any]:
    """Return a camera as a calibration file holds it."""
    return {
        "size": list(camera.size),
        "K": camera.intrinsics.tolist(),
        "model": camera.lens.model,
        "dist": list(camera.lens.dist),
        "R": camera.pose[:, :3].tolist(),
        "t": camera.pose[:, 3].tolist(),
    }
