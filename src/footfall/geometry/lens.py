"""Lens models: from rays in the camera's frame to the distorted image plane at unit distance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.polynomial.polynomial import polydiv, polyroots, polyval

Model = Literal["pinhole", "fisheye", "tsai"]
COEFFICIENTS: dict[str, int] = {"pinhole": 12, "fisheye": 4, "tsai": 1}
_TANGENTIAL = [2, 3, 8, 9, 10, 11]
_CANCELLING = 0.003


@dataclass(frozen=True)
class Lens:
    """`dist` is in OpenCV's order; for Tsai it is kappa times the squared focal length."""

    model: Model = "pinhole"
    dist: tuple[float, ...] = ()

    def distort(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (..., 2) image-plane points for (..., 3) rays, and where the model holds."""
        sideways = np.hypot(rays[..., 0], rays[..., 1])
        angle = np.arctan2(sideways, rays[..., 2])
        valid = angle < self._widest_angle
        radius = self._radius(np.minimum(angle, self._widest_angle))
        points = rays[..., :2] * (radius / np.maximum(sideways, 1e-12))[..., None]
        if self._is_tangential:
            p1, p2, s1, s2, s3, s4 = self.coefficients[_TANGENTIAL]
            depth = np.where(valid, rays[..., 2], np.inf)
            x, y = rays[..., 0] / depth, rays[..., 1] / depth
            squared = x * x + y * y
            points[..., 0] += 2 * p1 * x * y + p2 * (squared + 2 * x * x)
            points[..., 1] += 2 * p2 * x * y + p1 * (squared + 2 * y * y)
            points += squared[..., None] * ((s1, s3) + squared[..., None] * (s2, s4))
        return points, valid

    def undistort(self, points: np.ndarray) -> np.ndarray:
        """Return unit rays for (..., 2) image-plane points; NaN where the model does not reach."""
        (angles, radii), aim = self._table, points
        # Only the radial part can be looked up. The rest is small, and is taken out by iterating.
        for _ in range(8 if self._is_tangential else 1):
            radius = np.hypot(aim[..., :1], aim[..., 1:])
            angle = np.interp(radius, radii, angles, right=np.nan)
            sideways = aim * np.sin(angle) / np.maximum(radius, 1e-12)
            rays = np.concatenate([sideways, np.cos(angle)], -1)
            if self._is_tangential:
                aim = aim + points - self.distort(rays)[0]
        return rays

    def profile(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return even angles off the axis, the radius of each, and p1, p2 and s1 to s4."""
        angles = np.linspace(0, self._widest_angle * (1 - 1e-9), count)
        return angles, self._radius(angles), self.coefficients[_TANGENTIAL] * self._is_tangential

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray]:
        return self.profile(8192)[:2]

    @cached_property
    def _is_tangential(self) -> bool:
        return self.model == "pinhole" and bool(self.coefficients[_TANGENTIAL].any())

    @cached_property
    def coefficients(self) -> np.ndarray:
        """`dist`, padded with zeros to OpenCV's twelve."""
        return np.pad(np.array(self.dist, float), (0, COEFFICIENTS["pinhole"] - len(self.dist)))

    def _radius(self, angle: np.ndarray) -> np.ndarray:
        k = self.coefficients
        if self.model == "fisheye":
            return angle * polyval(angle**2, [1, *k[:4]])
        ideal = np.tan(angle)
        if self.model == "pinhole":
            return ideal * self._rational(ideal**2)
        if k[0] == 0:
            return ideal
        # Tsai gives ideal = r (1 + kappa r^2); this is the root of that cubic nearest the axis.
        scale = np.sqrt(3 * abs(k[0]))
        if k[0] > 0:
            return 2 / scale * np.sinh(np.arcsinh(1.5 * scale * ideal) / 3)
        return 2 / scale * np.sin(np.arcsin(np.minimum(1.5 * scale * ideal, 1)) / 3)

    def _rational(self, squared: np.ndarray) -> np.ndarray:
        """OpenCV's ratio of polynomials, bridged where a zero all but cancels a pole."""
        above, below, pairs = self._factors
        ratio = polyval(squared, above) / polyval(squared, below)
        for zero, pole in pairs:
            # This is (squared - zero) / (squared - pole), but within a reach that keeps it gentle.
            apart, reach = squared - pole, 10 * abs((pole - zero) * pole) + 1e-12
            ratio = ratio * (1 + (pole - zero) * apart.conj() / np.maximum(abs(apart) ** 2, reach))
        return ratio.real

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray, list[tuple[complex, complex]]]:
        """The two polynomials, less such pairs of roots, which fits often leave in the picture."""
        above, below = (
            np.append(1, self.coefficients[[0, 1, 4]]),
            np.append(1, self.coefficients[5:8]),
        )
        zeros, pairs = list(polyroots(above)), []
        for pole in polyroots(below):
            near = [z for z in zeros if pole.real > 0 and abs(z - pole) < _CANCELLING * abs(pole)]
            if near:
                zeros.remove(near[0])
                pairs.append((near[0], pole))
                above, below = polydiv(above, [-near[0], 1])[0], polydiv(below, [-pole, 1])[0]
        return above, below, pairs

    @cached_property
    def _widest_angle(self) -> float:
        """Past this angle the polynomial turns back, and would fold far points into the image."""
        angles = np.radians(np.arange(0, 120 if self.model == "fisheye" else 85, 0.05))
        turned = np.flatnonzero(np.diff(self._radius(angles)) <= 0)
        return float(angles[turned[0] if len(turned) else -1])
