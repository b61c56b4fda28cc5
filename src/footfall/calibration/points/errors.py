"""How far out a fitted camera may be, in metres on the floor."""

from typing import NamedTuple

import numpy as np
import shapely

from footfall.calibration.points.posterior import Posterior
from footfall.calibration.points.trials import PARAMETERS, slopes
from footfall.core.body import HEIGHT
from footfall.geometry.camera import Camera
from footfall.scene.coverage import points_within, sees_well

_DRAWS, _PLACES = 800, 120
_AROUND, _LEAST_REACH = 1.25, 2.0
"""With no area, the floor counts out to this factor on the points' reach, or this many metres."""
_FARTHEST = 99.0


class Errors(NamedTuple):
    """Of the places at which a camera puts people, across the floor that it is judged on."""

    typical: float
    """The likely root mean square, in metres."""
    worst: float
    """The metres that no place is out by, at the stated confidence."""
    where: np.ndarray
    """The place that is least sure."""
    heights: float
    """The share by which people's heights may be out, at the same confidence."""


def judged_floor(camera: Camera, floor: np.ndarray, area: shapely.Geometry | None) -> np.ndarray:
    """Return (n, 2) places that the camera sees well: in the area, or else around its points."""
    reach = np.linalg.norm(floor - floor.mean(0), axis=1).max()
    around = shapely.Point(floor.mean(0)).buffer(max(_AROUND * reach, _LEAST_REACH))
    for shape in (around,) if area is None else (area, around):
        places = points_within(shape, 3000)
        if len(places := places[sees_well(camera, places)]) > 3:
            # Errors are largest at the rim.
            rim = shapely.get_coordinates(shapely.multipoints(places).convex_hull)
            return np.vstack([places[:: len(places) // _PLACES + 1], rim])
    return floor


def floor_errors(
    posterior: Posterior, camera: Camera, places: np.ndarray, origin: np.ndarray, confidence: float
) -> Errors:
    """Draw cameras that may be the true one, and see where `camera` puts what they would show."""
    weights, rng = posterior.weights, np.random.default_rng(0)
    drawn = np.searchsorted(weights.cumsum(), (np.arange(_DRAWS) + 0.5) / _DRAWS)
    trial, level = np.unravel_index(drawn.clip(max=weights.size - 1), weights.shape)
    spreads, axes = np.linalg.eigh(posterior.covariance)
    noise = rng.normal(size=(_DRAWS, PARAMETERS)) * spreads[trial, level].clip(0) ** 0.5
    change = posterior.mean[trial, level] + np.matvec(axes[trial, level], noise)

    some, which = np.unique(trial, return_inverse=True)
    nudged, shown = posterior.trials.take(some).nudged(), []
    for height, judged in ((0.0, places), (HEIGHT, places[::8])):
        # To first order, as the cameras that fit lie along a curve which a Gaussian would leave.
        points, jacobian = slopes(nudged.project(judged - origin, height))
        moved = np.empty((_DRAWS, len(judged), 2))
        for number in range(len(some)):
            moved[which == number] = np.inner(change[which == number], jacobian[number])
        shown.append((points[which] + moved) * max(camera.size) + np.add(camera.size, -1) / 2)
    feet, heads = shown
    apart = np.fmin(np.linalg.norm(camera.to_floor(feet) - places, axis=-1), _FARTHEST)
    tall = np.linalg.norm(camera.project(places[::8], HEIGHT)[0] - feet[:, ::8], axis=-1)
    ratio = np.median(np.linalg.norm(heads - feet[:, ::8], axis=-1) / tall, axis=1)
    return Errors(
        float(np.median(np.sqrt((apart**2).mean(1)))),
        float(np.quantile(apart.max(1), confidence)),
        places[np.quantile(apart, confidence, axis=0).argmax()],
        float(np.quantile(np.abs(np.log(ratio)), confidence)),
    )
