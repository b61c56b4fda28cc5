"""The Kalman filter and smoother of `MotionModel`, along chains of detections.

The model reads the same backwards in time, so one filter serves for what came before a detection
and for what comes after it.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.config.linking import MotionModel
from footfall.core.jit import fast_kernel, scalar_kernel
from footfall.linking.chains import Chains
from footfall.linking.measurements import (
    DIFFUSION,
    NOISE,
    SPEED,
    TIME_CONSTANT,
    Measurements,
    coordinate,
)

STATE_SIZE = 5


class State(NamedTuple):
    """A Gaussian over one channel's position and velocity."""

    position: float
    velocity: float
    pp: float
    """The variance of the position; `pv` is the covariance, and `vv` the velocity's variance."""
    pv: float
    vv: float


class Meeting(NamedTuple):
    """What the forward and the backward filter together say of one moment."""

    position: float
    velocity: float
    mismatch: float
    """The squared Mahalanobis distance between the two."""
    variance: float
    """That of the future given the past, as of a single position."""
    pace: float
    """The squared Mahalanobis distance of the common velocity from standing still."""


@scalar_kernel
def model_of(m: Measurements, row: int, channel: int) -> MotionModel:
    """Return the motion model of a detection's kind."""
    at, k, c = m.motion, np.uint64(m.kind[row]), np.uint64(channel)
    return MotionModel(
        at[k, c, SPEED], at[k, c, TIME_CONSTANT], at[k, c, NOISE], at[k, c, DIFFUSION]
    )


@scalar_kernel
def load(states: np.ndarray, slot: int, channel: int) -> State:
    """Read from an array of (slots, channels, STATE_SIZE)."""
    at, s, c = states, np.uint64(slot), np.uint64(channel)
    return State(at[s, c, 0], at[s, c, 1], at[s, c, 2], at[s, c, 3], at[s, c, 4])


@scalar_kernel
def load_turned(states: np.ndarray, slot: int, channel: int, was: complex, now: complex) -> State:
    """Read a state along other axes. They turn slowly, so the channels stay nearly independent."""
    own = load(states, slot, channel)
    if channel > 1 or was == now:
        return own
    other, turn = load(states, slot, 1 - channel), now * was.conjugate()
    a, b = turn.real, turn.imag if channel == 0 else -turn.imag
    return State(
        a * own.position + b * other.position,
        a * own.velocity + b * other.velocity,
        a * a * own.pp + b * b * other.pp,
        a * a * own.pv + b * b * other.pv,
        a * a * own.vv + b * b * other.vv,
    )


@scalar_kernel
def predict(state: State, seconds: float, model: MotionModel) -> State:
    """Move on in time: with k = exp(-t / tau), v becomes k v, and x gains tau (1 - k) v."""
    tau, prior = model.time_constant, model.speed**2
    x = seconds / tau
    lost = x * (1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120 - x * (1 / 720))))))
    if x > 0.05:  # Below this the series is as exact, and much quicker.
        lost = -math.expm1(-x)
    kept, carried = 1 - lost, tau * lost
    drift = prior * tau**2 * (2 * x - 2 * lost - lost**2) + model.diffusion**2 * seconds
    return State(
        state.position + carried * state.velocity,
        kept * state.velocity,
        state.pp + 2 * carried * state.pv + carried**2 * state.vv + drift,
        kept * (state.pv + carried * state.vv) + prior * tau * lost**2,
        kept**2 * state.vv + prior * (1 - kept**2),
    )


@scalar_kernel
def update(state: State, position: float, variance: float) -> State:
    """Take in a measured position."""
    precision = 1 / (state.pp + variance)
    innovation, share = (position - state.position) * precision, variance * precision
    return State(
        state.position + state.pp * innovation,
        state.velocity + state.pv * innovation,
        state.pp * share,
        state.pv * share,
        state.vv - state.pv**2 * precision,
    )


@scalar_kernel
def meet(past: State, future: State, model: MotionModel) -> Meeting:
    """Multiply the two filters' Gaussians for one moment, less one copy of the velocity's prior."""
    # The backward filter's velocity has the other sign.
    pp, pv, vv = past.pp + future.pp, past.pv - future.pv, past.vv + future.vv
    apart, faster = future.position - past.position, -future.velocity - past.velocity
    determinant, prior = pp * vv - pv**2, model.speed**2
    pull, push = (vv * apart - pv * faster) / determinant, (pp * faster - pv * apart) / determinant
    position = past.position + past.pp * pull + past.pv * push
    velocity = past.velocity + past.pv * pull + past.vv * push
    a, b = (vv * past.pv - pv * past.vv) / determinant, (pp * past.vv - pv * past.pv) / determinant
    joint_pv, joint_vv = past.pv - past.pp * a - past.pv * b, past.vv - past.pv * a - past.vv * b
    lift = velocity / (prior - joint_vv)
    mismatch, variance = apart * pull + faster * push, determinant * (prior - joint_vv) / prior**2
    return Meeting(position + joint_pv * lift, prior * lift, mismatch, variance, lift * velocity)


