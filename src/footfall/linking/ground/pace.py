"""How fast people go, from the detections alone.

A runner, or anyone at two frames a second, is far from their last place. But three detections in a
row, evenly spaced, are seldom chance.
"""

import logging
import math

import numpy as np

from footfall.core.config.linking import GroundConfig, PaceConfig
from footfall.core.jit import fast_kernel
from footfall.core.tracks import Tracks
from footfall.linking.chains import Chains
from footfall.linking.gating import reachable
from footfall.linking.ground.flow_cost import Context, displacement
from footfall.linking.kalman import smooth_points
from footfall.linking.measurements import SPEED, TIME_CONSTANT, Measurements

logger = logging.getLogger(__name__)
_AGILITY, _MOST_AGILE = 4, 8.0
"""A crowd k times as fast turns k to this power times as often, up to this many times."""
_SAMPLED_FRAMES = 200
_MOST_CONFUSABLE = 0.1


def confusable_share(tracks: Tracks) -> float:
    """Return the share of sampled steps that are longer than the way to the nearest neighbour."""
    rows = np.linspace(0, len(tracks) - 1, min(len(tracks), _SAMPLED_FRAMES)).astype(int)
    longer = [np.empty(0, bool)]
    for frame in np.unique(tracks.frame[rows]):
        start, stop = np.searchsorted(tracks.frame, (frame, frame + 1))
        if stop < len(tracks):
            place = tracks.xy[start:stop] @ (1, 1j)
            apart = np.abs(place[:, None] - place) + np.diag(np.full(len(place), np.inf))
            seconds = tracks.time[stop] - tracks.time[start]
            longer.append(np.hypot(*tracks.velocity[start:stop].T) * seconds > apart.min(1))
    steps = np.concatenate(longer)
    return float(steps.mean()) if len(steps) else 0.0


def warn_of_long_strides(tracks: Tracks) -> None:
    """Warn if people move too far between frames to be told from their neighbours."""
    if (share := confusable_share(tracks)) > _MOST_CONFUSABLE:
        logger.warning(
            "In %.0f%% of steps a person moves farther than to their nearest neighbour, so "
            "identities will be swapped, and paths and dwell times wrong; occupancy suffers less. "
            "Record more frames a second.",
            100 * share,
        )


def with_measured_speed(m: Measurements, tracks: Chains) -> Measurements:
    """Widen the motion model if the tracks go faster than it expects."""
    motion, velocity = m.motion.copy(), smooth_points(m, tracks)[1]
    speed = np.sqrt((np.abs(velocity) ** 2).sum() / max(2 * len(velocity), 1))
    faster = np.maximum(speed / motion[..., SPEED], 1)
    motion[..., SPEED] *= faster
    motion[..., TIME_CONSTANT] /= np.minimum(faster**_AGILITY, _MOST_AGILE)
    return m._replace(motion=motion)


def with_steady_velocities(m: Measurements, context: Context, config: GroundConfig) -> Context:
    """Give a velocity to each detection that strides far along one clearly likeliest line."""
    rows = np.arange(len(m.step))
    tail, head = reachable(m, rows, rows, m.period / 2, config)
    order, every = np.argsort(head, kind="stable"), np.arange(len(rows) + 1)
    into, out = np.searchsorted(head[order], every), np.searchsorted(tail, every)
    steady = _likeliest(m, (tail[order], into), (head, out), config.pace)
    known = np.abs(steady) * m.period > config.pace.least_stride
    return context._replace(
        ahead=np.where(known, steady, context.ahead), behind=np.where(known, steady, context.behind)
    )


@fast_kernel
def _likeliest(
    m: Measurements,
    earlier: tuple[np.ndarray, np.ndarray],
    later: tuple[np.ndarray, np.ndarray],
    config: PaceConfig,
) -> np.ndarray:
    (before, into), (after, out) = earlier, later
    found, presence = np.full(len(m.step), np.nan + 0j), 1 / (1 + np.exp(-m.odds))
    walking, running = m.motion[0, 0, SPEED] ** 2, config.running_speed**2
    for i in range(len(found)):
        best, total = 0.0, config.no_line
        for h in before[into[i] : into[i + 1]]:
            back = m.time[i] - m.time[h]
            for j in after[out[i] : out[i + 1]]:
                ahead = m.time[j] - m.time[i]
                bend = displacement(m, i, j) - displacement(m, h, i) * ahead / back
                miss = bend * m.bearing[i].conjugate()
                swerve = (config.swerve * ahead**1.5) ** 2
                along, across = 6 * m.variance[i, 0] + swerve, 6 * m.variance[i, 1] + swerve
                mismatch = miss.real**2 / along + miss.imag**2 / across
                if mismatch > 16:
                    continue
                velocity = displacement(m, h, j) / (back + ahead)
                squared, blur = abs(velocity) ** 2, m.variance[i, 0] / ahead**2
                weight = math.exp(-squared / (2 * (walking + blur))) / (walking + blur)
                weight += config.runners * math.exp(-squared / (2 * running)) / running
                weight *= presence[h] * presence[j] * math.exp(-mismatch / 2)
                weight /= (2 * math.pi * ahead) ** 2 * math.sqrt(along * across)
                total += weight
                if weight > best:
                    best, found[i] = weight, velocity
        if best < config.sure * total or best == 0:
            found[i] = np.nan
    return found
