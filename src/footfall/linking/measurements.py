"""Detections packed for the Kalman filter, which runs on each channel apart.

Points have the channels x and y. Boxes have their centre, or with a camera their place on the
floor, and then log height and log aspect.
"""

from typing import NamedTuple

import numpy as np

from footfall.core.cadence import pace
from footfall.core.config.linking import MotionModel
from footfall.core.detections import Detections
from footfall.core.jit import scalar_kernel
from footfall.core.scores import log_odds, sigmoid

SPEED, TIME_CONSTANT, NOISE, DIFFUSION = range(4)
_ANISOTROPY = np.array([0.4, -0.3])
"""The powers of the usual covariance's elongation that scale the noise along it and across it.
They add up to less than 1, as a body's sway is the same in all directions."""


class Measurements(NamedTuple):
    """Columns over the detections, and the model of how they move and err."""

    times: np.ndarray
    """Each step's seconds."""
    first: np.ndarray
    """Where each step's detections start, and the last step's end."""
    step: np.ndarray
    time: np.ndarray
    kind: np.ndarray
    odds: np.ndarray
    """The log odds that the detection is real."""
    value: np.ndarray
    """(n, channels), with the camera's motion taken out."""
    scale: np.ndarray
    """One metre, in the units of the first two channels."""
    variance: np.ndarray
    """(n, channels): the measurement noise, in square metres for the first two."""
    motion: np.ndarray
    """(kinds, channels, 4): the fields of a `MotionModel`."""
    period: float
    longest_step: float
    """Steps more seconds apart than this have others missing between them."""
    shift: np.ndarray
    """(steps, 2): the pixels by which the picture has moved."""
    axes: np.ndarray
    """(2, 2): the directions of the first two channels."""
    bearing: np.ndarray
    """Unit complex numbers: the first of the two axes along which a detection's errors are
    independent. Its `variance`, and its state in a filter, are along those."""


@scalar_kernel
def coordinate(m: Measurements, row: int, channel: int, bearing: complex) -> float:
    """Return a detection's value in one channel, with the first two turned to `bearing`."""
    if channel > 1 or bearing == 1:
        return m.value[row, channel]
    sine = bearing.imag if channel == 0 else -bearing.imag
    return bearing.real * m.value[row, channel] + sine * m.value[row, 1 - channel]


def packed(detections: Detections, model: MotionModel, bias: float = 0.0) -> Measurements:
    """Pack positions in metres, and scores that are probabilities."""
    count, times, step = len(detections), detections.times, detections.step.astype(np.int64)
    kind = np.zeros(count, np.int64) if detections.kind is None else detections.kind
    value, scale = np.ascontiguousarray(detections.xy, float), np.ones(count)
    odds = np.zeros(count) if detections.raw else log_odds(detections.score.astype(float), 1e-9)
    m = Measurements(
        times, np.searchsorted(step, np.arange(len(times) + 1)), step, times[step], kind,
        odds + bias, value, scale, value, value, *pace(times), np.zeros((len(times), 2)), np.eye(2),
        np.ones(count, complex),
    )  # fmt: skip
    return m if detections.raw else with_model(m, detections, model)


def rows_by_kind(m: Measurements) -> list[slice | np.ndarray]:
    """Return an index of each kind's detections."""
    return [slice(None)] if len(m.motion) == 1 else [m.kind == k for k in np.unique(m.kind)]


def with_model(m: Measurements, detections: Detections, model: MotionModel) -> Measurements:
    """Give the two position channels one model, with noise that is larger for poor detections.

    variance = noise^2 / score, times the detection's own over the median one, along each axis of
    its covariance.
    """
    variance = np.tile(model.noise**2 / np.maximum(sigmoid(m.odds), 0.1)[:, None], 2)
    if (own := detections.covariance) is not None:
        (xx, xy), (_, yy) = own.transpose(1, 2, 0)
        skew = (xx - yy) / 2 + 1j * xy
        spread = (xx + yy)[:, None] / 2 + np.abs(skew)[:, None] * (1, -1)
        usual = np.median(spread, 0)
        variance *= np.clip(spread / usual, 0.2, 10) * (usual[0] / usual[1]) ** _ANISOTROPY
        m = m._replace(bearing=np.exp(0.5j * np.angle(skew)))
    motion = np.tile(np.array(model, float), (m.kind.max() + 1, 2, 1))
    return m._replace(variance=variance, motion=motion)


def on_floor(m: Measurements, detections: Detections, model: MotionModel) -> Measurements:
    """Return positions alone, in metres, under `model`. Raw detections may need a wider one."""
    if not detections.raw:
        return m
    measured = MotionModel(*m.motion[:, :2].mean((0, 1)))
    noise, speed = max(model.noise, measured.noise), max(model.speed, measured.speed)
    model = model._replace(noise=noise, speed=speed, time_constant=measured.time_constant)
    m = m._replace(value=m.value[:, :2] / np.median(m.scale), scale=np.ones(len(m.scale)))
    return with_model(m, detections, model)
