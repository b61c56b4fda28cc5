"""From the motion model's channels back to boxes and points, smoothed along their tracks."""

import numpy as np

from footfall.core.detections import Detections
from footfall.linking.filtering import smooth_chains
from footfall.linking.survey import Survey

_ERROR_SECONDS = 0.05
"""How long an error lasts: repeats of it within this time add nothing."""
_REAL_WANDER = 0.2
"""The share of a track's wandering that is its subject's own, and not the detector's."""


def smoothed(
    detections: Detections, survey: Survey, nodes: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the channels, and their rates of change, of chains laid end to end."""
    repeats = np.full(2 if detections.box is None else 4, 1 + _ERROR_SECONDS / survey.seen.period)
    return smooth_chains(survey.seen, nodes, bounds, repeats, _REAL_WANDER)[:2]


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
