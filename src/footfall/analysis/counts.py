"""Crossings, visits, occupancy, journeys and waiting, as tables."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl
import shapely

from footfall.analysis.events import (
    CLEAR,
    Crossings,
    Visits,
    find_crossings,
    find_journeys,
    find_visits,
)
from footfall.analysis.intervals import Intervals, interval_edges
from footfall.analysis.journeys import Stops, Trips, journey_table, spread
from footfall.analysis.maps import floor_maps
from footfall.analysis.trajectories import Trajectories
from footfall.analysis.zones import ZoneUse, zone_measures, zone_use
from footfall.core.config.results import JourneyConfig
from footfall.core.health import Health
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.io.scene_file import Line, Zone

logger = logging.getLogger(__name__)
type Key = tuple[str, str]
"""The kind and the name of a line or zone."""
_SAMPLED_ROWS = 50_000
_FAR = 1.0
"""Metres from every track at which a line or zone may be misplaced, or out of sight."""
_INTERVAL = {"name": pl.String, "kind": pl.String, "start": pl.Float64, "end": pl.Float64}
_COLUMNS = pl.Schema(
    _INTERVAL
    | dict.fromkeys(("in", "out", "visits", "peak_occupancy"), pl.Int64)
    | dict.fromkeys(("mean_occupancy", "mean_dwell", "longest_dwell", "covered"), pl.Float64)
)
_MEASURES = pl.Schema(
    _INTERVAL
    | dict.fromkeys(("flow", "density", "mean_speed"), pl.Float64)
    | {"waits": pl.Int64, "mean_wait": pl.Float64, "longest_wait": pl.Float64}
    | {"mean_queue": pl.Float64, "peak_queue": pl.Int64, "passers_by": pl.Int64}
    | {"entered": pl.Int64, "share_entered": pl.Float64, "covered": pl.Float64}
)
_EVENT_COLUMNS = pl.Schema(
    {"name": pl.String, "event": pl.String, "id": pl.Int64, "start": pl.Float64, "end": pl.Float64}
)
_DURATIONS = pl.Schema({"name": pl.String, "kind": pl.String, "seconds": pl.Float64})


@dataclass(frozen=True, eq=False)
class Counts:
    """Times are seconds on the scene's clock. Tables list the lines, then the zones."""

    lines: list[tuple[Line, Crossings]]
    zones: list[tuple[Zone, Visits]]
    edges: np.ndarray
    """The start of each interval, and the end of the last."""
    step: float
    covered: np.ndarray
    """(n, 2): the start and end of each stretch that was watched. The rest has no data."""
    blind: dict[Key, str]
    """Why nobody could be counted there, for each such line or zone."""
    start: datetime | None = None
    """The wall clock at time 0."""
    unseen: dict[Key, np.ndarray] = field(default_factory=dict)
    """(n, 2): the stretches in which no sound camera saw a line or zone. They have no data."""
    uses: dict[str, tuple[ZoneUse, float]] = field(default_factory=dict)
    """What went on in each zone, and its m², if the tracks were at hand and not just events."""
    tracks: Tracks | None = None
    scale: float = 1.0
    """The true metres in one of the tracks', where a floor plan says so."""
    config: JourneyConfig = JourneyConfig()

    @property
    def intervals(self) -> pl.DataFrame:
        """A row for each line or zone and interval."""
        return self._table(self.edges, _COLUMNS)

    @property
    def totals(self) -> pl.DataFrame:
        """A row for each line or zone."""
        return self._table(self.edges[[0, -1]], _COLUMNS)

    @property
    def measures(self) -> pl.DataFrame:
        """Flow, density, speed, waiting and passers-by, for each line or zone and interval."""
        return self._table(self.edges, _MEASURES)

    @property
    def overall(self) -> pl.DataFrame:
        """The `measures` of the whole time."""
        return self._table(self.edges[[0, -1]], _MEASURES)

    @property
    def events(self) -> pl.DataFrame:
        """A row for each crossing and visit, in order of time."""
        parts = [
            {"name": line.name, "event": np.where(inward, "in", "out"), "id": who, "start": time}
            for line, (who, time, inward) in self.lines
            if len(who)
        ]
        parts += [
            {"name": zone.name, "event": "visit"} | visits._asdict()
            for zone, visits in self.zones
            if len(visits.id)
        ]
        return _stacked(parts, _EVENT_COLUMNS).sort("start", maintain_order=True)

    @property
    def journeys(self) -> pl.DataFrame:
        """A row for each pair of lines or zones that people went between, with travel times."""
        return journey_table(Trips.of(self.stops), self.places)

    @property
    def trips(self) -> pl.DataFrame:
        """A row for each time that someone went from a line or zone to another, or back to it."""
        return Trips.of(self.stops).table(self.places)

    @property
    def durations(self) -> pl.DataFrame:
        """The number and the spread of each zone's stays, and of its waits, in seconds."""
        found = [(zone.name, "stay", visits) for zone, visits in self.zones]
        found += [(name, "wait", use.waits) for name, (use, _) in self.uses.items()]
        parts = [
            {"name": name, "kind": kind, "seconds": end - start if len(start) else [np.nan]}
            for name, kind, (_, start, end) in found
            if len(start) or self.watched(("zone", name), self.edges[[0, -1]]).covered.any()
        ]
        groups = _stacked(parts, _DURATIONS).group_by("name", "kind", maintain_order=True)
        number = pl.col("seconds").count().cast(pl.Int64).alias("count")
        return groups.agg(number, *spread("seconds"))

    def maps(self, cell: float = 0.5) -> pl.DataFrame:
        """Return the density, speed and mean velocity in each square of `cell` metres."""
        if self.tracks is None:
            raise FootfallError("maps need tracks, and these counts are of stored events")
        groups, seconds = Trajectories.in_groups(self.tracks), np.diff(self.covered).sum()
        return floor_maps(groups, seconds, cell, self.scale, self.config)

    def among(self, via: Sequence[str] = (), not_via: Sequence[str] = ()) -> Counts:
        """Return the counts of those who went to every place of `via`, and to none of `not_via`."""
        via, not_via = ([names] if isinstance(names, str) else names for names in (via, not_via))
        if strays := [name for name in (*via, *not_via) if name not in self.places]:
            known = ", ".join(self.places)
            raise FootfallError(f"there is no line or zone {strays[0]!r}; the scene has {known}")
        if not via and not not_via:
            return self
        stops = self.stops
        went = {name: stops.id[stops.place == number] for number, name in enumerate(self.places)}

        def chosen(who: np.ndarray) -> np.ndarray:
            tests = [np.isin(who, went[name]) for name in via]
            return np.all(tests + [~np.isin(who, went[name]) for name in not_via], 0)

        def theirs[Rows: tuple](rows: Rows) -> Rows:
            return type(rows)(*(column[chosen(rows[0])] for column in rows))

        return replace(
            self,
            lines=[(line, theirs(events)) for line, events in self.lines],
            zones=[(zone, theirs(events)) for zone, events in self.zones],
            uses={n: (ZoneUse._make(map(theirs, use)), m2) for n, (use, m2) in self.uses.items()},
            tracks=self.tracks and self.tracks[chosen(self.tracks.id)],
        )

    @cached_property
    def stops(self) -> Stops:
        """Everyone's crossings and visits."""
        return Stops.of([events for _, events in self.lines], [events for _, events in self.zones])

    @cached_property
    def places(self) -> list[str]:
        """The lines' names and then the zones'. A zone named as a line is `NAME (zone)`."""
        names = [line.name for line, _ in self.lines]
        return names + [zone.name + " (zone)" * (zone.name in names) for zone, _ in self.zones]

    @property
    def tallies(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The sorted times of each line's ins and outs, then of each zone's arrivals and exits."""
        pairs = [(time[inward], time[~inward]) for _, (_, time, inward) in self.lines]
        pairs += [(start, end - self.step / 4) for _, (_, start, end) in self.zones]
        return [(np.sort(ups), np.sort(downs)) for ups, downs in pairs]

    def watched(self, key: Key, edges: np.ndarray) -> Intervals:
        """Return intervals with the time in which one line or zone was watched."""
        never = np.array([[-np.inf, np.inf]])
        unseen = never if key in self.blind else self.unseen.get(key, never[:0])
        return Intervals.of(edges, self.covered, unseen)

    def _table(self, edges: np.ndarray, columns: pl.Schema) -> pl.DataFrame:
        parts = []

        def add(kind: str, name: str, seconds: np.ndarray, values: dict[str, np.ndarray]) -> None:
            # Someone may cross in a short outage, between the rows on either side of it.
            known = {n: np.where((seconds > 0) | (v > 0), v, np.nan) for n, v in values.items()}
            span = {"start": edges[:-1], "end": edges[1:], "covered": seconds}
            parts.append({"name": name, "kind": kind} | known | span)

        for line, (_, time, inward) in self.lines:
            intervals = self.watched(("line", line.name), edges)
            values = {"in": intervals.total(time[inward]), "out": intervals.total(time[~inward])}
            flow = {"flow": intervals.per_second(intervals.total(time[intervals.holds(time)]))}
            add("line", line.name, intervals.covered, flow if "flow" in columns else values)
        for zone, (_, start, end) in self.zones:
            intervals, values = self.watched(("zone", zone.name), edges), {}
            if "visits" in columns:
                mean, peak = intervals.in_progress(start, end, self.step)
                values = {"visits": intervals.total(start), "peak_occupancy": peak}
                values |= {"mean_occupancy": mean, "mean_dwell": intervals.mean(start, end - start)}
                values |= {"longest_dwell": intervals.highest(start, end - start)}
            elif zone.name in self.uses:
                use, area = self.uses[zone.name]
                values = zone_measures(use, intervals, self.step, area)
            add("zone", zone.name, intervals.covered, values)
        return _stacked(parts, columns)


def count_people(
    groups: Iterable[Trajectories],
    lines: Sequence[Line],
    zones: Sequence[Zone],
    area: shapely.Geometry,
    watched: np.ndarray | tuple[float, float],
    *,
    interval: float | None = None,
    start: datetime | None = None,
    health: Health | None = None,
    scale: float = 1.0,
    config: JourneyConfig = JourneyConfig(),
) -> Counts:
    """Count over the `watched` time: the first and the last moment of each of its stretches.

    Each person is in one of the `groups`. `start` is the wall clock at time 0. `health` says when
    cameras were left out. `scale` is the true metres in one of the tracks'.
    """
    lines, zones = named_apart(lines), named_apart(zones)
    shapes = {("line", line.name): shapely.LineString(line.points) for line in lines}
    shapes |= {("zone", zone.name): shapely.Polygon(zone.polygon) for zone in zones}
    crossed, visited, used, steps, trodden = [], [], [], [], []
    for group in groups:
        steps.append(group.step)
        if not shapes:
            continue
        journeys = find_journeys(group, area)
        crossed.append([find_crossings(journeys, line.points) for line in lines])
        visited.append([find_visits(journeys, zone.polygon) for zone in zones])
        pairs = zip(visited[-1], zones, strict=True)
        used.append([zone_use(group, journeys, own, z.polygon, scale, config) for own, z in pairs])
        trodden.append(group.rows.xy[:: len(group.rows) // _SAMPLED_ROWS + 1].copy())
    crossings, visits, uses = (
        list(map(_joined, zip(*parts, strict=True))) for parts in (crossed, visited, used)
    )
    covered = np.reshape(watched, (-1, 2)) + np.array([0, step := float(np.median(steps))])
    covered[:-1, 1] = np.minimum(covered[:-1, 1], covered[1:, 0])
    edges = interval_edges(covered[0, 0], covered[-1, 1], interval, start)
    blind, views = {}, health and health.views and shapely.union_all(list(health.views.values()))
    for (key, shape), (people, _, _) in zip(shapes.items(), [*crossings, *visits], strict=True):
        if len(people):
            continue
        if not area.dwithin(shape, 1.2 * CLEAR):
            blind[key] = "it lies outside the scene's area"
        elif views and not views.dwithin(shape, _FAR):
            blind[key] = "no camera sees it"
        elif (apart := shape.distance(shapely.multipoints(np.vstack(trodden)))) > _FAR:
            logger.warning("Nobody comes within %.1f m of the %s %r", apart, *key)
        if key in blind:
            logger.warning("The %s %r has no data: %s", *key, blind[key])
    marks = list(zip(lines, crossings, strict=True)), list(zip(zones, visits, strict=True))
    unseen = {key: health.unseen(s, *edges[[0, -1]]) for key, s in shapes.items() if health}
    sized = {
        zone.name: (use, shapes["zone", zone.name].intersection(area).area * scale**2)
        for zone, use in zip(zones, uses, strict=True)
    }
    return Counts(*marks, edges, step, covered, blind, start, unseen, sized, None, scale, config)


def _joined[Rows: tuple](parts: Sequence[Rows]) -> Rows:
    """Put named tuples of columns, or of more such tuples, end to end."""
    columns = zip(*parts, strict=True)
    join = _joined if isinstance(parts[0][0], tuple) else np.concatenate
    joined: list = list(map(join, columns))
    return type(parts[0])(*joined)


def named_apart[Mark: (Line, Zone)](marks: Sequence[Mark]) -> list[Mark]:
    """Number the second and later of one name, so that their rows can be told apart."""
    named: dict[str, Mark] = {}
    for mark in marks:
        name, number = mark.name, 1
        while name in named:
            name = f"{mark.name} ({(number := number + 1)})"
        if number > 1:
            logger.warning("The name %r is used again; that one is counted as %r", mark.name, name)
        named[name] = mark.model_copy(update={"name": name})
    return list(named.values())


def _stacked(parts: list[dict], columns: pl.Schema) -> pl.DataFrame:
    tables = [columns.to_frame(), *map(pl.DataFrame, parts)]
    return pl.concat(tables, how="diagonal_relaxed").fill_nan(None).cast(columns)
