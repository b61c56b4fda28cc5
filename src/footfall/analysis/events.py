"""When people cross a line or visit a zone, with jitter and flicker taken out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from footfall.analysis.trajectories import Trajectories, changes, runs
from footfall.core.recording import ROUNDING
from footfall.io.scene_file import Point

CLEAR = 0.25
"""Metres that a person must get past a line, or out of a zone, before they can be counted again."""
HOLD = 0.4
"""Seconds for which they must stay there, in two frames or more."""
_OUT, _AWAY, _LOST = 0.5, 2.0, 10.0
"""Seconds without a row that end a journey: after walking out, at the area's edge, elsewhere."""
_STEPS_ON, _FASTEST = 1.5, 4.0
"""How far past the end of a track to look for the edge, and at most at how many metres a second."""


class Journeys(NamedTuple):
    """Rows by person and time. Within a journey, a person goes straight from row to row."""

    id: np.ndarray
    time: np.ndarray
    xy: np.ndarray
    opens: np.ndarray
    added: np.ndarray
    """True for a step over the edge of the area, where tracks have no rows."""
    step: float
    ongoing: np.ndarray = np.empty(0, np.int64)
    """The people whose last journey may get more rows."""


class Stays(NamedTuple):
    """Journeys, cut wherever they pass one line or one zone's border, by person and time."""

    id: np.ndarray
    opens: np.ndarray
    """True for a journey's first."""
    begins: np.ndarray
    """False for one that only continues the one before it."""
    turn: np.ndarray
    """The net inward crossings of a line on the way to it."""
    when: np.ndarray
    """The time of those."""
    inside: np.ndarray
    """Whether it is in the zone."""
    first: np.ndarray
    last: np.ndarray
    """The times of its first and last rows."""
    frames: np.ndarray
    clear: np.ndarray
    """Whether it gets CLEAR of the line, or out of the zone."""
    added: np.ndarray

    def take(self, chosen: np.ndarray) -> Stays:
        """Return some of them."""
        return Stays(*(column[chosen] for column in self))

    def merged(self) -> Stays:
        """Join each that does not begin anew to the one before it."""
        first, last = runs(self.begins)
        return self.take(first)._replace(
            last=self.last[last],
            frames=np.add.reduceat(self.frames, first),
            clear=np.logical_or.reduceat(self.clear, first),
            added=np.logical_or.reduceat(self.added, first),
        )

    def held(self, step: float) -> np.ndarray:
        """Mark those that last HOLD."""
        return (self.last - self.first + step).round(2) >= HOLD


class Crossings(NamedTuple):
    id: np.ndarray
    time: np.ndarray
    inward: np.ndarray


class Visits(NamedTuple):
    id: np.ndarray
    start: np.ndarray
    end: np.ndarray


def find_journeys(
    trajectories: Trajectories, area: shapely.Geometry, now: float = np.inf
) -> Journeys:
    """Cut trajectories where a person is absent for long, and extend them over the area's edge.

    Someone who comes or goes at the edge gets one more row outside, so that a line there counts.
    If rows may still come from the time `now`, those who are not yet absent for long get none.
    """
    rows, step, (first, last) = trajectories.rows, trajectories.step, trajectories.stretches
    interior, beyond = area.buffer(-CLEAR), area.buffer(1.2 * CLEAR)

    def carried_on(ends: np.ndarray, steps: float) -> np.ndarray:
        velocity = rows.velocity[ends]
        excess = np.maximum(np.linalg.norm(velocity, axis=1, keepdims=True) / _FASTEST, 1)
        return rows.xy[ends] + velocity / excess * steps * step

    def at_the_edge(ends: np.ndarray, steps: float) -> np.ndarray:
        here, there = rows.xy[ends].T, carried_on(ends, steps).T
        well_inside = shapely.contains_xy(interior, *here) & shapely.contains_xy(interior, *there)
        return shapely.intersects_xy(area, *here) & ~well_inside

    came, went = at_the_edge(first, -_STEPS_ON), at_the_edge(last, _STEPS_ON)
    walked_out = went & ~shapely.intersects_xy(beyond, *carried_on(last, 1 + _OUT / step).T)
    patience = np.select([walked_out, went], [max(_OUT, 2.5 * step), _AWAY], _LOST)
    absent = rows.time[first] - np.roll(rows.time[last], 1)
    longest = np.minimum(np.roll(patience, 1), np.where(came, _AWAY, _LOST))
    newcomer = changes(rows.id[first])
    begins = newcomer | (absent > longest + ROUNDING)
    ongoing = np.roll(newcomer, -1) & (now - rows.time[last] <= patience + ROUNDING)
    entries, exits = first[begins & came], last[np.roll(begins, -1) & went & ~ongoing]

    copies = np.ones(len(rows), int)
    copies[entries] += 1
    copies[exits] += 1
    ends = np.cumsum(copies)
    starts = ends - copies
    identity, time, xy = (np.repeat(column, copies, 0) for column in (rows.id, rows.time, rows.xy))
    opens, added = np.zeros((2, len(time)), bool)
    opens[starts[first[begins]]] = added[starts[entries]] = added[ends[exits] - 1] = True
    xy[starts[entries]] = carried_on(entries, -_STEPS_ON)
    xy[ends[exits] - 1] = carried_on(exits, _STEPS_ON)
    ways_out = shapely.shortest_line(beyond.boundary, shapely.points(xy[added]))
    xy[added] = shapely.get_coordinates(ways_out)[::2]
    return Journeys(identity, time, xy, opens, added, step, rows.id[last[ongoing]])


