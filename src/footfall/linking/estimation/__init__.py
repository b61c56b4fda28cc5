"""What an unknown detector's output says of itself: its noise, its scores, its camera's motion."""

import numpy as np

from footfall.core.body import HEIGHT
from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.scores import ranks
from footfall.linking.chains import Chains
from footfall.linking.estimation.camera_motion import camera_moves, compensated, voted_moves
from footfall.linking.estimation.noise import PRIOR_NOISE, PRIOR_SPEED, motion_statistics
from footfall.linking.estimation.scores import calibrate_scores, perspective_error
from footfall.linking.faint import relative_scores
from footfall.linking.matching import mutual_matches
from footfall.linking.measurements import (
    DIFFUSION,
    NOISE,
    SPEED,
    TIME_CONSTANT,
    Measurements,
    packed,
    rows_by_kind,
)

_SAMPLED_STEPS = 20


def measure(detections: Detections, config: TrackerConfig) -> Measurements:
    """Pack the detections. If they are raw, learn their model from a rough match of steps."""
    m, box = packed(detections, config.motion, config.bias), detections.box
    if not detections.raw:
        return m
    own = config.points if box is None else config.boxes
    m, rank = _with_channels(m, detections), np.empty(len(detections))
    kinds = rows_by_kind(m)
    for rows in kinds:
        rank[rows] = ranks(detections.score[rows])
    rough, in_pixels = m, box is not None and detections.camera is None
    if in_pixels:
        order = np.argsort(m.step - rank, kind="stable")
        rough = compensated(m, voted_moves(m, order, config.camera_motion))
    chains = Chains.following(mutual_matches(rough, 0.2 + rank, own.match_gate, 0.0)[0])
    if in_pixels:
        m = compensated(m, camera_moves(m, chains, config.camera_motion))

    residual, measured = motion_statistics(m, chains, rank, own.lag)
    inner, relative_noise = (m.step > 0) & (m.step < len(m.times) - 1), np.empty(len(rank))
    for rows in kinds:
        odds, relative_noise[rows] = calibrate_scores(rank[rows], residual[rows], inner[rows], own)
        faint = relative_scores(detections.score[rows], config.faint.share) < config.faint.share
        m.odds[rows] += np.minimum(np.log(odds), np.where(faint, config.faint.odds, np.inf))
        if box is not None:
            trust = rank[rows] * (residual[rows] >= 0)
            m.odds[rows] -= own.perspective * perspective_error(box[rows], trust)
    noise = own.noise**2 * (1 + own.error_time / m.period) * measured[..., NOISE] ** 2
    variance = m.variance * (noise / m.motion[..., NOISE] ** 2).take(m.kind, 0)
    walking = np.arange(measured.shape[1]) < (1 if in_pixels else 2)
    measured[..., SPEED] *= np.where(walking, own.speed, own.other_speeds)
    measured[..., TIME_CONSTANT] = own.time_constant
    diffusion = np.sqrt(own.diffusion) * measured[..., DIFFUSION]
    measured[..., DIFFUSION] = np.hypot(diffusion, own.least_diffusion)
    return m._replace(variance=variance * relative_noise[:, None] ** 2, motion=measured)


def _with_channels(m: Measurements, detections: Detections) -> Measurements:
    """Fill in the channels, under a model that is wide enough for any detector of people."""
    box, camera, channels = detections.box, detections.camera, 2 if detections.box is None else 4
    motion = np.zeros((m.kind.max() + 1, channels, 4))
    motion[..., SPEED], motion[..., NOISE] = PRIOR_SPEED[:channels], PRIOR_NOISE[:channels]
    if box is None or camera is not None:
        motion[:, 1] = motion[:, 0]
    variance = np.full((len(detections), channels), PRIOR_NOISE[:channels] ** 2)
    m = m._replace(motion=motion, variance=variance)
    if box is None:
        return m._replace(scale=m.scale * _metre(m))
    value = np.empty(box.shape)
    value[:, 2], value[:, 3] = np.log(box[:, 3]), np.log(box[:, 2] / box[:, 3])
    if camera is None:
        value[:, 0], value[:, 1] = m.value[:, 0], m.value[:, 1] - box[:, 3] / 2
        return m._replace(value=value, scale=box[:, 3] / HEIGHT)
    # A box says much less of how far away someone is than of their bearing.
    stretch = np.linalg.pinv(camera.jacobian(m.value)) * box[:, 3, None, None] / HEIGHT
    away = np.arctan2(*np.median(stretch[:, ::-1, 1], 0))
    axes = np.array([[np.sin(away), -np.cos(away)], [np.cos(away), np.sin(away)]])
    value[:, :2] = m.value @ axes.T
    variance[:, :2] *= ((axes @ stretch) ** 2).sum(2) + 1e-3
    return m._replace(value=value, axes=axes)


def _metre(m: Measurements) -> float:
    """Return 1 for points that move as people do in metres, and more for those that are faster."""
    place, first, distances = m.value @ (1, 1j), m.first, []
    steps = np.flatnonzero((first[1:-1] > first[:-2]) & (first[2:] > first[1:-1]))
    for step in steps[:: len(steps) // _SAMPLED_STEPS + 1]:
        here, there = place[first[step] : first[step + 1]], place[first[step + 1] : first[step + 2]]
        distances += np.abs(here[:50, None] - there).min(1).tolist()
    ratio = np.quantile(distances, 0.4) / (0.2 + PRIOR_SPEED[0] * m.period) if distances else 0
    return float(ratio) if ratio > 1.5 else 1.0
