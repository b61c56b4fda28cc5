"""The pyramid around all that a camera sees, which rules out most of a large floor cheaply."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from footfall.geometry.camera import Camera

_TALLEST, _RADIUS = 2.2, 0.5
"""Metres of a cylinder that holds any person."""
_PIXELS_A_SIDE, _SLACK = 17, 0.02
"""The lattice of pixels whose rays are taken, and how far those between them may stray."""


@dataclass(frozen=True, eq=False)
class Frustum:
    """The floor on which some of a person is within the pyramid, as half-planes."""

    sides: np.ndarray
    """(n, 3): each row times (x, y, 1) is 0 or more on that floor."""

    @classmethod
    def of(cls, camera: Camera) -> Self:
        """Return that of a camera. A lens that sees to its side, as a fisheye does, has none."""
        pixels = (np.linspace(-0.5, side - 0.5, _PIXELS_A_SIDE) for side in camera.size)
        rays = camera.unproject(np.stack(np.meshgrid(*pixels), -1).reshape(-1, 2))
        if not (rays[:, 2] > 0.1).all():
            return cls(np.empty((0, 3)))
        slopes = rays[:, :2] / rays[:, 2:]
        slack = _SLACK * np.ptp(slopes, axis=0)
        low, high = slopes.min(0) - slack, slopes.max(0) + slack
        inwards = np.vstack([np.c_[np.eye(2), -low], np.c_[-np.eye(2), high]])
        x, y, up, offset = (inwards @ camera.pose).T
        body = _TALLEST * np.maximum(up, 0) + _RADIUS * np.hypot(x, y)
        return cls(np.column_stack([x, y, offset + body]))

    def reaches(self, floor: np.ndarray) -> np.ndarray:
        """Say whether any of a person at each (..., 2) floor point may be in view."""
        within = np.ones(floor.shape[:-1], bool)
        for x, y, offset in self.sides:
            within &= floor[..., 0] * x + floor[..., 1] * y >= -offset
        return within