def find_crossings(journeys: Journeys, points: Sequence[Point]) -> Crossings:
    """Return the crossings of a line, with their times in seconds.

    One is counted between two stays on opposite sides that each last HOLD and get CLEAR of the
    line. Inward is from its left to its right.
    """
    return crossings_of(beside_line(journeys, points).merged(), journeys)[0]


def find_visits(journeys: Journeys, corners: Sequence[Point]) -> Visits:
    """Return the visits to a zone, with their times in seconds.

    A stay counts if it lasts HOLD. A visit is a run of stays inside, and ends at a stay outside
    that gets CLEAR of the zone.
    """
    return visits_of(beside_zone(journeys, corners).merged(), journeys)[0]


def beside_line(journeys: Journeys, points: Sequence[Point]) -> Stays:
    """Return a stay for each row, to be merged."""
    turn, when = _raw_crossings(journeys, np.array(points))
    clear = ~_within(shapely.LineString(points).buffer(CLEAR), journeys.xy)
    return _row_stays(journeys, turn != 0, clear)._replace(turn=turn, when=when)


def beside_zone(journeys: Journeys, corners: Sequence[Point]) -> Stays:
    """Return a stay for each row, to be merged."""
    zone = shapely.Polygon(corners)
    inside = _within(zone, journeys.xy) & ~journeys.added
    clear = ~_within(zone.buffer(CLEAR), journeys.xy)
    return _row_stays(journeys, changes(inside), clear)._replace(inside=inside)


def crossings_of(stays: Stays, journeys: Journeys) -> tuple[Crossings, np.ndarray]:
    """Return the crossings that no later row can undo, and mark the stays that are firm."""
    long, held, clear = stays.frames > 1, stays.held(journeys.step), stays.clear
    # The ends of a journey are cut short, so less is asked of them.
    is_end = stays.opens | (np.roll(stays.opens, -1) & ~still_going(stays, journeys))
    is_firm = np.where(is_end, long | held | stays.added, long & held & clear)
    firm = np.flatnonzero(is_firm)

    journey, side = np.cumsum(stays.opens)[firm], np.cumsum(stays.turn)[firm]
    net = np.diff(side) * (np.diff(journey) == 0) * (clear[firm[1:]] | clear[firm[:-1]])
    after = firm[1:][net != 0]
    return Crossings(stays.id[after], stays.when[after], net[net != 0] > 0), is_firm


def visits_of(stays: Stays, journeys: Journeys) -> tuple[Visits, np.ndarray, np.ndarray]:
    """Return the visits so far, each one's first and last stay as (n, 2), and which may go on."""
    firm = (stays.frames > 1) & stays.held(journeys.step)
    inside = np.flatnonzero(firm & stays.inside)
    number = np.cumsum(stays.opens | (firm & stays.clear))
    ends = inside[np.column_stack(runs(changes(number[inside])))]
    first, last = ends.T
    visits = Visits(stays.id[first], stays.first[first], stays.last[last] + journeys.step)
    return visits, ends, np.isin(number[last], number[still_going(stays, journeys)])


def still_going(stays: Stays, journeys: Journeys) -> np.ndarray:
    """Mark the latest stay of each journey that has not ended."""
    return np.roll(changes(stays.id), -1) & np.isin(stays.id, journeys.ongoing)


def _row_stays(journeys: Journeys, passes: np.ndarray, clear: np.ndarray) -> Stays:
    identity, time, _, opens, added, *_ = journeys
    turn, inside, frames = (np.broadcast_to(value, len(time)) for value in (0, False, 1))
    return Stays(
        identity, opens, opens | passes, turn, time, inside, time, time, frames, clear, added
    )


def _raw_crossings(journeys: Journeys, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each row, the net inward crossings on the way to it, and their time."""
    xy, time = journeys.xy, journeys.time
    turn, when = np.zeros(len(time), np.int8), time.copy()
    for start, end in pairwise(points):
        leftward = _cross(end - start, xy) - _cross(end - start, start)
        rows = np.flatnonzero(changes(leftward > 0) & ~journeys.opens)
        before = xy[rows - 1]
        move = xy[rows] - before
        rows = rows[(_cross(move, start - before) > 0) != (_cross(move, end - before) > 0)]
        turn[rows] += np.where(leftward[rows] > 0, -1, 1)
        beyond = leftward[rows] / (leftward[rows] - leftward[rows - 1])
        when[rows] = time[rows] - beyond * (time[rows] - time[rows - 1])
    return turn, when


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _within(shape: shapely.Geometry, xy: np.ndarray) -> np.ndarray:
    (left, bottom, right, top), (x, y) = shape.bounds, xy.T
    # Most rows are nowhere near, and comparisons cost far less than shapely does.
    within = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
    within[within] = shapely.intersects_xy(shape, x[within], y[within])
    return within
