"""Crossings, visits, occupancy and dwell time, by interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
import shapely

from footfall.analysis.events import Crossings, Visits, find_crossings, find_journeys, find_visits
from footfall.analysis.trajectories import ROUNDING, Trajectories
from footfall.errors import FootfallError
from footfall.io.scene_file import Line, Zone

_ROUND_INTERVALS = (10, 30, 60, 300, 900, 1800, 3600)
_USUAL_INTERVALS, _MOST_INTERVALS = 24, 100_000
_COLUMNS = pl.Schema(
    {"name": pl.String, "kind": pl.String, "start": pl.Float64, "end": pl.Float64}
    | dict.fromkeys(("in", "out", "visits", "peak_occupancy"), pl.Int64)
    | dict.fromkeys(("mean_occupancy", "mean_dwell", "longest_dwell"), pl.Float64)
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
        span = {"start": edges[:-1], "end": edges[1:]}
        parts = []
        for line, (_, time, inward) in self.lines:
            slot = _slots(edges, time)
            ins, outs = (np.bincount(slot[way], None, len(edges) - 1) for way in (inward, ~inward))
            parts.append({"name": line.name, "kind": "line", "in": ins, "out": outs} | span)
        for zone, (_, start, end) in self.zones:
            slot, longest = _slots(edges, start), np.full(len(edges) - 1, np.nan)
            np.fmax.at(longest, slot, end - start)
            visits, dwell = (np.bincount(slot, w, len(longest)) for w in (None, end - start))
            mean, peak = occupancy(start, end, edges, self.step)
            parts.append(
                {"name": zone.name, "kind": "zone", "visits": visits, "longest_dwell": longest}
                | {"mean_dwell": dwell / np.where(visits, visits, np.nan)}
                | {"mean_occupancy": mean, "peak_occupancy": peak}
                | span
            )
        return _stacked(parts, _COLUMNS)


def count_people(
    trajectories: Trajectories,
    lines: Sequence[Line],
    zones: Sequence[Zone],
    area: shapely.Geometry,
    period: tuple[float, float],
    *,
    interval: float | None = None,
    start: datetime | None = None,
) -> Counts:
    """Count from the first to the last time of `period`. `start` is the wall clock at time 0."""
    edges = _edges(period[0], period[1] + trajectories.step, interval, since_midnight(start) or 0)
    journeys = find_journeys(trajectories, area)
    crossings = [(line, find_crossings(journeys, line.points)) for line in lines]
    visits = [(zone, find_visits(journeys, zone.polygon)) for zone in zones]
    return Counts(crossings, visits, edges, trajectories.step)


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


def since_midnight(start: datetime | None) -> float | None:
    """Return the time of day of `start`, in seconds."""
    if start is None:
        return None
    return (start - start.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()


def _edges(start: float, end: float, interval: float | None, clock: float) -> np.ndarray:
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
    cuts = np.arange((start + clock) // interval, (end + clock) / interval) * interval - clock
    return np.array([start, *cuts[(cuts > start + ROUNDING) & (cuts < end - ROUNDING)], end])


def _slots(edges: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges[1:-1], times + ROUNDING / 2)


def _stacked(parts: list[dict], columns: pl.Schema) -> pl.DataFrame:
    tables = [columns.to_frame(), *map(pl.DataFrame, parts)]
    return pl.concat(tables, how="diagonal_relaxed").cast(columns).fill_nan(None)
