"""Scoring positions on the floor."""

import math

import numpy as np
import shapely
from scipy.spatial.distance import cdist

from footfall.errors import FootfallError
from footfall.metrics.frames import Frame, best_matches, identified, pair_up
from footfall.metrics.scores import Scores, summarise
from footfall.tracks import Positions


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
    return summarise(ground_frames(tracks, truth, frames, radius, area), radius, trackeval=False)


def ground_frames(
    tracks: Positions,
    truth: Positions,
    frames: np.ndarray,
    radius: float,
    area: shapely.Geometry | None = None,
) -> list[Frame]:
    """People outside `area` are left out, as are the positions that match them or lie outside
    unmatched: someone on the boundary is then neither a miss nor a false alarm.
    """
    counted, kept = (
        np.isin(side.frame, frames) & (area is None or shapely.intersects_xy(area, *side.xy.T))
        for side in (truth, tracks)
    )
    paired = pair_on_floor(tracks, truth, frames, radius)
    for true, found, distance, *_ in paired if area is not None else ():
        rows, columns = best_matches(distance)
        kept[found[columns]] = counted[true[rows]]
    return identified(paired, tracks, truth, kept, counted)


def pair_on_floor(
    tracks: Positions, truth: Positions, frames: np.ndarray, radius: float
) -> list[Frame]:
    if not 0 < radius < math.inf:
        raise FootfallError(f"the radius must be a distance above 0, not {radius}")
    # Feet above the horizon have no place on the floor, and match nobody.
    here, there = np.nan_to_num(truth.xy, nan=1e12), np.nan_to_num(tracks.xy, nan=-1e12)
    return pair_up(tracks, truth, frames, lambda t, f: cdist(here[t], there[f]) / radius)
