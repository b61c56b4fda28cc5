"""Postprocessing: from linked detections to tracks, smoothed and with the frames between filled."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from footfall.core.config import MotionModel, TrackerConfig
from footfall.core.detections import Detections
from footfall.core.ranges import ragged_ranges
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.linking.chains import Chains
from footfall.linking.estimation.noise import motion_statistics
from footfall.linking.kalman import smooth as smooth_chains
from footfall.linking.kalman import smooth_points
from footfall.linking.measurements import DIFFUSION, Measurements, with_model

if TYPE_CHECKING:
    import shapely


def postprocess(
    detections: Detections,
    m: Measurements,
    tracks: Chains,
    timeline: Timeline,
    config: TrackerConfig,
    *,
    fill: bool,
    smooth: bool,
) -> Tracks:
    """Give each track a row at every frame of `timeline` that it spans. Track k has the id k + 1.

    Frames between consecutive steps always get rows; `fill` adds those where a person was missed.
    """
    # From here on, a detection is known by its place among the tracks' rows.
    used, own, owner = tracks.rows, np.arange(len(tracks.rows)), tracks.owner
    following = np.minimum(own + 1, tracks.bounds[1:][owner] - 1)
    step = m.step[used]
    time = m.time[used]
    if smooth:
        model = _smoothing_model(detections, m, tracks, config)
        if m.value.shape[1] == 2:
            position, velocity = (z[:, None].view(float) for z in smooth_points(model, tracks))
        else:
            position, velocity, _ = smooth_chains(model, tracks, m.value.shape[1])
    else:
        position, preceding = m.value.take(used, 0), np.maximum(own - 1, tracks.bounds[owner])
        around = np.maximum(time[following] - time[preceding], 1e-9)
        velocity = (position[following] - position[preceding]) / around[:, None]

    span, inside = time[following] - time, detections.inside[used]
    left = np.maximum(inside, inside[following]) < config.postprocess.edge
    bridged = (step[following] == step + 1) | (fill & ~(left & (span > config.postprocess.absence)))
    first = np.searchsorted(timeline.time, m.times)[step]
    start, moment = ragged_ranges(first, np.maximum(first[following] * bridged, first + 1))
    numbered = ~np.isnan(timeline.frame[moment])
    start, moment = start[numbered], moment[numbered]
    observed, source, when = moment == first[start], used[start], timeline.time[moment]
    value, rate = position.take(start, 0), velocity.take(start, 0)
    score = detections.score[source].astype(float)

    # A cubic through both ends. Over a long gap the velocities at its ends say less and less.
    filled = np.flatnonzero(~observed)
    begin = start[filled]
    end, seconds = following[begin], span[begin, None]
    share = (when[filled] - time[begin])[:, None] / seconds
    chord = (position[end] - position[begin]) / seconds
    trust = smooth / (1 + (seconds / config.motion.time_constant) ** 2)
    leaving, arriving = (trust * (velocity[side] - chord) for side in (begin, end))
    curve = share * (1 - share) * ((1 - share) * leaving - share * arriving)
    value[filled] += seconds * (share * chord + curve)
    rate[filled] = (
        chord + (1 - share) * (1 - 3 * share) * leaving + share * (3 * share - 2) * arriving
    )
    score[filled] += share[:, 0] * (detections.score[used[end]] - score[filled])

    xy, velocity, box = _from_channels(detections, m, when, value, rate)
    frame = timeline.frame[moment].astype(np.int64)
    columns = {name: column[source] for name, column in detections.columns.items()}
    rows = Tracks(
        frame, owner[start] + 1, xy, when, velocity, score, observed, box=box, columns=columns
    )
    if box is None or detections.camera is not None or not len(filled):
        return rows
    # A camera that turns away and back keeps who is who, but sees nobody beyond its picture.
    across = detections.xy[:, 0]
    shown = observed | ((xy[:, 0] >= across.min()) & (xy[:, 0] <= across.max()))
    return rows if shown.all() else rows[shown]


def _smoothing_model(
    detections: Detections, m: Measurements, tracks: Chains, config: TrackerConfig
) -> Measurements:
    """Allow for errors that last: if for a time T, their variance counts T / period times."""
    own = config.postprocess
    if m.value.shape[1] > 2:
        motion = m.motion.copy()
        motion[..., DIFFUSION] *= own.box_diffusion
        return m._replace(motion=motion)
    plain = with_model(m, detections, config.motion)
    measured = motion_statistics(plain, tracks, np.ones(len(detections)), config.points.lag)[1]
    model = MotionModel(*measured.mean((0, 1)))
    noise = model.noise * np.sqrt(own.point_error_time / m.period)
    noise = min(noise, max(own.most_point_noise, model.noise))
    speed = max(model.speed, config.motion.speed)
    return with_model(m, detections, config.motion._replace(noise=noise, speed=speed))


def _from_channels(
    detections: Detections, m: Measurements, time: np.ndarray, value: np.ndarray, rate: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return the positions, velocities and boxes that rows of channels stand for."""
    if value.shape[1] == 2:
        return value, rate, None
    xy, velocity, box = value[:, :2] @ m.axes, rate[:, :2] @ m.axes, np.empty(value.shape)
    box[:, 2], box[:, 3] = np.exp(value[:, 2] + value[:, 3]), np.exp(value[:, 2])
    if detections.camera is None:
        xy += m.shift.take(np.searchsorted(m.times, time), 0)
        xy[:, 1] += box[:, 3] / 2
        velocity[:, 1] += box[:, 3] / 2 * rate[:, 2]
    foot = xy if detections.camera is None else detections.camera.project(xy)[0]
    box[:, 0], box[:, 1] = foot[:, 0] - box[:, 2] / 2, foot[:, 1] - box[:, 3]
    return xy, velocity, box


def within(tracks: Tracks, area: shapely.Geometry | None) -> Tracks:
    """Keep the rows inside `area`, if there is one."""
    if area is None:
        return tracks
    import shapely  # Linking boxes takes less time than this import.

    return tracks[shapely.intersects_xy(area, *tracks.xy.T)]


def in_order(tracks: Tracks, numbers: dict[int, int] | None = None, given: int = 0) -> Tracks:
    """Sort the rows, and number the identities as they appear, after the `given` numbers.

    Identities that are in `numbers` keep theirs, and the others are added to it.
    """
    numbers = {} if numbers is None else numbers
    opens = np.diff(tracks.id, prepend=-1).nonzero()[0]
    for own in tracks.id[opens[np.argsort(tracks.frame[opens], kind="stable")]].tolist():
        if own not in numbers:
            numbers[own] = given = given + 1
    runs = np.array([numbers[own] for own in tracks.id[opens].tolist()], np.int64)
    identity = runs.repeat(np.diff(opens, append=len(tracks)))
    return replace(tracks, id=identity)[np.lexsort((identity, tracks.frame))]
