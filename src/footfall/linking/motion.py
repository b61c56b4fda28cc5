"""How people walk: a velocity that drifts and fades, and a Kalman filter on it.

Both axes share one covariance. The model reads the same backwards in time, so one filter serves
for what came before a detection and for what comes after it.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from footfall.core.detections import Detections
from footfall.core.jit import kernel


class Gait(NamedTuple):
    speed: float = 0.8
    """The spread of people's velocity along an axis, in metres a second."""
    persistence: float = 5.0
    """Seconds in which a velocity is forgotten."""
    jitter: float = 0.12
    """The error along an axis of a typical confident detection, in metres."""
    wander: float = 0.0
    """The variance that a position gains in a second by itself, as errors that last do."""


class State(NamedTuple):
    """Positions and velocities are complex numbers, x + iy."""

    position: complex
    velocity: complex
    position_variance: float
    covariance: float
    velocity_variance: float


def as_complex(xy: np.ndarray) -> np.ndarray:
    return xy[..., 0] + 1j * xy[..., 1]


def noise(detections: Detections, gait: Gait) -> np.ndarray:
    """Return the variance of each position, which is larger where it is faint or poorly seen."""
    variance = gait.jitter**2 / np.clip(detections.score, 0.1, 1)
    if detections.position_variance is None or not len(detections):
        return variance
    return variance * np.clip(
        detections.position_variance / np.median(detections.position_variance), 0.2, 10
    )


@kernel
def first_seen(position: complex, variance: float, gait: Gait) -> State:
    return State(position, 0j, variance, 0.0, gait.speed**2)


@njit(inline="always")
def _faded(x: float) -> float:
    """Return 1 - exp(-x). For the usual small x a series is as exact, and much quicker."""
    if x < 0.02:
        return x * (1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120 - x * (1 / 720))))))
    return -math.expm1(-x)


@kernel(error_model="numpy")
def predict(state: State, seconds: float, gait: Gait) -> State:
    position, velocity, pp, pv, vv = state
    tau, spread = gait.persistence, gait.speed**2
    lost = _faded(seconds / tau)
    kept, carried = 1 - lost, tau * lost
    drift = spread * tau**2 * (2 * seconds / tau - 2 * lost - lost**2) + gait.wander * seconds
    return State(
        position + carried * velocity,
        kept * velocity,
        pp + 2 * carried * pv + carried**2 * vv + drift,
        kept * (pv + carried * vv) + spread * tau * lost**2,
        kept**2 * vv + spread * (1 - kept**2),
    )


@kernel(error_model="numpy")
def update(state: State, position: complex, variance: float) -> State:
    guess, velocity, pp, pv, vv = state
    total = pp + variance
    surprise = (position - guess) / total
    share = variance / total
    return State(
        guess + pp * surprise, velocity + pv * surprise, pp * share, pv * share, vv - pv**2 / total
    )


@kernel
def stored(states: np.ndarray, row: int) -> State:
    position, velocity, pp, pv, vv = states[row]
    return State(position, velocity, pp.real, pv.real, vv.real)


@kernel
def filter_along(
    before: np.ndarray,
    time: np.ndarray,
    position: np.ndarray,
    variance: np.ndarray,
    gait: Gait,
    backwards: bool,
) -> np.ndarray:
    """Return each detection's state given it and those that `before` chains to it (-1 ends)."""
    states = np.empty((len(time), 5), np.complex128)
    for count in range(len(time)):
        i = len(time) - 1 - count if backwards else count
        if before[i] < 0:
            state = first_seen(position[i], variance[i], gait)
        else:
            state = predict(stored(states, before[i]), abs(time[i] - time[before[i]]), gait)
            state = update(state, position[i], variance[i])
        states[i, 0], states[i, 1], states[i, 2], states[i, 3], states[i, 4] = state
    return states


@kernel
def meet(past: State, future: State, gait: Gait) -> tuple[complex, complex, float, float]:
    """Join what the past and the backward filter say of one moment.

    Returns position and velocity, the squared Mahalanobis distance between the two, and the rest of
    the negative log density of the future given the past, per square metre.
    """
    position, velocity, distance, spread, haste = join(past, future, gait)
    return position, velocity, distance, math.log(2 * math.pi * spread) - haste / 2


@kernel(error_model="numpy")
def join(past: State, future: State, gait: Gait) -> tuple[complex, complex, float, float, float]:
    """As `meet`, on one axis or two, with the rest in two parts: the variance of the surprise, and
    the squared Mahalanobis distance of the common velocity from standing still.
    """
    position, velocity, pp, pv, vv = past
    sum_pp, sum_vv = pp + future.position_variance, vv + future.velocity_variance
    sum_pv = pv - future.covariance  # The backward filter's velocity has the other sign.
    determinant = sum_pp * sum_vv - sum_pv**2
    apart, faster = future.position - position, -future.velocity - velocity
    inverse = 1 / determinant
    pull = (sum_vv * apart - sum_pv * faster) * inverse
    push = (sum_pp * faster - sum_pv * apart) * inverse
    distance = (apart * pull.conjugate() + faster * push.conjugate()).real
    position, velocity = position + pp * pull + pv * push, velocity + pv * pull + vv * push
    first, second = (sum_vv * pv - sum_pv * vv) * inverse, (sum_pp * vv - sum_pv * pv) * inverse
    pv, vv = pv - pp * first - pv * second, vv - pv * first - vv * second
    # Both filters began from the prior on velocity, so one copy of it is taken out.
    prior = gait.speed**2
    pace = velocity / (prior - vv)
    spread, haste = determinant * (prior - vv) / prior**2, (pace * velocity.conjugate()).real
    return position + pv * pace, prior * pace, distance, spread, haste


@kernel
def smooth_along(
    before: np.ndarray,
    after: np.ndarray,
    time: np.ndarray,
    position: np.ndarray,
    variance: np.ndarray,
    gait: Gait,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each detection's position and velocity given its whole track."""
    past = filter_along(before, time, position, variance, gait, False)
    future = filter_along(after, time, position, variance, gait, True)
    positions, velocities = past[:, 0].copy(), past[:, 1].copy()
    for i, j in enumerate(after):
        if j >= 0:
            later = predict(stored(future, j), time[j] - time[i], gait)
            positions[i], velocities[i], _, _, _ = join(stored(past, i), later, gait)
    return positions, velocities
