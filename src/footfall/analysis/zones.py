"""What people do in and around a zone: how fast they go, who waits, and who passes by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from footfall.analysis.events import Journeys, Visits, _within
from footfall.analysis.intervals import Intervals
from footfall.analysis.trajectories import Trajectories, changes, runs
from footfall.core.config.results import JourneyConfig
from footfall.core.recording import ROUNDING
from footfall.io.scene_file import Point


class Presence(NamedTuple):
    """The rows that are inside a zone."""

    id: np.ndarray
    time: np.ndarray
    speed: np.ndarray
    """Metres a second; NaN for a row with no neighbour."""


class Passes(NamedTuple):
    """Each person's first approach to a zone from outside it."""

    id: np.ndarray
    time: np.ndarray
    enters: np.ndarray
    """Whether they visit it, then or later."""


class ZoneUse(NamedTuple):
    presence: Presence
    waits: Visits
    """The part of each visit from when the person stops to when they last move off."""
    passes: Passes


def zone_use(
    trajectories: Trajectories,
    journeys: Journeys,
    visits: Visits,
    corners: Sequence[Point],
    scale: float,
    config: JourneyConfig,
) -> ZoneUse:
    """Measure one zone. `scale` is the true metres in one of the tracks'."""
    zone, rows = shapely.Polygon(corners), trajectories.rows
    inside = np.flatnonzero(_within(zone, rows.xy))
    speed, pace = (
        scale * np.hypot(*trajectories.velocities(seconds, inside).T)
        for seconds in (config.speed_window, config.wait_window)
    )
    slow = inside[pace < config.wait_speed]
    return ZoneUse(
        Presence(rows.id[inside], rows.time[inside], speed),
        _waits(rows.id[slow], rows.time[slow], visits, trajectories.step, config.shortest_wait),
        _passes(journeys, visits, zone, config.passing / scale),
    )


def _waits(who: np.ndarray, time: np.ndarray, visits: Visits, step: float, least: float) -> Visits:
    # Complex numbers sort by their real part and then by the other: by person and time.
    first, stop = (
        np.searchsorted(who + 1j * time, visits.id + 1j * (ends - step / 2))
        for ends in (visits.start, visits.end)
    )
    waits = (stop - first) * step > least - ROUNDING
    return Visits(visits.id[waits], time[first[waits]], time[stop[waits] - 1] + step)


def _passes(journeys: Journeys, visits: Visits, zone: shapely.Geometry, reach: float) -> Passes:
    """Someone who is first seen inside, and only walks away, has not passed by."""
    near = np.flatnonzero(_within(zone.buffer(reach), journeys.xy))
    outside = ~_within(zone, journeys.xy[near]) | journeys.added[near]
    who, time = journeys.id[near], journeys.time[near]
    first, _ = runs(changes(near - np.arange(len(near))) | journeys.opens[near])
    # At a low rate, someone who comes from further off may be inside at their first near row.
    first = first[outside[first] | ~journeys.opens[near[first]]]
    first = first[changes(who[first])]
    later = np.searchsorted(
        visits.id + 1j * visits.start, who[first] + 1j * (time[first] - ROUNDING)
    )
    return Passes(who[first], time[first], np.append(visits.id, -1)[later] == who[first])


def zone_measures(
    use: ZoneUse, intervals: Intervals, step: float, area: float
) -> dict[str, np.ndarray]:
    """Return the zone's figures in each interval. `area` is its m² that lie in the scene's area."""
    (_, time, speed), (_, start, end), (_, passed, enters) = use
    seen = intervals.holds(time)
    moving = seen & ~np.isnan(speed)
    moments, which, people = np.unique(time[moving], return_inverse=True, return_counts=True)
    mean, peak = intervals.in_progress(start, end, step)
    return {
        "density": intervals.per_second(intervals.total(time[seen]) * step) / (area or np.nan),
        "mean_speed": intervals.mean(moments, np.bincount(which, speed[moving]) / people),
        "waits": intervals.total(start),
        "mean_wait": intervals.mean(start, end - start),
        "longest_wait": intervals.highest(start, end - start),
        "mean_queue": mean,
        "peak_queue": peak,
        "passers_by": intervals.total(passed),
        "entered": intervals.total(passed[enters]),
        "share_entered": intervals.mean(passed, enters),
    }
