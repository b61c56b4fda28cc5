"""The motion model's Kalman filter, run along a chain of detections on one channel."""

import numpy as np
from numba import njit

from footfall.core.jit import kernel
from footfall.linking.matching import Seen
from footfall.linking.motion import Gait, State, join, predict, update


@njit(inline="always")
def gait_of(gaits: np.ndarray, kind: int, c: int) -> Gait:
    return Gait(gaits[kind, c, 0], gaits[kind, c, 1], gaits[kind, c, 2], gaits[kind, c, 3])


@njit(inline="always")
def load(states: np.ndarray, row: int) -> State:
    return State(states[row, 0], states[row, 1], states[row, 2], states[row, 3], states[row, 4])


@njit(inline="always")
def store(states: np.ndarray, row: int, state: State) -> None:
    states[row, 0], states[row, 1], states[row, 2], states[row, 3], states[row, 4] = state


@kernel(fastmath=True, error_model="numpy")
def smooth_chains(
    seen: Seen, nodes: np.ndarray, bounds: np.ndarray, repeats: np.ndarray, wander: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the channels and their rates given each whole chain, and the misfit of each link.

    The chains lie end to end. There are `repeats` for the channels that are wanted, each a factor
    on the jitter's variance; `wander` is one on the gait's. The misfit is the squared Mahalanobis
    distance between what comes before a link and what comes after it.
    """
    times, _, step, kind, value, scale, variance, gaits = seen[:8]
    position, rate = np.zeros((2, len(nodes), value.shape[1]))
    past, misfit = np.empty((len(nodes), 5)), np.zeros(len(nodes))
    for chain in range(len(bounds) - 1):
        start, last = bounds[chain], bounds[chain + 1] - 1
        for c, repeat in enumerate(repeats):
            i = nodes[start]
            gait = gait_of(gaits, kind[i], c)
            gait = Gait(gait.speed, gait.persistence, gait.jitter, gait.wander * wander)
            state = State(value[i, c], 0.0, repeat * variance[i, c], 0.0, gait.speed**2)
            for k in range(start, last):
                store(past, k, state)
                j = nodes[k + 1]
                state = predict(state, times[step[j]] - times[step[i]], gait)
                state, i = update(state, value[j, c], repeat * variance[j, c]), j
            position[last, c], rate[last, c] = state.position.real, state.velocity.real
            state = State(value[i, c], 0.0, repeat * variance[i, c], 0.0, gait.speed**2)
            for k in range(last - 1, start - 1, -1):
                i, j = nodes[k], i
                state = predict(state, times[step[j]] - times[step[i]], gait)
                position[k, c], rate[k, c], distance, _, _ = join(load(past, k), state, gait)
                misfit[k] += distance / scale[i] ** 2 if c < 2 else distance
                state = update(state, value[i, c], repeat * variance[i, c])
    return position, rate, misfit