@scalar_kernel
def store(states: np.ndarray, slot: int, channel: int, state: State) -> None:
    """Write what `load` reads."""
    for field, value in enumerate(state):
        states[np.uint64(slot), channel, field] = value


@scalar_kernel
def started(m: Measurements, row: int, channel: int, model: MotionModel) -> State:
    """Return the state that one detection gives."""
    return State(m.value[row, channel], 0.0, m.variance[row, channel], 0.0, model.speed**2)


@scalar_kernel
def advanced(
    state: State, m: Measurements, i: int, j: int, channel: int, model: MotionModel
) -> State:
    """Filter from detection i, where the state is, to detection j."""
    at, c = np.uint64(j), np.uint64(channel)  # Unsigned indices spare a test for negative ones.
    guess = predict(state, abs(m.time[at] - m.time[np.uint64(i)]), model)
    return update(guess, m.value[at, c], m.variance[at, c])


@fast_kernel
def filter_points(m: Measurements, rows: np.ndarray, states: np.ndarray) -> None:
    """Filter points, in the order given, each along its own `bearing`; store every state."""
    i = -1
    for j in rows:
        for c in range(2):
            model, position = model_of(m, j, c), coordinate(m, j, c, m.bearing[j])
            state = State(position, 0.0, m.variance[j, c], 0.0, model.speed**2)
            if i >= 0:
                state = load_turned(states, i, c, m.bearing[i], m.bearing[j])
                guess = predict(state, abs(m.time[j] - m.time[i]), model)
                state = update(guess, position, m.variance[j, c])
            store(states, j, c, state)
        i = j


@fast_kernel
def smooth_points(m: Measurements, chains: Chains) -> tuple[np.ndarray, np.ndarray]:
    """As `smooth`, for points with a `bearing`. Positions and velocities are x + iy."""
    rows, bounds = chains.rows, chains.bounds
    position, velocity = np.zeros(len(rows), np.complex128), np.zeros(len(rows), np.complex128)
    past, future = np.empty((len(m.step), 2, STATE_SIZE)), np.empty((len(m.step), 2, STATE_SIZE))
    for chain in range(len(bounds) - 1):
        start, stop = bounds[chain], bounds[chain + 1]
        filter_points(m, rows[start:stop], past)
        filter_points(m, rows[start:stop][::-1], future)
        for k, c in np.ndindex(stop - start, 2):
            i, j = rows[start + k], rows[min(start + k + 1, stop - 1)]
            state, model = load(past, i, c), model_of(m, i, c)
            place, rate = state.position, state.velocity
            if j != i:
                later = load_turned(future, j, c, m.bearing[j], m.bearing[i])
                both = meet(state, predict(later, m.time[j] - m.time[i], model), model)
                place, rate = both.position, both.velocity
            axis = m.bearing[i] * (1j if c else 1)
            position[start + k] += place * axis
            velocity[start + k] += rate * axis
    return position, velocity


@fast_kernel
def smooth(m: Measurements, chains: Chains, channels: int) -> tuple[np.ndarray, ...]:
    """Return the first channels and their rates of change at each of the chains' rows, given the
    whole chain; and the squared Mahalanobis distance between the two sides of each link.
    """
    rows, bounds = chains.rows, chains.bounds
    position, rate = np.empty((len(rows), channels)), np.empty((len(rows), channels))
    past, mismatch = np.empty((len(m.times), 1, STATE_SIZE)), np.zeros(len(rows))
    for chain, c in np.ndindex(len(bounds) - 1, channels):
        start, last = bounds[chain], bounds[chain + 1] - 1
        model = model_of(m, rows[start], c)
        state = started(m, rows[start], c, model)
        for k in range(start, last):
            store(past, k - start, 0, state)
            state = advanced(state, m, rows[k], rows[k + 1], c, model)
        position[last, c], rate[last, c] = state.position, state.velocity
        state = started(m, rows[last], c, model)
        for k in range(last - 1, start - 1, -1):
            i, j = np.uint64(rows[k]), np.uint64(rows[k + 1])
            later = predict(state, m.time[j] - m.time[i], model)
            both = meet(load(past, k - start, 0), later, model)
            position[k, c], rate[k, c] = both.position, both.velocity
            mismatch[k] += both.mismatch / (m.scale[i] ** 2 if c < 2 else 1)
            state = update(later, m.value[i, c], m.variance[i, c])
    return position, rate, mismatch
