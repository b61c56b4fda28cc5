"""From the motion model's channels back to boxes and points, smoothed along their tracks."""

import numpy as np
from numba import njit

from footfall.detections import Detections
from footfall.linking.joins import gait_of
from footfall.linking.matching import Seen
from footfall.linking.motion import State, join, predict, update
from footfall.linking.shake import camera_moves
from footfall.linking.survey import Survey, steadied

_ERROR_SECONDS = np.array([0.3, 0.2, 0.4, 0.4])
"""How long an error lasts in each channel: repeats of it within this time add nothing."""
_REAL_WANDER = 0.1
"""The share of a track's wandering that is its subject's own, and not the detector's."""


def steadied_along(
    detections: Detections, survey: Survey, nodes: np.ndarray, bounds: np.ndarray
) -> Survey:
    """Estimate the camera's motion again, now that it is known who is who."""
    if not survey.shift.any():
        return survey
    value = survey.seen.value.copy()
    value[:, :2] += survey.shift[detections.step]
    raw = survey.seen._replace(value=value)
    seen, shift = steadied(raw, camera_moves(raw, nodes, bounds))
    return survey._replace(seen=seen, shift=shift)


def smoothed(
    detections: Detections, survey: Survey, nodes: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the channels, and their rates of change, of chains laid end to end."""
    seen = survey.seen
    gait = seen.gait.copy()
    gait[..., 3] *= _REAL_WANDER
    repeats = 1 + _ERROR_SECONDS / seen.period
    return _smoothed(
        seen._replace(gait=gait), nodes, bounds, repeats, 2 if detections.box is None else 4
    )


@njit(cache=True, fastmath=True)
def _smoothed(
    seen: Seen, nodes: np.ndarray, bounds: np.ndarray, repeats: np.ndarray, channels: int
) -> tuple[np.ndarray, np.ndarray]:
    time, value = seen.times[seen.step[nodes]], seen.value[nodes]
    variance = seen.variance[nodes] * repeats
    position, velocity, past = value.copy(), np.zeros(value.shape), np.empty((len(nodes), 5))
    for chain in range(len(bounds) - 1):
        start, last = bounds[chain], bounds[chain + 1] - 1
        for c in range(channels):
            gait = gait_of(seen.gait, seen.kind[nodes[start]], c)
            state = State(value[start, c], 0.0, variance[start, c], 0.0, gait.speed**2)
            for k in range(start, last):
                for part in range(5):
                    past[k, part] = state[part]
                state = update(
                    predict(state, time[k + 1] - time[k], gait), value[k + 1, c], variance[k + 1, c]
                )
            position[last, c], velocity[last, c] = state.position, state.velocity
            state = State(value[last, c], 0.0, variance[last, c], 0.0, gait.speed**2)
            for k in range(last - 1, start - 1, -1):
                state = predict(state, time[k + 1] - time[k], gait)
                own = State(past[k, 0], past[k, 1], past[k, 2], past[k, 3], past[k, 4])
                position[k, c], velocity[k, c], _, _, _ = join(own, state, gait)
                state = update(state, value[k, c], variance[k, c])
    return position, velocity


def restored(
    detections: Detections, survey: Survey, time: np.ndarray, value: np.ndarray, rate: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return the positions, velocities and boxes that rows of channels stand for."""
    cos, sin = survey.turn.real, survey.turn.imag
    xy, velocity = (part[:, :2] @ np.array([[cos, sin], [-sin, cos]]) for part in (value, rate))
    if detections.box is None:
        return xy, velocity, None
    box = np.empty(value.shape)
    box[:, 2], box[:, 3] = np.exp(value[:, 2] + value[:, 3]), np.exp(value[:, 2])
    if detections.camera is None:
        xy += survey.shift[np.searchsorted(detections.times, time)]
        xy[:, 1] += box[:, 3] / 2
        velocity[:, 1] += box[:, 3] / 2 * rate[:, 2]
    foot = xy if detections.camera is None else detections.camera.project(xy)[0]
    box[:, 0], box[:, 1] = foot[:, 0] - box[:, 2] / 2, foot[:, 1] - box[:, 3]
    return xy, velocity, box
