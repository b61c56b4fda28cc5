"""A Gaussian belief in one person's (x, y, height), and how a box changes it."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from footfall.core.jit import kernel
from footfall.fusion.measurement_model import FEET, HEAD, SIDE, STATURE, WIDTH, Sightings

# Kernels that allocate nothing skip reference counts, which would cost more than their sums.
lean_kernel = kernel(error_model="numpy", fastmath={"contract", "arcp"}, _nrt=False)
_CROWDING = 0.08
"""People a square metre. The denser the crowd, the less it proves that two views coincide."""
_ANYWHERE = 30.0
_STATURES = ((STATURE, 0.12, 0.0), (1.2, 0.2, -3.5))
"""Mean, deviation and log share of the heights of adults, and of children and people who sit."""
_MISHAPS = np.empty((4, 3))
"""How often each equation is far out, by how many metres, and give or take how many."""
_MISHAPS[[SIDE, HEAD, WIDTH]] = (0.08, 0, 0.22), (0.06, 0.1, 0.3), (0.1, 0, 0.35)
_MISHAPS[FEET] = (0.12, -0.45, 0.4)  # Hidden feet only ever shorten a box.


class Belief(NamedTuple):
    x: float
    y: float
    h: float
    xx: float
    xy: float
    xh: float
    yy: float
    yh: float
    hh: float


class BoxMeasurements(NamedTuple):
    """Sightings, with what is worked out once for each."""

    camera: np.ndarray
    planes: np.ndarray
    variance: np.ndarray
    gaze: np.ndarray
    breadth: np.ndarray
    odds: np.ndarray
    """The log odds that the box is a person, by its score."""
    chance: np.ndarray
    """The log density of a box like this from anyone at all."""
    alone: np.ndarray
    """(n, 9): the belief from this box alone."""
    misshapen: np.ndarray
    """The log likelihood of the box's size and shape, against that of a typical box."""


def make_clues(sightings: Sightings, errors: np.ndarray, odds: np.ndarray) -> BoxMeasurements:
    """`errors` is (views, 4): each equation's deviation in metres."""
    variance = errors[sightings.view] ** 2 + sightings.extra
    alone = _weigh_alone(sightings.planes, variance, sightings.anchor)
    return BoxMeasurements(
        sightings.view, sightings.planes, variance, sightings.gaze, sightings.breadth, odds, *alone
    )


@njit(inline="always")
def stored(beliefs: np.ndarray, row: int) -> Belief:
    b = beliefs
    return Belief(
        b[row, 0], b[row, 1], b[row, 2], b[row, 3], b[row, 4], b[row, 5], b[row, 6], b[row, 7],
        b[row, 8],
    )  # fmt: skip


@njit(inline="always")
def store(beliefs: np.ndarray, row: int, belief: Belief) -> None:
    for column in range(9):
        beliefs[row, column] = belief[column]


@njit(inline="always")
def error_of(planes: np.ndarray, box: int, kind: int, x: float, y: float, h: float) -> float:
    p = planes
    return p[box, kind, 0] * x + p[box, kind, 1] * y + p[box, kind, 2] * h + p[box, kind, 3]


@lean_kernel
def observe(
    belief: Belief, planes: np.ndarray, variance: np.ndarray, box: int
) -> tuple[Belief, float, float]:
    """Return the belief after a box, the box's density, and the square of that at its best."""
    density, peak = 1.0, 1.0
    for kind in range(4):
        if variance[box, kind] == np.inf:
            continue
        x, y, h, xx, xy, xh, yy, yh, hh = belief
        a, b, c = planes[box, kind, 0], planes[box, kind, 1], planes[box, kind, 2]
        u, v, w = xx * a + xy * b + xh * c, xy * a + yy * b + yh * c, xh * a + yh * b + hh * c
        share, bias, spread = _MISHAPS[kind, 0], _MISHAPS[kind, 1], _MISHAPS[kind, 2]
        usual = 1 / (a * u + b * v + c * w + variance[box, kind])
        rare = 1 / (1 / usual + spread**2)
        error = error_of(planes, box, kind, x, y, h)
        pull, rare_pull = error * usual, (error - bias) * rare
        weight = (1 - share) * math.sqrt(usual) * math.exp(-min(pull * error / 2, 80))
        rare_weight = share * math.sqrt(rare) * math.exp(-min(rare_pull * (error - bias) / 2, 40))
        density *= (weight + rare_weight) / math.sqrt(2 * math.pi)
        peak *= usual / (2 * math.pi)
        # The one Gaussian with the mean and variance of the two cases together.
        odd = rare_weight / (weight + rare_weight)
        step = pull + odd * (rare_pull - pull)
        gain = max(usual + odd * (rare - usual) - odd * (1 - odd) * (pull - rare_pull) ** 2, 0)
        belief = Belief(
            x - u * step, y - v * step, h - w * step, xx - gain * u * u, xy - gain * u * v,
            xh - gain * u * w, yy - gain * v * v, yh - gain * v * w, hh - gain * w * w,
        )  # fmt: skip
    return belief, density, peak


@kernel(error_model="numpy")
def _weigh_alone(
    planes: np.ndarray, variance: np.ndarray, anchor: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, wide = len(planes), _ANYWHERE**2
    chance, alone, misshapen = np.empty(count), np.empty((count, 9)), np.full(count, -np.inf)
    for box in range(count):
        for stature, spread, share in _STATURES:
            x, y = anchor[box]
            prior = Belief(x, y, stature, wide, 0.0, 0.0, wide, 0.0, spread**2)
            belief, density, peak = observe(prior, planes, variance, box)
            density = math.log(density)
            if share == 0:
                typical = math.log(peak) / 2 - 1
                chance[box] = typical + math.log(2 * math.pi * wide * _CROWDING)
            if density + share - typical > misshapen[box]:
                misshapen[box] = density + share - typical
                store(alone, box, belief)
    return chance, alone, misshapen


@lean_kernel
def could_show(clues: BoxMeasurements, box: int, belief: Belief) -> bool:
    """Rule out, cheaply, a box that is far to one side of the person, or far above or below."""
    for kind in (SIDE, FEET):
        a, b = clues.planes[box, kind, 0], clues.planes[box, kind, 1]
        spread = a * a * belief.xx + 2 * a * b * belief.xy + b * b * belief.yy
        error = error_of(clues.planes, box, kind, belief.x, belief.y, belief.h) - _MISHAPS[kind, 1]
        if error**2 > 7 * (spread + clues.variance[box, kind] + _MISHAPS[kind, 2] ** 2):
            return False
    return True


@lean_kernel
def confirm(clues: BoxMeasurements, box: int, belief: Belief) -> tuple[Belief, float]:
    """Return the belief after a box, and the log odds that it shows this person and not another."""
    after, density, _ = observe(belief, clues.planes, clues.variance, box)
    return after, math.log(density) - clues.chance[box]
