"""The page's figures, as text."""

from typing import Any

import numpy as np
import polars as pl

from footfall.analysis.counts import Counts
from footfall.core.recording import UNDATED
from footfall.core.timeline import wall_clock
from footfall.viz.site import Site

Figures = list[tuple[str, str]]
_LABELS = {
    "line": {"in": "In", "out": "Out"},
    "zone": {"visits": "Visits", "mean_dwell": "Mean stay"}
    | {"mean_occupancy": "Mean inside", "peak_occupancy": "Peak"},
}
_CHARTED = {"line": ("in", "out"), "zone": ("mean_occupancy",)}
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
        day = f"{began:%a} {began.day} {began:%b %Y}, " * (began.year > UNDATED.year)
        parts.insert(0, f"{day}{began:%H:%M}")
    if site.views:
        parts.append(f"{len(site.views)} camera{'s' * (len(site.views) > 1)}")
    return " · ".join(parts)


def headline(people: dict[str, list], peak: int, site: Site) -> Figures:
    """Return the labels and values at the top of the page."""
    figures = [("People", f"{len(people['id']):,}"), ("Most at once", f"{peak:,}")]
    if people["id"]:
        figures.append(("Median stay", duration(np.median(people["seconds"]))))
        if not site.in_pixels:
            figures.append(("Median speed", f"{np.median(people['speed']):.2f} m/s"))
    return figures


def count_cards(counts: Counts) -> list[dict[str, Any]]:
    """Return each line's and zone's totals, bars and rows by interval."""
    intervals = counts.intervals.iter_slices(len(counts.edges) - 1)
    totals = counts.totals.iter_rows(named=True)
    cards = map(_card, totals, intervals, strict=True)
    return [card | {"blind": counts.blind.get((card["kind"], card["name"]))} for card in cards]


def _card(total: dict[str, Any], intervals: pl.DataFrame) -> dict[str, Any]:
    labels, charted = _LABELS[total["kind"]], _CHARTED[total["kind"]]
    heights = intervals.select(charted).fill_null(0).to_numpy()
    return total | {
        "totals": [(label, _cell(total, column)) for column, label in labels.items()],
        "series": [labels[column] for column in charted],
        "highest": f"{round(heights.max(), 2):g}",
        "bars": (100 * heights / (heights.max() or 1)).round(1).tolist(),
        "watched": (intervals["covered"] > 0).to_list(),
        "rows": [
            (row["start"], [_cell(row, column) for column in labels])
            for row in intervals.iter_rows(named=True)
        ],
    }


def _cell(row: dict[str, Any], column: str) -> str:
    if (value := row[column]) is None:
        return _NONE if row["covered"] else "no data"
    if column == "mean_dwell":
        return duration(value)
    return f"{value:.2f}" if isinstance(value, float) else f"{value:,}"
