"""Many trial cameras at once, as arrays whose leading axes run over the trials.

Pictures are measured from their centre, in units of their longer side. The floor's origin is in
the middle of the points.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.calibration.people.model import lens_coefficients
from footfall.calibration.points.lenses import CX, CY, FOCAL, K1, K2, STRETCH
from footfall.core.config.fusion import FusionConfig
from footfall.geometry.camera import Camera, Size
from footfall.geometry.lens import Lens

PARAMETERS = 13
"""A turn, a move in units of the distance to the floor's origin, and the lens's seven."""
_NUDGE = 1e-6
_BODY = FusionConfig()


class Trials(NamedTuple):
    """R and t take the floor to the camera, which is below it if the floor is left-handed."""

    rotation: np.ndarray
    shift: np.ndarray
    lens: np.ndarray

    @classmethod
    def posed(
        cls, lens: np.ndarray, points: np.ndarray, floor: np.ndarray, used: np.ndarray
    ) -> Trials:
        """Return rough poses under which the lenses show the `used` floor points at `points`.

        Each is the nearest to the homography from the floor to the rays.
        """
        rays = cls(np.eye(3), np.zeros(3), lens).rays(points)
        # A point that is left out still settles what three others cannot.
        across = (np.eye(3) - rays[..., None] * rays[..., None, :]) * (used + 1e-6)[..., None, None]
        places = np.insert(floor, 2, 1, -1)
        normal = np.einsum("tnab,tnc,tnd->tacbd", across, places, places).reshape(-1, 9, 9)
        homography = np.linalg.eigh(normal).eigenvectors[..., 0].reshape(-1, 3, 3)
        homography *= np.sign(np.vecdot(places @ homography.mT, rays).sum(1))[:, None, None]
        left, _, right = np.linalg.svd(homography[..., :2], full_matrices=False)
        axes = left @ right
        rotation = np.dstack([axes, np.cross(axes[..., 0], axes[..., 1])])
        pull = np.matvec(across, floor @ axes.mT).sum(1)
        return cls(rotation, -np.matvec(np.linalg.pinv(across.sum(1)), pull), lens)

    def take(self, rows: np.ndarray | int) -> Trials:
        """Return some of the trials."""
        return Trials(*(column[rows] for column in self))

    def changed(self, change: np.ndarray) -> Trials:
        """Return the cameras after a change of (..., PARAMETERS)."""
        turn = Rotation.from_rotvec(change[..., :3].reshape(-1, 3)).as_matrix()
        reach = np.linalg.norm(self.shift, axis=-1, keepdims=True)
        return Trials(
            turn.reshape(*change.shape[:-1], 3, 3) @ self.rotation,
            self.shift + reach * change[..., 3:6],
            self.lens + change[..., 6:],
        )

    def nudged(self) -> Trials:
        """Return the cameras, and then each parameter nudged, along a new first axis."""
        return self.changed(_NUDGE * np.eye(PARAMETERS + 1, PARAMETERS, -1)[:, None])

    @property
    def position(self) -> np.ndarray:
        """(..., 3): where each camera is."""
        return -np.vecmat(self.shift, self.rotation)

    def project(self, floor: np.ndarray, height: float = 0.0) -> np.ndarray:
        """Return where (..., n, 2) floor points, raised to `height`, are in the picture."""
        rise = height * np.sign(self.position[..., 2:]) * self.rotation[..., 2]
        return self._shown(floor @ self.rotation[..., :2].mT + (self.shift + rise)[..., None, :])

    def upwards(self, points: np.ndarray) -> np.ndarray:
        """Return how one trial's (n, 2) points would move if what is seen there rose a little."""
        rays, rise = self.rays(points), 1e-3 * np.sign(self.position[2]) * self.rotation[:, 2]
        return self._shown(rays + rise) - self._shown(rays)

    def _shown(self, rays: np.ndarray) -> np.ndarray:
        aside = np.hypot(rays[..., 0], rays[..., 1]) + 1e-12
        scale = self._radius(np.arctan2(aside, rays[..., 2])) / aside
        return rays[..., :2] * scale[..., None] * self._focal + self.lens[..., None, [CX, CY]]

    def rays(self, points: np.ndarray) -> np.ndarray:
        """Return the unit rays, in the camera's frame, through (..., n, 2) points."""
        plane = (points - self.lens[..., None, [CX, CY]]) / self._focal
        radius = np.hypot(plane[..., 0], plane[..., 1]) + 1e-12
        # The inverse of tan(a t) / a to second order, and then Newton's method.
        bend = np.maximum(1 + 3 * self.lens[..., [K1]], 1e-6) ** 0.5
        angle = np.arctan(bend * radius) / bend
        slope = 1 + (bend * radius) ** 2
        for _ in range(2):
            angle = (angle - (self._radius(angle) - radius) / slope).clip(0, 2)
        sideways = plane * (np.sin(angle) / radius)[..., None]
        return np.concatenate([sideways, np.cos(angle)[..., None]], -1)

    def statures(self, heads: np.ndarray, feet: np.ndarray) -> np.ndarray:
        """Return the heights in metres of people whose boxes end at these (n, 2) points."""
        above = self.position[..., 2:]
        head, foot = (self.rays(points) @ self.rotation for points in (heads, feet))
        # Metres down for each metre away.
        head, foot = (
            -np.sign(above) * ray[..., 2] / np.hypot(ray[..., 0], ray[..., 1])
            for ray in (head, foot)
        )
        away = np.abs(above) / np.maximum(foot, 1e-3) + _BODY.stride_radius
        return np.abs(above) - head * (away + _BODY.head_radius) + _BODY.stoop

    def camera(self, size: Size, origin: np.ndarray) -> Camera:
        """Return one trial as a camera for pictures of `size`, on a floor with `origin` added."""
        (fx, fy), side = self._focal[0] * max(size), max(size)
        cx, cy = self.lens[[CX, CY]] * side + np.add(size, -1) / 2
        pose = np.column_stack([self.rotation, self.shift - self.rotation[:, :2] @ origin])
        pose[:, 2] *= np.sign(self.position[2])
        lens = Lens("fisheye", tuple(self._coefficients.tolist()))
        return Camera(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), pose, size, lens)

    @property
    def _focal(self) -> np.ndarray:
        return np.exp(self.lens[..., [FOCAL]] + self.lens[..., [STRETCH]] * (1, 0))[..., None, :]

    @property
    def _coefficients(self) -> np.ndarray:
        return lens_coefficients(self.lens[..., [K1]]) + self.lens[..., [K2]] * (0, 1, 0, 0)

    def _radius(self, angle: np.ndarray) -> np.ndarray:
        (k1, k2, k3, k4), square = np.moveaxis(self._coefficients, -1, 0)[..., None], angle**2
        return angle * (1 + square * (k1 + square * (k2 + square * (k3 + square * k4))))


def slopes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split what `nudged` cameras gave into the values, and their derivatives on a last axis."""
    return values[0], np.moveaxis(values[1:] - values[0], 0, -1) / _NUDGE
