"""Scoring positions on the floor."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial.distance import cdist

from footfall.errors import FootfallError
from footfall.metrics.clear import count_clear
from footfall.metrics.frames import Frame, best_matches
from footfall.metrics.hota import hota
from footfall.metrics.identity import count_identity_matches
from footfall.tracks import Positions


@dataclass(frozen=True)
class Scores:
    """Rates are in percent, and NaN where there is nothing to divide by."""

    radius: float
    moda: float
    precision: float
    recall: float
    mota: float
    motp: float
    """The mean distance of a match, in metres."""
    idf1: float
    idp: float
    idr: float
    hota: float
    mostly_tracked: int
    mostly_lost: int
    people: int
    switches: int
    false: int
    missed: int


def score_ground(
    tracks: Positions,
    truth: Positions,
    *,
    radius: float = 0.5,
    frames: np.ndarray | None = None,
    area: shapely.Geometry | None = None,
) -> Scores:
    """Score the sorted `frames`, by default the truth's, matching within `radius` metres.

    People outside `area` are left out, as are the positions that match them or lie outside
    unmatched: someone on the boundary is then neither a miss nor a false alarm.
    """
    if not 0 < radius < math.inf:
        raise FootfallError(f"the radius must be a distance above 0, not {radius}")
    frames = np.unique(truth.frame) if frames is None else frames
    counted, kept = (
        np.isin(side.frame, frames) & (area is None or shapely.intersects_xy(area, *side.xy.T))
        for side in (truth, tracks)
    )
    everyone, detected = [], 0
    for true, found in zip(_rows(truth, frames), _rows(tracks, frames), strict=True):
        distance = cdist(truth.xy[true], tracks.xy[found]) / radius
        rows, columns = best_matches(distance)
        kept[found[columns]] = counted[true[rows]]
        detected += int(counted[true[rows]].sum())
        everyone.append((true, found, distance))
    true_id, found_id = _renumbered(truth.id, counted), _renumbered(tracks.id, kept)
    scored = [
        Frame(true_id[t[counted[t]]], found_id[f[kept[f]]], distance[counted[t]][:, kept[f]])
        for t, f, distance in everyone
    ]
    real, claimed = int(counted.sum()), int(kept.sum())
    clear, same = count_clear(scored), count_identity_matches(scored)
    return Scores(
        radius=radius,
        moda=_percent(2 * detected - claimed, real),
        precision=_percent(clear.matches, claimed),
        recall=_percent(clear.matches, real),
        mota=_percent(2 * clear.matches - claimed - clear.switches, real),
        motp=radius * clear.total_distance / clear.matches if clear.matches else math.nan,
        idf1=_percent(2 * same, real + claimed),
        idp=_percent(same, claimed),
        idr=_percent(same, real),
        hota=100 * hota(scored),
        mostly_tracked=clear.mostly_tracked,
        mostly_lost=clear.mostly_lost,
        people=len(np.unique(truth.id[counted])),
        switches=clear.switches,
        false=claimed - clear.matches,
        missed=real - clear.matches,
    )


def _rows(positions: Positions, frames: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(positions.frame, kind="stable")
    starts, stops = (np.searchsorted(positions.frame[order], frames + n) for n in (0, 1))
    return [order[start:stop] for start, stop in zip(starts, stops, strict=True)]


def _renumbered(identity: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.unique(identity[kept]), identity)


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else math.nan
