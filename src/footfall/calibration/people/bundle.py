"""Robust bundle adjustment of cameras, clocks, people's heights and their places on the floor.

Levenberg-Marquardt with iteratively reweighted Student-t residuals. The places, and then the
heights, are eliminated by Schur complements, so a step takes time in proportion to the boxes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from footfall.calibration.people.model import (
    OFFSET,
    PARAMETERS,
    SPEED,
    X,
    Y,
    Z,
    foot_of,
    predict,
    rays,
)
from footfall.calibration.people.prior import Prior, student
from footfall.calibration.people.tracks import Samples
from footfall.fusion.measurement_model import FEET, HEAD, SIDE

NOISE = np.array([0.03, 0.02, 0.25, 0.03])
"""Of a box's middle, top, width and bottom, as shares of its height. A width counts for little,
as it goes with the way that people face, which is much the same along a path."""
_LEAST_NOISE = 1e-3
_FREEDOM, _HIDDEN_FEET = 4.0, 1.0
"""Degrees of freedom of a residual, and of that of a bottom which is too high."""
_HEIGHT_DEVIATION = 0.045
_NUDGE = 1e-6


class Observed(NamedTuple):
    """One camera's part of a problem."""

    samples: Samples
    point: np.ndarray
    """Each sample's index in `Bundle.places`."""
    weight: float
    """What a sample counts for, as the errors along a track are far from independent."""
    prior: Prior
    free: np.ndarray
    """Which of the camera's parameters may change."""
    offset: float = 0.0
    """The offset at which the samples were read."""


@dataclass(frozen=True, eq=False)
class Bundle:
    """The unknowns."""

    cameras: np.ndarray
    """(cameras, PARAMETERS)."""
    places: np.ndarray
    """x + iy of a person at a step."""
    person: np.ndarray
    """Each place's index in `heights`."""
    heights: np.ndarray
    mean_height: float


def rough_places(camera: np.ndarray, samples: Samples, height: float) -> np.ndarray:
    """Place people by their size in the picture, which needs no horizon."""
    top = np.where(
        np.isnan(samples.box[:, HEAD]), samples.box[:, FEET] - samples.scale, samples.box[:, HEAD]
    )
    head, feet = rays(camera, samples.box[:, SIDE] + 1j * np.array([top, top + samples.scale]))
    middle = (head + feet) @ (1, 1j, 0) / 2
    reach = height * np.abs(middle) / np.linalg.norm(head - feet, axis=1)
    return foot_of(camera) + middle * reach


