"""Scoring positions on the floor."""

import math
from typing import TYPE_CHECKING

import numpy as np

from footfall.core.tracks import Positions
from footfall.errors import FootfallError
from footfall.metrics.assignment import fullest
from footfall.metrics.frames import Frames, pair_up
from footfall.metrics.scores import Scores, summarise

if TYPE_CHECKING:
    import shapely


def score_ground(
    tracks: Positions,
    truth: Positions,
    *,
    radius: float = 0.5,
    frames: np.ndarray | None = None,
    area: shapely.Geometry | None = None,
) -> Scores:
    """Score the sorted `frames`, by default the truth's, matching within `radius` metres."""
    frames = np.unique(truth.frame) if frames is None else frames
    return summarise([ground_frames(tracks, truth, frames, radius, area)], radius, trackeval=False)


def ground_frames(
    tracks: Positions,
    truth: Positions,
    numbers: np.ndarray,
    radius: float,
    area: shapely.Geometry | None = None,
) -> Frames:
    """Pair up positions within `radius` metres, inside `area` if it is given.

    People outside it are left out, as are the positions that match them or lie outside unmatched:
    someone on the boundary is then neither a miss nor a false alarm.
    """
    paired = pair_on_floor(tracks, truth, numbers, radius)
    if area is None:
        return paired
    import shapely

    counted = shapely.intersects_xy(area, *truth.xy[paired.true.row].T)
    kept = shapely.intersects_xy(area, *tracks.xy[paired.found.row].T)
    one, other, distance = paired.close()
    matched = fullest(one, other, distance)
    kept[other[matched]] = counted[one[matched]]
    return paired.only(counted, kept)


def pair_on_floor(
    tracks: Positions, truth: Positions, numbers: np.ndarray, radius: float
) -> Frames:
    """Pair up positions by their distance over `radius`. One that is NaN matches nobody."""
    if not 0 < radius < math.inf:
        raise FootfallError(f"the radius must be a distance above 0, not {radius}")

    def distance(true: np.ndarray, found: np.ndarray) -> np.ndarray:
        x, y = (truth.xy.take(true, 0) - tracks.xy.take(found, 0)).T
        return np.sqrt(x * x + y * y) / radius

    here, there = truth.xy[:, 0], tracks.xy[:, 0]
    extents = (here - radius, here + radius), (there - radius, there + radius)
    return pair_up(tracks, truth, numbers, extents, distance)
