"""Cameras whose calibration is given. They stay fixed, and their floor is the result's."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from footfall.calibration.people.model import FOCAL, PARAMETERS, moved, project, to_floor
from footfall.calibration.people.single import SingleFit, on_the_floor
from footfall.fusion.measurement_model import FEET, SIDE
from footfall.geometry.camera import Camera


class World(NamedTuple):
    """How the given cameras' floor lies on the one that is worked on."""

    origin: np.ndarray = np.zeros(2)
    """It is taken off, as a national grid's millions would drown a fit in rounding."""
    mirror: float = 1.0
    """The factor on y, which is -1 in a left-handed world."""

    @classmethod
    def of(cls, camera: Camera) -> World:
        """Return the world of a given camera."""
        middle = camera.to_floor(np.multiply(camera.size, (0.5, 0.9)))
        return cls(np.nan_to_num(middle).round(), 1.0 if camera.is_right_handed else -1.0)

    def inward(self, floor: np.ndarray) -> np.ndarray:
        """Return the working x + iy of (..., 2) points of the given floor."""
        return (floor - self.origin) @ (1, 1j * self.mirror)

    def outward(self, places: np.ndarray) -> np.ndarray:
        """Undo `inward`."""
        return np.stack([places.real, self.mirror * places.imag], -1) + self.origin

    def camera(self, camera: Camera) -> Camera:
        """Return a camera of the working floor as one of the given floor."""
        pose = camera.pose * (1, self.mirror, 1, 1)
        pose[:, 3] -= pose[:, :2] @ self.origin
        return replace(camera, pose=pose)


def imitate(fit: SingleFit, given: Camera, world: World, height: float) -> SingleFit:
    """Return a fixed fit whose camera shows the floor where people walk as `given` does."""
    size, box = np.array(given.size), fit.samples.box[:: len(fit.samples.step) // 200 + 1]
    floor = given.to_floor(box[:, [SIDE, FEET]] * size.max() + (size - 1) / 2)
    floor = floor[np.isfinite(floor).all(1)]
    heights = np.array([[0], [height]])[: 1 + (given.position is not None)]
    pixels, shown = given.project(floor, heights)
    wanted, places = (pixels - (size - 1) / 2) / size.max() @ (1, 1j), world.inward(floor)
    own = to_floor(fit.camera, wanted[0])
    turn = np.exp(1j * np.angle(np.vdot(own - own.mean(), places - places.mean())))
    start = moved(fit.camera, turn, places.mean() - turn * own.mean())

    def residuals(change: np.ndarray) -> np.ndarray:
        error = (project(start + change, places, heights) - wanted)[shown] * 300
        return np.concatenate([error.real, error.imag, change[FOCAL:] * 5])

    camera = start + least_squares(residuals, np.zeros(PARAMETERS), max_nfev=100).x
    return replace(fit, camera=camera, places=on_the_floor(camera, fit.samples, height), fixed=True)