def residuals(
    camera: np.ndarray, view: Observed, places: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    """Return (n, 4) predicted less measured, in deviations; 0 for a side that is cut off."""
    samples = view.samples
    measured = samples.box - (camera[OFFSET] - view.offset) * samples.velocity
    error = (predict(camera, places, heights) - measured) / (
        samples.scale[:, None] * NOISE + _LEAST_NOISE
    )
    return np.where(np.isnan(error), 0, error)


def _freedom(error: np.ndarray) -> np.ndarray:
    freedom = np.full(error.shape, _FREEDOM)
    freedom[error[:, FEET] > 0, FEET] = _HIDDEN_FEET
    return freedom


def _height_errors(bundle: Bundle) -> np.ndarray:
    return (bundle.heights / bundle.mean_height - 1) / _HEIGHT_DEVIATION


def _own(bundle: Bundle, view: Observed) -> tuple[np.ndarray, np.ndarray]:
    return bundle.places[view.point], bundle.heights[bundle.person[view.point]]


def cost(bundle: Bundle, views: list[Observed]) -> float:
    """Return the negative log posterior."""
    total = np.sum(student(_height_errors(bundle), _FREEDOM) ** 2)
    for camera, view in zip(bundle.cameras, views, strict=True):
        error = residuals(camera, view, *_own(bundle, view))
        total += view.weight * np.sum(student(error, _freedom(error)) ** 2)
        total += np.sum(view.prior(camera) ** 2)
    return float(total) / 2


class _Linear(NamedTuple):
    """The weighted residuals of all boxes, and their derivatives."""

    point: np.ndarray
    error: np.ndarray
    by_place: np.ndarray
    """(n, 4), as d/dx + i d/dy."""
    by_rest: np.ndarray
    """(n, 4, PARAMETERS + 1): by the camera's parameters and by the height, if asked for."""


def _linearise(bundle: Bundle, views: list[Observed], fully: bool) -> _Linear:
    parts = []
    for camera, view in zip(bundle.cameras, views, strict=True):
        places, heights = _own(bundle, view)
        error = residuals(camera, view, places, heights)
        by_x, by_y = (
            residuals(camera, view, places + d, heights) - error for d in (_NUDGE, 1j * _NUDGE)
        )
        rest = np.zeros((*error.shape, (PARAMETERS + 1) * fully))
        if fully:
            rest[..., X], rest[..., Y] = -by_x, -by_y
            rest[..., -1] = residuals(camera, view, places, heights + _NUDGE) - error
            for number in np.setdiff1d(np.flatnonzero(view.free), (X, Y, SPEED)):
                nudged = camera + _NUDGE * np.eye(PARAMETERS)[number]
                rest[..., number] = residuals(nudged, view, places, heights) - error
        root = np.sqrt(view.weight / (1 + error**2 / _freedom(error)))
        slope = root / _NUDGE
        parts.append(
            (view.point, error * root, (by_x + 1j * by_y) * slope, rest * slope[..., None])
        )
    return _Linear(*map(np.concatenate, zip(*parts, strict=True)))


def _whitening(linear: _Linear, count: int) -> np.ndarray:
    """Return (2, count) directions on the floor in which each place's information is I."""
    x, y = linear.by_place.real, linear.by_place.imag
    xx, xy, yy = (np.bincount(linear.point, v.sum(1), count) for v in (x * x, x * y, y * y))
    xx, yy = xx + 1e-4, yy + 1e-4
    return np.array([xx**-0.5, (1j - xy / xx) / np.sqrt(np.maximum(yy - xy**2 / xx, 1e-6))])


def _along(linear: _Linear, directions: np.ndarray) -> np.ndarray:
    return (linear.by_place * directions[:, linear.point, None].conj()).real


def locate(bundle: Bundle, views: list[Observed], steps: int = 1) -> Bundle:
    """Take Gauss-Newton steps in the places alone."""
    count = len(bundle.places)
    reach = np.full(count, np.inf)
    for camera, view in zip(bundle.cameras, views, strict=True):
        away = np.hypot(np.abs(bundle.places[view.point] - foot_of(camera)), camera[Z])
        np.minimum.at(reach, view.point, 0.25 * away)
    for _ in range(steps):
        linear = _linearise(bundle, views, fully=False)
        directions = _whitening(linear, count)
        slopes = (_along(linear, directions) * linear.error).sum(2)
        move = -np.sum(directions * [np.bincount(linear.point, s, count) for s in slopes], 0)
        move *= np.minimum(reach / (np.abs(move) + 1e-12), 1)
        bundle = replace(bundle, places=bundle.places + move)
    return bundle


class _Normal:
    """The normal equations, reduced to the cameras' free parameters."""

    def __init__(self, bundle: Bundle, views: list[Observed]) -> None:
        linear, count, size = (
            _linearise(bundle, views, True),
            len(bundle.places),
            bundle.cameras.size,
        )
        camera = np.repeat(np.arange(len(views)), [len(view.point) for view in views])
        own = camera[:, None] * PARAMETERS + np.arange(PARAMETERS)
        columns = np.column_stack([own, size + bundle.person[linear.point]])
        self.directions = _whitening(linear, count)
        along = _along(linear, self.directions)
        shape = (len(camera), size + len(bundle.heights))

        def rows(values: np.ndarray) -> sparse.csr_array:
            starts = np.arange(len(camera) + 1) * (PARAMETERS + 1)
            return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape)

        gather = sparse.csr_array(
            (np.ones(len(camera)), (linear.point, np.arange(len(camera)))), (count, len(camera))
        )
        self.coupling = sparse.vstack(
            [gather @ rows(np.einsum("nk,nkp->np", a, linear.by_rest)) for a in along]
        )
        self.place_slope = np.concatenate([gather @ (a * linear.error).sum(1) for a in along])
        jacobian = sparse.vstack([rows(linear.by_rest[:, kind]) for kind in range(4)])
        normal = (jacobian.T @ jacobian - self.coupling.T @ self.coupling).tocsr()
        slope = jacobian.T @ linear.error.T.ravel() - self.coupling.T @ self.place_slope

        # A place has one person, so the heights' block is diagonal.
        error, unit = _height_errors(bundle), _HEIGHT_DEVIATION * bundle.mean_height
        weight = 1 / (1 + error**2 / _FREEDOM)
        self.diagonal = normal.diagonal()[size:] + weight / unit**2
        self.height_slope = slope[size:] + weight * error / unit
        self.crossed = normal[:size, size:]
        scaled = self.crossed / self.diagonal
        matrix = (normal[:size, :size] - scaled @ self.crossed.T).toarray()
        slope = slope[:size] - scaled @ self.height_slope
        for number, (parameters, view) in enumerate(zip(bundle.cameras, views, strict=True)):
            here, block = (
                view.prior(parameters),
                slice(number * PARAMETERS, (number + 1) * PARAMETERS),
            )
            change = np.array(
                [view.prior(p) - here for p in parameters + _NUDGE * np.eye(PARAMETERS)]
            )
            matrix[block, block] += change @ change.T / _NUDGE**2
            slope[block] += change @ here / _NUDGE
        self.free = np.concatenate([view.free for view in views])
        self.matrix, self.slope = matrix[np.ix_(self.free, self.free)], slope[self.free]

    def step(self, bundle: Bundle, damping: float) -> Bundle:
        cameras = np.zeros(bundle.cameras.size)
        damped = self.matrix + damping * np.eye(len(self.matrix))
        cameras[self.free] = -np.linalg.solve(damped, self.slope)
        heights = -(self.height_slope + self.crossed.T @ cameras) / self.diagonal
        along = -self.place_slope - self.coupling @ np.append(cameras, heights)
        move = (self.directions * along.reshape(2, -1)).sum(0)
        return replace(
            bundle,
            cameras=bundle.cameras + cameras.reshape(bundle.cameras.shape),
            heights=(bundle.heights + heights).clip(0.5, 2.6),
            places=bundle.places + move,
        )


def adjust(bundle: Bundle, views: list[Observed], steps: int) -> Bundle:
    """Lower the cost by up to `steps` steps in all the unknowns."""
    bundle, damping = locate(bundle, views, 3), 3.0
    best = cost(bundle, views)
    for _ in range(steps):
        normal, gain = _Normal(bundle, views), 0.0
        while not gain > 0 and damping < 1e6:
            with np.errstate(all="ignore"):
                trial = locate(normal.step(bundle, damping), views)
                sane = np.isfinite(trial.places).all() and (trial.cameras[:, Z] > 0.1).all()
                gain = best - cost(trial, views) if sane else 0.0
            damping *= 0.2 if gain > 0 else 10
        if gain > 0:
            bundle, best = trial, best - gain
        if not gain > 0.02 * len(views):
            break
    return bundle


def covariance(bundle: Bundle, views: list[Observed]) -> np.ndarray:
    """Return the Laplace approximation's covariance of all the cameras' parameters, in a row."""
    normal = _Normal(bundle, views)
    found = np.zeros((bundle.cameras.size,) * 2)
    found[np.ix_(normal.free, normal.free)] = np.linalg.inv(
        normal.matrix + 1e-4 * np.eye(len(normal.matrix))
    )
    return found
