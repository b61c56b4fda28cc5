"""Crossings, visits, occupancy and dwell time, by interval."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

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
from footfall.analysis.trajectories import Trajectories
from footfall.analysis.wall_clock import local_cuts
from footfall.core.recording import ROUNDING
from footfall.errors import FootfallError
from footfall.io.scene_file import Line, Zone

logger = logging.getLogger(__name__)
_ROUND_INTERVALS = (10, 30, 60, 300, 900, 1800, 3600)
_USUAL_INTERVALS, _MOST_INTERVALS = 24, 100_000
_SAMPLED_ROWS = 50_000
_FAR = 1.0
"""Metres from every track at which a line or zone may be misplaced, or out of sight."""
_COLUMNS = pl.Schema(
    {"name": pl.String, "kind": pl.String, "start": pl.Float64, "end": pl.Float64}
    | dict.fromkeys(("in", "out", "visits", "peak_occupancy"), pl.Int64)
    | dict.fromkeys(("mean_occupancy", "mean_dwell", "longest_dwell", "covered"), pl.Float64)
)
_EVENT_COLUMNS = pl.Schema(
    {"name": pl.String, "event": pl.String, "id": pl.Int64, "start": pl.Float64, "end": pl.Float64}
)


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
    blind: dict[tuple[str, str], str]
    """Why nobody could be counted there, for the kind and name of each such line or zone."""
    start: datetime | None = None
    """The wall clock at time 0."""

    @property
    def intervals(self) -> pl.DataFrame:
        """A row for each line or zone and interval."""
        return self._table(self.edges)

    @property
    def totals(self) -> pl.DataFrame:
        """A row for each line or zone."""
        return self._table(self.edges[[0, -1]])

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
    def tallies(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The sorted times of each line's ins and outs, then of each zone's arrivals and exits."""
        pairs = [(time[inward], time[~inward]) for _, (_, time, inward) in self.lines]
        pairs += [(start, end - self.step / 4) for _, (_, start, end) in self.zones]
        return [(np.sort(ups), np.sort(downs)) for ups, downs in pairs]

    def _table(self, edges: np.ndarray) -> pl.DataFrame:
        # Pieces of time that are each in one interval, and either watched or not.
        pieces, count = np.union1d(edges, self.covered), len(edges) - 1
        middle = (pieces[1:] + pieces[:-1]) / 2
        owner = np.searchsorted(edges[1:-1], middle)
        watched = np.diff(pieces) * (np.searchsorted(self.covered.ravel(), middle) % 2)
        watched[watched < ROUNDING] = 0
        covered = np.bincount(owner, watched, count)

        def part(kind: str, name: str, values: dict[str, np.ndarray]) -> dict:
            seconds = covered * ((kind, name) not in self.blind)
            # Someone may cross in a short outage, between the rows on either side of it.
            known = {n: np.where((seconds > 0) | (v > 0), v, np.nan) for n, v in values.items()}
            span = {"start": edges[:-1], "end": edges[1:], "covered": seconds}
            return {"name": name, "kind": kind} | known | span

        parts = []
        for line, (_, time, inward) in self.lines:
            slot = _slots(edges, time)
            ins, outs = (np.bincount(slot[way], None, count) for way in (inward, ~inward))
            parts.append(part("line", line.name, {"in": ins, "out": outs}))
        for zone, (_, start, end) in self.zones:
            slot, longest, peak = _slots(edges, start), np.full(count, np.nan), np.zeros(count)
            np.fmax.at(longest, slot, end - start)
            visits, dwell = (np.bincount(slot, w, count) for w in (None, end - start))
            means, peaks = occupancy(start, end, pieces, self.step)
            np.maximum.at(peak, owner, peaks * (watched > 0))
            mean = np.bincount(owner, means * watched, count) / np.maximum(covered, ROUNDING)
            values = {"visits": visits, "peak_occupancy": peak, "mean_occupancy": mean}
            values |= {"mean_dwell": dwell / np.where(visits, visits, np.nan)}
            parts.append(part("zone", zone.name, values | {"longest_dwell": longest}))
        return _stacked(parts, _COLUMNS)


