"""When people cross a line or visit a zone, with jitter and flicker taken out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from footfall.analysis.trajectories import Trajectories, changes, runs
from footfall.io.scene_file import Point

CLEAR = 0.25
"""Metres that a person must get past a line, or out of a zone, before they can be counted again."""
HOLD = 0.4
"""Seconds for which they must stay there, in two frames or more."""
_AWAY, _LOST = 2.0, 10.0
"""Seconds without a row that end a journey: at the edge of the area, and elsewhere."""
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


class Crossings(NamedTuple):
    id: np.ndarray
    time: np.ndarray
    inward: np.ndarray


class Visits(NamedTuple):
    id: np.ndarray
    start: np.ndarray
    end: np.ndarray


def find_journeys(trajectories: Trajectories, area: shapely.Geometry) -> Journeys:
    """Cut trajectories where a person is absent for long, and extend them over the area's edge.

    Someone who comes or goes at the edge gets one more row outside, so that a line there counts.
    """
    rows, step, (first, last) = trajectories.rows, trajectories.step, trajectories.stretches
    interior = area.buffer(-CLEAR)

    def carried_on(ends: np.ndarray, steps: float) -> np.ndarray:
        velocity = rows.velocity[ends]
        excess = np.maximum(np.linalg.norm(velocity, axis=1, keepdims=True) / _FASTEST, 1)
        return rows.xy[ends] + velocity / excess * steps * step

    def at_the_edge(ends: np.ndarray, steps: float) -> np.ndarray:
        here, there = rows.xy[ends].T, carried_on(ends, steps).T
        well_inside = shapely.contains_xy(interior, *here) & shapely.contains_xy(interior, *there)
        return shapely.intersects_xy(area, *here) & ~well_inside

    came, went = at_the_edge(first, -_STEPS_ON), at_the_edge(last, _STEPS_ON)
    absent = rows.time[first] - np.roll(rows.time[last], 1)
    begins = changes(rows.id[first]) | (absent > np.where(came | np.roll(went, 1), _AWAY, _LOST))
    entries, exits = first[begins & came], last[np.roll(begins, -1) & went]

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
    ways_out = shapely.shortest_line(area.buffer(1.2 * CLEAR).boundary, shapely.points(xy[added]))
    xy[added] = shapely.get_coordinates(ways_out)[::2]
    return Journeys(identity, time, xy, opens, added, step)


def find_crossings(journeys: Journeys, points: Sequence[Point]) -> Crossings:
    """Return the crossings of a line, with their times in seconds.

    One is counted between two stays on opposite sides that each last HOLD and get CLEAR of the
    line. Inward is from its left to its right.
    """
    turn, when = _raw_crossings(journeys, np.array(points))
    opens = journeys.opens | (turn != 0)
    first, last = runs(opens)
    frames, held = last - first + 1, _held(journeys, first, last)
    clear = _any(~_within(shapely.LineString(points).buffer(CLEAR), journeys.xy), first)
    # The ends of a journey are cut short, so less is asked of them.
    is_end = journeys.opens[first] | np.roll(journeys.opens[first], -1)
    sure_end = (frames > 1) | held | _any(journeys.added, first)
    firm = np.flatnonzero(np.where(is_end, sure_end, (frames > 1) & held & clear))

    journey, side = np.cumsum(journeys.opens[first])[firm], np.cumsum(turn[first])[firm]
    net = np.diff(side) * (np.diff(journey) == 0) * (clear[firm[1:]] | clear[firm[:-1]])
    rows = first[firm[1:][net != 0]]
    return Crossings(journeys.id[rows], when[rows], net[net != 0] > 0)


def find_visits(journeys: Journeys, corners: Sequence[Point]) -> Visits:
    """Return the visits to a zone, with their times in seconds.

    A stay counts if it lasts HOLD. A visit is a run of stays inside, and ends at a stay outside
    that gets CLEAR of the zone.
    """
    zone = shapely.Polygon(corners)
    inside = _within(zone, journeys.xy) & ~journeys.added
    first, last = runs(journeys.opens | changes(inside))
    clear = _any(~_within(zone.buffer(CLEAR), journeys.xy), first)
    firm = (last > first) & _held(journeys, first, last)
    stays = np.flatnonzero(firm & inside[first])
    visit = np.cumsum(journeys.opens[first] | (firm & clear))[stays]
    arrives, leaves = runs(changes(visit))
    start, end = first[stays[arrives]], last[stays[leaves]]
    return Visits(journeys.id[start], journeys.time[start], journeys.time[end] + journeys.step)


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


def _held(journeys: Journeys, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    return (journeys.time[last] - journeys.time[first] + journeys.step).round(2) >= HOLD


def _any(flags: np.ndarray, first: np.ndarray) -> np.ndarray:
    return np.logical_or.reduceat(flags, first)


def _within(shape: shapely.Geometry, xy: np.ndarray) -> np.ndarray:
    (left, bottom, right, top), (x, y) = shape.bounds, xy.T
    # Most rows are nowhere near, and comparisons cost far less than shapely does.
    within = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
    within[within] = shapely.intersects_xy(shape, x[within], y[within])
    return within
