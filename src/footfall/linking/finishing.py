"""From linked detections to tracks: smoothing, and rows for the frames in between."""

import numpy as np

from footfall.detections import Detections
from footfall.linking.chains import Paths, neighbours
from footfall.linking.motion import Gait, as_complex, noise, smooth_along
from footfall.scene.clock import Timeline
from footfall.tracks import Tracks

_ERROR_SECONDS = 8.0
"""A detection's error drifts, so that it weighs as much as the step-to-step jitter of this long."""
_AT_THE_EDGE = 1.0
_OUT_OF_SIGHT = 1.5
"""Someone lost and found at the edge more than these seconds apart had left: no path is made up."""


def finish(
    detections: Detections, paths: Paths, timeline: Timeline, *, fill: bool, smooth: bool
) -> Tracks:
    """Give each path a row at every frame of `timeline` that it spans.

    Frames between consecutive steps always get rows; `fill` adds those where a person was missed.
    """
    time, position = detections.time, as_complex(detections.xy)
    before, after = neighbours(paths, len(detections))
    identity = np.zeros(len(detections), np.int64)
    for number, path in enumerate(paths, 1):
        identity[path] = number
    used = np.flatnonzero(identity)
    following = np.where(after < 0, np.arange(len(after)), after)
    span = time[following] - time
    if smooth:
        gait = Gait(jitter=_drifting_error(detections, before, after))
        variance = noise(detections, gait)
        position, velocity = smooth_along(before, after, time, position, variance, gait)
    else:
        preceding = np.where(before < 0, np.arange(len(before)), before)
        around = np.maximum(time[following] - time[preceding], 1e-9)
        velocity = (position[following] - position[preceding]) / around

    inside = np.maximum(detections.inside, detections.inside[following])
    left = (inside < _AT_THE_EDGE) & (span > _OUT_OF_SIGHT)
    bridged = (detections.step[following] == detections.step + 1) | (fill & ~left)
    first = np.searchsorted(timeline.time, time)
    counts = np.where(bridged, np.maximum(first[following] - first, 1), 1)[used]
    start = np.repeat(used, counts)
    moment = first[start] + np.arange(len(start)) - np.repeat(np.cumsum(counts) - counts, counts)
    stop, seconds = following[start], np.maximum(span[start], 1e-9)
    share = (timeline.time[moment] - time[start]) / seconds

    # A cubic through both ends. Over a long gap the velocities at its ends say less and less.
    chord = (position[stop] - position[start]) / seconds
    trust = smooth / (1 + (seconds / Gait().persistence) ** 2)
    leaving, arriving = (trust * (velocity[end] - chord) for end in (start, stop))
    bend = share * (1 - share) * ((1 - share) * leaving - share * arriving)
    place = position[start] + seconds * (share * chord + bend)
    speed = chord + (1 - share) * (1 - 3 * share) * leaving + share * (3 * share - 2) * arriving
    observed = moment == first[start]
    speed = np.where(observed, velocity[start], speed)
    score = (1 - share) * detections.score[start] + share * detections.score[stop]

    frame = timeline.frame[moment]
    xy, motion = (np.column_stack([values.real, values.imag]) for values in (place, speed))
    number = np.nan_to_num(frame).astype(np.int64)
    tracks = Tracks(number, identity[start], xy, timeline.time[moment], motion, score, observed)
    return tracks[~np.isnan(frame)]


def _drifting_error(detections: Detections, before: np.ndarray, after: np.ndarray) -> float:
    """Estimate how much to smooth, from how far detections lie off their neighbours' line."""
    time, position = detections.time, as_complex(detections.xy)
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
    return float(np.clip(jitter * np.sqrt(_ERROR_SECONDS / (np.median(span) / 2)), 0.01, 0.4))


def in_order(tracks: Tracks) -> Tracks:
    """Number the identities from 1 as they appear, and sort the rows."""
    tracks = tracks[np.argsort(tracks.frame, kind="stable")]
    _, first, inverse = np.unique(tracks.id, return_index=True, return_inverse=True)
    tracks.id[:] = np.argsort(np.argsort(first))[inverse] + 1
    return tracks[np.lexsort((tracks.id, tracks.frame))]
