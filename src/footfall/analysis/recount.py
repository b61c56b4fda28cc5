"""Counting the same tracks again and again, as a line or a zone is moved."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely

from footfall.analysis.events import CLEAR, Journeys, find_crossings, find_journeys, find_visits
from footfall.analysis.trajectories import Trajectories
from footfall.core.jit import fast_kernel
from footfall.core.tracks import Tracks
from footfall.io.scene_file import Point

_PIECES, _PIECE_SECONDS, _PIECE_STEP = 300, 20.0, 0.4
"""How many pieces of path are drawn, how long each is, and the seconds between its points."""
_COLUMNS = "id", "time", "xy", "opens", "added"


class Recounter:
    """Gives the totals that `count_people` would, by its rules, from the few rows that matter."""

    def __init__(self, tracks: Tracks) -> None:
        self._groups = list(Trajectories.in_groups(tracks))
        self._journeys = lru_cache(1)(self._find_journeys)

    def line(self, points: Sequence[Point], area: shapely.Geometry) -> tuple[int, int]:
        """Return the crossings inward and outward."""
        found = [find_crossings(near, points).inward for near in self._near(points, area)]
        inward = np.concatenate(found)
        return int(inward.sum()), int((~inward).sum())

    def zone(self, corners: Sequence[Point], area: shapely.Geometry) -> tuple[int, float]:
        """Return the number of visits, and their mean length in seconds."""
        found = [find_visits(near, corners) for near in self._near([*corners, corners[0]], area)]
        dwell = np.concatenate([visits.end - visits.start for visits in found])
        return len(dwell), float(dwell.mean()) if len(dwell) else np.nan

    def paths(self) -> list[np.ndarray]:
        """Return the (n, 2) places along a fair sample of the paths; all, if they are few."""
        pieces = []
        for group in self._groups:
            stride = max(round(_PIECE_STEP / group.step), 1)
            length = stride * round(_PIECE_SECONDS / _PIECE_STEP)
            pieces += [
                group.rows.xy[start : min(start + length, last) + 1 : stride]
                for first, last in zip(*group.stretches, strict=True)
                for start in range(first, last, length)
            ]
        chosen = np.random.default_rng(0).permutation(len(pieces))[:_PIECES]
        return [pieces[number] for number in chosen]

    def _find_journeys(self, area: shapely.Geometry) -> list[tuple[Journeys, np.ndarray]]:
        """Return each group's journeys, and the rows at their ends, which always count."""
        found = []
        for group in self._groups:
            journeys = find_journeys(group, area)
            ends = journeys.opens | np.roll(journeys.opens, -1)
            found.append(
                (journeys, ends | np.roll(journeys.added, 1) | np.roll(journeys.added, -1))
            )
        return found

    def _near(self, outline: Sequence[Point], area: shapely.Geometry) -> list[Journeys]:
        thinned = []
        for journeys, fixed in self._journeys(area):
            rows = _rows_that_matter(journeys.xy, fixed, np.array(outline, float), CLEAR)
            columns = {name: getattr(journeys, name).take(rows, 0) for name in _COLUMNS}
            thinned.append(journeys._replace(**columns))
        return thinned


@fast_kernel
def _rows_that_matter(
    xy: np.ndarray, fixed: np.ndarray, outline: np.ndarray, clear: float
) -> np.ndarray:
    """Keep only the first and the last row of each run that stays in a disc `clear` of an outline.

    Such a run is on one side throughout, and a straight step from end to end stays in its disc.
    """
    rows, count, row = np.empty(len(xy), np.int64), 0, 0
    while row < len(xy):
        rows[count], count = row, count + 1
        x, y, nearest = xy[row, 0], xy[row, 1], np.inf
        for end in range(1, len(outline)):
            dx, dy = outline[end, 0] - outline[end - 1, 0], outline[end, 1] - outline[end - 1, 1]
            ax, ay = x - outline[end - 1, 0], y - outline[end - 1, 1]
            along = min(max((ax * dx + ay * dy) / (dx * dx + dy * dy + 1e-18), 0.0), 1.0)
            nearest = min(nearest, (ax - along * dx) ** 2 + (ay - along * dy) ** 2)
        room, last = max(np.sqrt(nearest) - 1.01 * clear, 0.0) ** 2, row + 1
        while last + 1 < len(xy) and not fixed[last]:
            if (xy[last, 0] - x) ** 2 + (xy[last, 1] - y) ** 2 >= room:
                break
            if (xy[last + 1, 0] - x) ** 2 + (xy[last + 1, 1] - y) ** 2 >= room:
                break
            last += 1
        row = last
    return rows[:count]
