"""From linked detections to tracks: smoothing, and rows for the frames in between."""

from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from footfall.core.detections import Detections
from footfall.core.tracks import Tracks
from footfall.linking.chains import BoundedPaths, Paths
from footfall.linking.motion import Gait, as_complex, noise, smooth_along
from footfall.linking.restoring import restored, smoothed

if TYPE_CHECKING:
    import shapely

_ERROR_SECONDS = 2.0
"""A detection's error drifts, so that it weighs as much as the step-to-step jitter of this long."""
_MOST_DRIFT = 0.2
"""Metres. Smoothing for more than this cuts corners."""
_AT_THE_EDGE = 1.0
_OUT_OF_SIGHT = 1.5
"""Someone lost and found at the edge more than these seconds apart had left: no path is made up."""


class Moments(Protocol):
    """The times to report and their frame numbers, as a scene's timeline has them."""

    @property
    def time(self) -> np.ndarray: ...

    @property
    def frame(self) -> np.ndarray: ...


def finish(
    detections: Detections, paths: Paths, timeline: Moments, *, fill: bool, smooth: bool
) -> Tracks:
    """Give each path a row at every frame of `timeline` that it spans.

    Frames between consecutive steps always get rows; `fill` adds those where a person was missed.
    """
    # From here on the paths' detections lie end to end, and are known by their place there.
    used = np.concatenate([np.empty(0, np.int64), *paths])
    bounds = np.cumsum([0, *map(len, paths)])
    identity, own = np.repeat(np.arange(len(paths)) + 1, np.diff(bounds)), np.arange(len(used))
    before, after = own - 1, own + 1
    before[bounds[:-1]] = after[bounds[1:] - 1] = -1
    following, step = np.where(after < 0, own, after), detections.step[used]
    time, survey = detections.times[step], detections.survey
    span = time[following] - time
    position = (detections.xy if survey is None else survey.seen.value).take(used, 0)
    if not smooth:
        preceding = np.where(before < 0, own, before)
        around = np.maximum(time[following] - time[preceding], 1e-9)
        velocity = (position[following] - position[preceding]) / around[:, None]
    elif survey is not None:
        position, velocity = smoothed(detections, survey, used, bounds)
    else:
        gait = Gait(jitter=_drifting_error(time, as_complex(position), before, after))
        variance = noise(detections, gait)[used]
        states = smooth_along(before, after, time, as_complex(position), variance, gait)
        position, velocity = (np.column_stack([part.real, part.imag]) for part in states)

    inside = detections.inside[used]
    left = (np.maximum(inside, inside[following]) < _AT_THE_EDGE) & (span > _OUT_OF_SIGHT)
    bridged = (step[following] == step + 1) | (fill & ~left)
    first = np.searchsorted(timeline.time, detections.times)[step]
    counts = np.where(bridged, np.maximum(first[following] - first, 1), 1)
    start = np.repeat(own, counts)
    moment = np.arange(len(start)) + (first - np.cumsum(counts) + counts)[start]
    numbered = ~np.isnan(timeline.frame[moment])
    start, moment = start[numbered], moment[numbered]
    observed, source = moment == first[start], used[start]
    place, speed = position.take(start, 0), velocity.take(start, 0)
    score = detections.score[source].astype(float)

    # A cubic through both ends. Over a long gap the velocities at its ends say less and less.
    filled = np.flatnonzero(~observed)
    begin = start[filled]
    end, seconds = following[begin], span[begin, None]
    share = (timeline.time[moment[filled]] - time[begin])[:, None] / seconds
    chord = (position[end] - position[begin]) / seconds
    trust = smooth / (1 + (seconds / Gait().persistence) ** 2)
    leaving, arriving = (trust * (velocity[side] - chord) for side in (begin, end))
    bend = share * (1 - share) * ((1 - share) * leaving - share * arriving)
    place[filled] += seconds * (share * chord + bend)
    speed[filled] = (
        chord + (1 - share) * (1 - 3 * share) * leaving + share * (3 * share - 2) * arriving
    )
    score[filled] += share[:, 0] * (detections.score[used[end]] - score[filled])

    if survey is None:
        box = None if detections.box is None else detections.box[source]
    else:
        place, speed, box = restored(detections, survey, timeline.time[moment], place, speed)
    tracks = Tracks(
        timeline.frame[moment].astype(np.int64),
        *(identity[start], place, timeline.time[moment], speed, score, observed),
        box=box,
        columns={name: column[source] for name, column in detections.columns.items()},
        optimality=paths.optimality if isinstance(paths, BoundedPaths) else None,
    )
    if survey is None or box is None or detections.camera is not None or not len(filled):
        return tracks
    # A camera that turns away and back keeps who is who, but sees nobody beyond its picture.
    across = place[:, 0]
    shown = observed | (
        (across >= detections.xy[:, 0].min()) & (across <= detections.xy[:, 0].max())
    )
    return tracks if shown.all() else tracks[shown]


def _drifting_error(
    time: np.ndarray, position: np.ndarray, before: np.ndarray, after: np.ndarray
) -> float:
    """Estimate how much to smooth, from how far detections lie off their neighbours' line."""
    middle = np.flatnonzero((before >= 0) & (after >= 0))
    if not len(middle):
        return Gait().jitter
    first, last = before[middle], after[middle]
    span = time[last] - time[first]
    between = (
        position[first] + (position[last] - position[first]) * (time[middle] - time[first]) / span
    )
    # For noise of deviation s on each axis, the median of this distance is 1.44 s.
    jitter = np.median(np.abs(position[middle] - between)) / 1.44
    drift = jitter * np.sqrt(_ERROR_SECONDS / (np.median(span) / 2))
    return float(np.clip(drift, 0.01, max(_MOST_DRIFT, jitter)))


def within(tracks: Tracks, area: shapely.Geometry | None) -> Tracks:
    if area is None:
        return tracks
    import shapely  # Linking boxes takes less time than this import.

    return tracks[shapely.intersects_xy(area, *tracks.xy.T)]


def in_order(tracks: Tracks) -> Tracks:
    """Number the identities from 1 as they appear, and sort the rows."""
    by_frame = np.argsort(tracks.frame, kind="stable")
    first = np.full(tracks.id.max(initial=0) + 1, len(tracks))
    first[tracks.id[by_frame[::-1]]] = np.arange(len(tracks))[::-1]
    identity = np.argsort(np.argsort(first))[tracks.id] + 1
    return replace(tracks, id=identity)[np.lexsort((identity, tracks.frame))]
