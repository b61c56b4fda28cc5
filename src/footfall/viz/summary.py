"""The figures of the page and of `count`, as text."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from footfall.analysis.counts import Counts
from footfall.core.health import Fault, Health
from footfall.core.recording import ROUNDING, UNDATED
from footfall.core.timeline import wall_clock

if TYPE_CHECKING:
    from footfall.viz.site import Site

Figures = list[tuple[str, str]]
_LABELS = {
    "line": {"in": "In", "out": "Out"},
    "zone": {"visits": "Visits", "mean_dwell": "Mean stay"}
    | {"mean_occupancy": "Mean inside", "peak_occupancy": "Peak"},
}
_CHARTED = {"line": ("in", "out"), "zone": ("mean_occupancy",)}
_BUSIEST = 10
_NONE = "\N{EN DASH}"


def duration(seconds: float) -> str:
    """Return a length of time in words.

    >>> duration(4.26), duration(119.7), duration(3725)
    ('4.3 s', '2 min', '1 h 2 min')
    """
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    if seconds < 3599.5:
        whole, part, units = *divmod(round(seconds), 60), ("min", "s")
    else:
        whole, part, units = *divmod(round(seconds / 60), 60), ("h", "min")
    return f"{whole} {units[0]}" + (f" {part} {units[1]}" if part else "")


def subtitle(site: Site, times: np.ndarray, frames: np.ndarray, counts: Counts) -> str:
    """Return the date, the length, the frames and the number of cameras, as one line."""
    length = duration(np.ptp(times) + counts.step)
    if len(counts.covered) > 1:
        length = f"{duration(np.diff(counts.covered).sum())} watched, of {length}"
    parts = [length, f"frames {frames[0]:.0f} to {frames[-1]:.0f}"]
    if site.start:
        began = wall_clock(site.start, times[0])
        day = f"{_day(began)}, " * (began.year > UNDATED.year)
        parts.insert(0, f"{day}{began:%H:%M %Z}".strip())
    if site.views:
        parts.append(f"{len(site.views)} camera{'s' * (len(site.views) > 1)}")
    return " · ".join(parts)


def _day(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b %Y}"


def calendar_note(start: datetime | None, times: np.ndarray) -> str:
    """Say what the times in a part of the page are: of which days, and in which time zone."""
    if start is None:
        return ""
    ends = [wall_clock(start, time) for time in times[[0, -1]].tolist()]
    days = " to ".join(dict.fromkeys(map(_day, ends))) if start.year > UNDATED.year else ""
    zone = getattr(start.tzinfo, "key", None) or start.tzname() or "the cameras' local time"
    return ", ".join(filter(None, (days, zone)))


def faults_during(health: Health, first: float, last: float) -> list[Fault]:
    """Return the cameras' faults, cut to the seconds that are shown."""
    cut = (f._replace(start=max(f.start, first), end=min(f.end, last)) for f in health.faults)
    return [fault for fault in cut if fault.start < fault.end]


def headline(people: dict[str, list], peak: int, site: Site) -> Figures:
    """Return the labels and values at the top of the page."""
    figures = [("People", f"{len(people['id']):,}"), ("Most at once", f"{peak:,}")]
    if people["id"]:
        figures.append(("Median stay", duration(np.median(people["seconds"]))))
        if not site.in_pixels:
            figures.append(("Median speed", f"{np.median(people['speed']):.2f} m/s"))
    return figures


