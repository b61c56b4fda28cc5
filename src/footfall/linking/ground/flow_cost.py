"""Link costs from the velocities at a link's two ends, which the flow network gives."""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.config.linking import GroundConfig
from footfall.core.jit import fast_kernel, scalar_kernel
from footfall.linking.costs.absence import gap_cost
from footfall.linking.ground.occlusion import Occluders, occlusion_between
from footfall.linking.measurements import SPEED, Measurements

_OUTLIER = 8
"""The Student-t's degrees of freedom; even, so that its power is whole."""


class Context(NamedTuple):
    """What the ground linker knows of each detection, beside its measurements."""

    ahead: np.ndarray
    """The velocity towards the next step, as x + iy; NaN where it is not known."""
    behind: np.ndarray
    birth: np.ndarray
    death: np.ndarray
    relief: np.ndarray
    """Of the gap cost; above 0 only at the edge of the visible floor."""
    occluders: Occluders
    resting: np.ndarray


@scalar_kernel
def with_absence(
    cost: float,
    m: Measurements,
    context: Context,
    i: int,
    j: int,
    config: GroundConfig,
    hidden: float,
) -> tuple[float, float]:
    """Add the cost of going undetected from i to j: less at the edge, and behind others.

    `hidden` is the occlusion on the way, or -1 if that is not yet known. It is returned too.
    """
    own, relief = config.occlusion, (context.relief[i] + context.relief[j]) / 2
    plain = gap_cost(m, i, m.step[j], config.gap, relief)
    least = gap_cost(
        m, i, m.step[j], config.gap, relief + (1 - relief) * own.growth_relief, own.onset_relief
    )
    # Occlusion is dear to find, and cannot matter where a death and a birth would cost less.
    if plain == 0 or cost + least > context.death[i] + context.birth[j]:
        return cost + plain, hidden
    if hidden < 0:
        hidden = occlusion_between(m, context.occluders, i, j)
    return cost + plain + min(hidden / own.enough, 1) * (least - plain), hidden


@scalar_kernel
def displacement(m: Measurements, i: int, j: int) -> complex:
    """Return the metres from detection i to j, as x + iy."""
    return complex(m.value[j, 0] - m.value[i, 0], m.value[j, 1] - m.value[i, 1])


@fast_kernel
def flow_costs(
    m: Measurements,
    context: Context,
    tail: np.ndarray,
    head: np.ndarray,
    config: GroundConfig,
    costs: np.ndarray,
    hidden: np.ndarray,
) -> None:
    """Cost each link, into `costs`, by how far the velocities at its two ends miss it.

    It is the mean over both ends of log(2 pi v) + 5 log(1 + r^2 / 8 v), for a residual r of
    variance v, plus the gap cost. An unknown velocity is 0, give or take anyone's speed.
    `hidden` keeps each link's occlusion for the next call, and starts as -1.
    """
    for link in range(len(tail)):
        i, j = tail[link], head[link]
        seconds, moved = m.time[j] - m.time[i], displacement(m, i, j)
        back, sine = m.bearing[i].conjugate(), (m.bearing[j] * m.bearing[i].conjugate()).imag
        mixed = sine**2 * (m.variance[j, 1] - m.variance[j, 0])
        along = m.variance[i, 0] + m.variance[j, 0] + mixed
        across = m.variance[i, 1] + m.variance[j, 1] - mixed
        variances = residuals = 1.0  # Multiplied, to take one logarithm for both ends.
        for velocity in (context.ahead[i], context.behind[j]):
            known = not math.isnan(velocity.real)
            error = seconds * (config.velocity_error if known else m.motion[0, 0, SPEED])
            first, second = along + error**2, across + error**2
            residual = (moved - seconds * velocity if known else moved) * back
            variances *= 2 * math.pi * math.sqrt(first * second)
            residuals *= 1 + (residual.real**2 / first + residual.imag**2 / second) / _OUTLIER
        cost = math.log(variances * residuals ** (_OUTLIER // 2 + 1)) / 2
        costs[link], hidden[link] = with_absence(cost, m, context, i, j, config, hidden[link])
