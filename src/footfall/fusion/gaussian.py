"""A Gaussian over one person's (x, y, height), and its robust Kalman update by a box."""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.body import HEIGHT
from footfall.core.config.fusion import FusionConfig
from footfall.core.jit import kernel
from footfall.fusion.measurement_model import FEET, SIDE, Measurements

# Kernels that allocate nothing skip reference counts, which would cost more than their sums.
lean_kernel = kernel(error_model="numpy", fastmath={"contract", "arcp"}, _nrt=False)
inlined = kernel(inline="always")
MEAN, COVARIANCE = slice(3), np.array([[3, 4, 5], [4, 6, 7], [5, 7, 8]])
"""Where a stored `Gaussian` has its mean vector and its covariance matrix."""
_ANYWHERE = 30.0**2
"""The prior variance of a position, in square metres."""
_OUTLIER_RATE = (1.0, 0.75, 1.25, 1.5)
"""By equation, as a multiple of the setting."""
_OUTLIER_MEAN, _OUTLIER_DEVIATION = (0.0, 0.1, 0.0, -0.45), (0.22, 0.3, 0.35, 0.4)
"""By equation, in metres. A hidden head or hidden feet only ever shorten a box."""


class Gaussian(NamedTuple):
    """The mean and the covariance's upper triangle, in metres, as scalars for speed."""

    x: float
    y: float
    h: float
    xx: float
    xy: float
    xh: float
    yy: float
    yh: float
    hh: float


class SingleView(NamedTuple):
    """What each box says by itself."""

    state: np.ndarray
    """(n, 9): the stored `Gaussian`."""
    shape: np.ndarray
    """The log likelihood of the box's size and shape, less that of a typical box."""
    clutter: np.ndarray
    """The log density of a box like this from anyone at all."""


@inlined
def load(states: np.ndarray, row: int) -> Gaussian:
    """Read a row of an (n, 9) array."""
    s = states[row]
    return Gaussian(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8])


@inlined
def residual(planes: np.ndarray, box: int, kind: int, g: Gaussian) -> float:
    """Return the metres by which the mean misses one of a box's equations."""
    p = planes
    return p[box, kind, 0] * g.x + p[box, kind, 1] * g.y + p[box, kind, 2] * g.h + p[box, kind, 3]


@lean_kernel
def update(
    g: Gaussian, boxes: Measurements, box: int, outlier_rate: float
) -> tuple[Gaussian, float, float]:
    """Return the posterior, the box's log density, and the square of the greatest density.

    Each equation's noise is a mixture of an inlier and an outlier Gaussian. The two posteriors
    are merged by matching their moments.
    """
    density, peak, planes = 1.0, 1.0, boxes.planes
    for kind in range(4):
        if boxes.variance[box, kind] == np.inf:
            continue
        a, b, c = planes[box, kind, 0], planes[box, kind, 1], planes[box, kind, 2]
        u, v = g.xx * a + g.xy * b + g.xh * c, g.xy * a + g.yy * b + g.yh * c
        w = g.xh * a + g.yh * b + g.hh * c
        share = outlier_rate * _OUTLIER_RATE[kind] + boxes.hidden[box, 0] * (kind == FEET)
        missing = boxes.hidden[box, 1] * (kind == FEET)
        bias, deviation = _OUTLIER_MEAN[kind] - missing, _OUTLIER_DEVIATION[kind] + missing / 2
        usual = 1 / (a * u + b * v + c * w + boxes.variance[box, kind])
        rare = 1 / (1 / usual + deviation**2)
        error = residual(planes, box, kind, g)
        pull, rare_pull = error * usual, (error - bias) * rare
        weight = (1 - share) * math.sqrt(usual) * math.exp(-min(pull * error / 2, 80))
        rare_weight = share * math.sqrt(rare) * math.exp(-min(rare_pull * (error - bias) / 2, 40))
        density *= (weight + rare_weight) / math.sqrt(2 * math.pi)
        peak *= usual / (2 * math.pi)
        odd = rare_weight / (weight + rare_weight)
        step = pull + odd * (rare_pull - pull)
        gain = max(usual + odd * (rare - usual) - odd * (1 - odd) * (pull - rare_pull) ** 2, 0)
        g = Gaussian(
            g.x - u * step, g.y - v * step, g.h - w * step,
            g.xx - gain * u * u, g.xy - gain * u * v, g.xh - gain * u * w,
            g.yy - gain * v * v, g.yh - gain * v * w, g.hh - gain * w * w,
        )  # fmt: skip
    return g, math.log(density), peak


@kernel(error_model="numpy")
def single_view(boxes: Measurements, config: FusionConfig) -> SingleView:
    """Fit an adult, and a child or someone who sits, to each box, and keep the likelier."""
    count = len(boxes.step)
    state, shape, clutter = np.empty((count, 9)), np.full(count, -np.inf), np.empty(count)
    adult = HEIGHT - config.stoop
    priors = (adult, config.height_deviation, 0.0), (1.2, 0.2, config.short_odds)
    for box, (x, y) in enumerate(boxes.anchor):
        for h, deviation, odds in priors:
            prior = Gaussian(x, y, h, _ANYWHERE, 0.0, 0.0, _ANYWHERE, 0.0, deviation**2)
            posterior, density, peak = update(prior, boxes, box, config.outlier_rate)
            if h == adult:
                typical = math.log(peak) / 2 - 1
                clutter[box] = typical + math.log(2 * math.pi * _ANYWHERE * config.density)
            if density + odds - typical > shape[box]:
                state[box], shape[box] = posterior[:], density + odds - typical
    return SingleView(state, shape, clutter)


@lean_kernel
def within_gate(boxes: Measurements, box: int, g: Gaussian) -> bool:
    """Rule out, cheaply, a box that is far to one side of the person, or far above or below."""
    for kind in (SIDE, FEET):
        a, b = boxes.planes[box, kind, 0], boxes.planes[box, kind, 1]
        variance = a * a * g.xx + 2 * a * b * g.xy + b * b * g.yy + boxes.variance[box, kind]
        error = residual(boxes.planes, box, kind, g) - _OUTLIER_MEAN[kind]
        if error**2 > 7 * (variance + _OUTLIER_DEVIATION[kind] ** 2):
            return False
    return True