def count_lines(counts: Counts) -> Iterator[str]:
    """Yield what `count` prints: the totals, the busiest journeys, and what has no data."""
    watched, whole = np.diff(counts.covered).sum(), counts.edges[-1] - counts.edges[0]
    totals, overall = (table.rows(named=True) for table in (counts.totals, counts.overall))
    for row in totals:
        if not row["covered"]:
            yield f"{row['name']}: no data"
            continue
        lost = watched - row["covered"]
        unseen = f"; no sound camera saw it for {duration(lost)}" if lost > counts.step else ""
        if row["kind"] == "line":
            yield "{name}: {in} in, {out} out".format_map(row) + unseen
        else:
            stay = f", mean stay {duration(row['mean_dwell'])}" if row["visits"] else ""
            visits = "{name}: visits {visits}, most at once {peak_occupancy}".format_map(row)
            yield visits + stay + unseen
    for row in (row for row in overall if row["covered"]):
        said = [_pace(row)]
        if row["waits"]:
            wait = f"waits {row['waits']}, mean wait {duration(row['mean_wait'])}"
            said.append(f"{wait}, longest queue {row['peak_queue']}")
        if row["passers_by"]:
            said.append("{entered} of {passers_by} passers-by entered".format_map(row))
        if any(said):
            yield f"At {row['name']}, {'; '.join(filter(None, said))}"
    for row in (journeys := counts.journeys).head(_BUSIEST).iter_rows(named=True):
        median, low, high = (duration(row[name]) for name in ("median", "p10", "p90"))
        took = f", in {median}" + f" (most in {low} to {high})" * (row["trips"] > 1)
        yield "From {from} to {to} went {people}".format_map(row) + took
    if len(journeys) > _BUSIEST:
        yield f"--journeys FILE lists all {len(journeys)} journeys"
    if len(counts.covered) > 1:
        yield f"Watched {watched:,.0f} s of {whole:,.0f} s; the rest has no data"


def _pace(measures: dict[str, Any]) -> str:
    """Return a line's flow, or a zone's density and speed."""
    said = []
    if flow := measures["flow"]:
        unit, seconds = ("a minute", 60) if flow >= 1 / 60 else ("an hour", 3600)
        said.append(f"{_number(flow * seconds, 1)} crossings {unit}")
    if measures["density"]:
        said.append(f"{_number(measures['density'])} people per m²")
    if measures["mean_speed"] is not None:
        said.append(f"mean speed {measures['mean_speed']:.2f} m/s")
    return ", ".join(said)


def _number(value: float, decimals: int = 2) -> str:
    """Write a value so that one above 0 never reads as 0.

    >>> _number(1.6), _number(0.00042), _number(0)
    ('1.60', '0.0004', '0.00')
    """
    needed = -int(np.floor(np.log10(value))) if value > 1e-9 else 0
    return f"{value:,.{max(decimals, needed)}f}"


def count_cards(counts: Counts, intervals: pl.DataFrame) -> list[dict[str, Any]]:
    """Return each line's and zone's totals, with bars and rows for its `intervals`."""
    if not counts.places:
        return []
    totals, overall = (table.rows(named=True) for table in (counts.totals, counts.overall))
    cards = map(_card, totals, intervals.iter_slices(len(counts.edges) - 1), strict=True)
    found = []
    for card, measures in zip(cards, overall, strict=True):
        blind = counts.blind.get((card["kind"], card["name"]))
        lost = np.diff(counts.covered).sum() - card["covered"]
        unseen = not blind and lost > counts.step and duration(lost)
        found.append(card | {"blind": blind, "unseen": unseen, "pace": _pace(measures)})
    return found


def _card(total: dict[str, Any], intervals: pl.DataFrame) -> dict[str, Any]:
    labels, charted = _LABELS[total["kind"]], _CHARTED[total["kind"]]
    heights, rows = intervals.select(charted).fill_null(0).to_numpy(), intervals.rows(named=True)
    highest = heights.max()
    return total | {
        "totals": [(label, _cell(total, column)) for column, label in labels.items()],
        "series": [labels[column] for column in charted],
        "highest": highest and (f"{highest:,}" if total["kind"] == "line" else _number(highest)),
        "bars": (100 * heights / (highest or 1)).round(1).tolist(),
        "watched": [_watched(row) for row in rows],
        "rows": [(row["start"], [_cell(row, column) for column in labels]) for row in rows],
    }


def _watched(row: dict[str, Any]) -> int:
    """Return the percentage of an interval that was watched: 0 or 100 only if exactly so."""
    if (length := row["end"] - row["start"]) - row["covered"] < 2 * ROUNDING:
        return 100
    return int(np.clip(100 * row["covered"] / length, row["covered"] > 0, 99))


def _cell(row: dict[str, Any], column: str) -> str:
    if (value := row[column]) is None:
        return _NONE if row["covered"] else "no data"
    if column == "mean_dwell":
        return duration(value)
    return _number(value) if isinstance(value, float) else f"{value:,}"