def count_people(
    groups: Iterable[Trajectories],
    lines: Sequence[Line],
    zones: Sequence[Zone],
    area: shapely.Geometry,
    watched: np.ndarray | tuple[float, float],
    *,
    interval: float | None = None,
    start: datetime | None = None,
) -> Counts:
    """Count over the `watched` time: the first and the last moment of each of its stretches.

    Each person is in one of the `groups`. `start` is the wall clock at time 0.
    """
    lines, zones = _named_apart(lines), _named_apart(zones)
    shapes = {("line", line.name): shapely.LineString(line.points) for line in lines}
    shapes |= {("zone", zone.name): shapely.Polygon(zone.polygon) for zone in zones}
    crossed, visited, steps, trodden = [], [], [], []
    for group in groups:
        journeys = find_journeys(group, area)
        crossed.append([find_crossings(journeys, line.points) for line in lines])
        visited.append([find_visits(journeys, zone.polygon) for zone in zones])
        steps.append(group.step)
        trodden.append(group.rows.xy[:: len(group.rows) // _SAMPLED_ROWS + 1].copy())
    crossings = [Crossings(*_joined(parts)) for parts in zip(*crossed, strict=True)]
    visits = [Visits(*_joined(parts)) for parts in zip(*visited, strict=True)]
    covered = np.reshape(watched, (-1, 2)) + np.array([0, step := float(np.median(steps))])
    covered[:-1, 1] = np.minimum(covered[:-1, 1], covered[1:, 0])
    edges = _edges(covered[0, 0], covered[-1, 1], interval, start)
    blind = {}
    for ((kind, name), shape), (people, _, _) in zip(
        shapes.items(), [*crossings, *visits], strict=True
    ):
        if len(people):
            continue
        if not area.dwithin(shape, 1.2 * CLEAR):
            blind[kind, name] = cause = "it lies outside the scene's area"
            logger.warning("The %s %r has no data: %s", kind, name, cause)
        elif (apart := shape.distance(shapely.multipoints(np.vstack(trodden)))) > _FAR:
            logger.warning("Nobody comes within %.1f m of the %s %r", apart, kind, name)
    marks = list(zip(lines, crossings, strict=True)), list(zip(zones, visits, strict=True))
    return Counts(*marks, edges, step, covered, blind, start)


def _joined(parts: Sequence[tuple]) -> list[np.ndarray]:
    return list(map(np.concatenate, zip(*parts, strict=True)))


def _named_apart[Mark: (Line, Zone)](marks: Sequence[Mark]) -> list[Mark]:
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


def occupancy(
    start: np.ndarray, end: np.ndarray, edges: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the highest number of stays in progress between each pair of edges.

    The mean is the person-seconds in the interval over its length.
    """
    start, end = np.sort(start), np.sort(end)

    def elapsed(times: np.ndarray) -> np.ndarray:
        passed = np.searchsorted(times, edges)
        return passed * edges - np.append(0, np.cumsum(times))[passed]

    mean = np.diff(elapsed(start) - elapsed(end)) / np.diff(edges)
    # Half a step in, so that someone who leaves as another arrives is not counted with them.
    probes = np.append(start, edges[:-1])
    present = np.searchsorted(start, probes + ROUNDING) - np.searchsorted(end, probes + step / 2)
    peak = np.zeros(len(mean), int)
    np.maximum.at(peak, _slots(edges, probes), present)
    return mean.clip(0), peak


def _edges(start: float, end: float, interval: float | None, clock: datetime | None) -> np.ndarray:
    """Cut at whole multiples of the interval on the wall clock."""
    if interval is None:
        fitting = (length for length in _ROUND_INTERVALS if end - start < length * _USUAL_INTERVALS)
        interval = next(fitting, _ROUND_INTERVALS[-1])
    if not 0 < interval < math.inf:
        raise FootfallError(f"the interval must be above 0 seconds, not {interval:g}")
    if (end - start) / interval > _MOST_INTERVALS:
        raise FootfallError(
            f"{end - start:.0f} s make more than {_MOST_INTERVALS} intervals of {interval:g} s; "
            "choose a longer interval"
        )
    cuts = local_cuts(clock, start, end, interval)
    return np.array([start, *cuts[(cuts > start + ROUNDING) & (cuts < end - ROUNDING)], end])


def _slots(edges: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges[1:-1], times + ROUNDING / 2)


def _stacked(parts: list[dict], columns: pl.Schema) -> pl.DataFrame:
    tables = [columns.to_frame(), *map(pl.DataFrame, parts)]
    return pl.concat(tables, how="diagonal_relaxed").fill_nan(None).cast(columns)
