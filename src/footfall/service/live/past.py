"""The API's answers about the past, which are read from the store."""

import math
from collections.abc import Mapping
from datetime import date

import numpy as np
import polars as pl

from footfall.analysis.counts import Counts
from footfall.analysis.history import stored_counts
from footfall.core.span import Span, length_of_time
from footfall.errors import FootfallError
from footfall.io.counts import counts_csv
from footfall.io.spreadsheet import defused
from footfall.io.store import SITE, Event, Store
from footfall.service.live.counter import LiveCounter
from footfall.service.live.status import Json, clock_text, event_json

MOST_DAYS, MOST_INTERVALS = 400, 3000
MOST_EVENTS, MOST_CSV_EVENTS = 10_000, 200_000
_COLUMNS = {
    "line": ("in", "out", "covered"),
    "zone": (
        "visits",
        "peak_occupancy",
        "mean_occupancy",
        "mean_dwell",
        "longest_dwell",
        "covered",
    ),
}


class Past:
    """One request's answers. With no `since` or `until`, it is about today."""

    def __init__(self, counter: LiveCounter, store: Store, query: Mapping[str, str]) -> None:
        self._counter, self._store, self._query = counter, store, query
        self._zone, today = counter.file.tzinfo, date.fromisoformat(counter.status.day)
        if strays := query.keys() - {"since", "until", "interval", "after", "limit"}:
            raise FootfallError(f"there is no parameter {min(strays)!r}")
        start, ran = store.start(self._zone), store.stretches(*SITE)
        midnight, _ = Span(today).seconds(start, 0, 0)
        given = [self._moment(name) for name in ("since", "until")]
        asked = Span(today if given == [None, None] else given[0], given[1])
        # A time of day is today's.
        self._since, self._until = asked.seconds(start, midnight, midnight + 1)
        self._span = Span(self._since, self._until)
        self._length = np.ptp(ran.clip(self._since, self._until)) if len(ran) else 0
        if self._length > MOST_DAYS * 86400:
            raise FootfallError(f"a request may span {MOST_DAYS} days; footfall count has no limit")

    def counts(self) -> Json:
        """Return the span's totals, in the form of the running totals."""
        totals, found = self._counts(None), self._counter.status.counts
        for kind, columns in (("line", ("in", "out")), ("zone", ("visits",))):
            for own in found[f"{kind}s"].values():
                own |= dict.fromkeys(columns)
            for row in totals.totals.filter(kind=kind).iter_rows(named=True) if totals else ():
                found[f"{kind}s"][row["name"]] |= {column: row[column] for column in columns}
        return found

    def history(self) -> Json:
        """Return each line's and zone's totals, and its counts in each interval."""
        counts = self._counts(self._interval())
        tables = {"totals": counts.totals, "intervals": counts.intervals} if counts else {}
        answer: Json = {"totals": [], "intervals": []}
        for name, table in tables.items():
            answer[name] = [
                {"name": row["name"], "kind": row["kind"]}
                | {end: self._clock(row[end]) for end in ("start", "end")}
                | {key: row[key] and round(row[key], 3) for key in _COLUMNS[row["kind"]]}
                for row in table.iter_rows(named=True)
            ]
        return answer

    def history_csv(self) -> str:
        """Return the table that `footfall count -o` writes."""
        if (counts := self._counts(self._interval())) is None:
            raise FootfallError("nothing was counted in that span")
        return counts_csv(counts.intervals, counts.start)

    def events(self) -> Json:
        """Return a page of events, and the `after` of the next page if there is one."""
        if not 0 < (most := self._whole("limit", 1000)) <= MOST_EVENTS:
            raise FootfallError(f"the limit must be from 1 to {MOST_EVENTS}")
        events = self._events(most + 1)
        following = events[most - 1].id if len(events) > most else None
        return {"events": [event_json(e, self._zone) for e in events[:most]], "next": following}

    def events_csv(self) -> str:
        """Return the span's events as a table."""
        if len(events := self._events(MOST_CSV_EVENTS + 1)) > MOST_CSV_EVENTS:
            raise FootfallError(f"that span has over {MOST_CSV_EVENTS} events; take a shorter one")
        types = (pl.Int64, *[pl.String] * 4, pl.Int64, pl.Float64, pl.String)
        rows = [event._replace(time=clock_text(event.time, self._zone)) for event in events]  # type: ignore[arg-type]
        return _csv(rows, dict(zip(Event._fields, types, strict=True)))

    def faults_csv(self) -> str:
        """Return a row for each stretch in which a camera was not sound."""
        faults = self._store.health(self._since, self._until).faults
        rows = [(f.camera, self._clock(f.start), self._clock(f.end), *f[3:]) for f in faults]
        return _csv(rows, dict.fromkeys(("camera", "start", "end", "state", "detail"), pl.String))

    def _counts(self, interval: float | None) -> Counts | None:
        return stored_counts(self._store, self._counter.marks, self._span, interval, self._zone)

    def _events(self, most: int) -> list[Event]:
        after, shown = self._whole("after", 0), self._counter.last_id
        since = -math.inf if "after" in self._query and "since" not in self._query else self._since
        return [e for e in self._store.events(since, self._until, after, most) if e.id <= shown]

    def _interval(self) -> float:
        seconds = length_of_time(text := self._query.get("interval", "1h"))
        if seconds is None or not 0 < seconds < math.inf:
            raise FootfallError(
                f"the interval {text!r} is not a length of time, such as 15min or 1d"
            )
        if self._length / seconds > MOST_INTERVALS:
            raise FootfallError(f"a request may have {MOST_INTERVALS} intervals; take longer ones")
        return seconds

    def _moment(self, name: str) -> str | float | None:
        """A number is a Unix time."""
        seconds = length_of_time(text := self._query.get(name, ""))
        if seconds is not None and text[-1].isalpha():
            raise FootfallError(f"{name} is a date, a time or a Unix time, and not {text!r}")
        return text or None if seconds is None else seconds - self._store.began

    def _whole(self, name: str, default: int) -> int:
        if not (text := self._query.get(name, str(default))).isdecimal() or len(text) > 18:
            raise FootfallError(f"{name} must be a whole number")
        return int(text)

    def _clock(self, seconds: float) -> str:
        return clock_text(round(self._store.began + seconds, 3), self._zone)


def _csv(rows: list, columns: dict) -> str:
    table = pl.DataFrame(rows, columns, orient="row")
    names = [defused(table[name]) for name, kind in columns.items() if kind == pl.String]
    text = table.with_columns(names).write_csv(float_precision=3)
    return text if text.isascii() else f"\ufeff{text}"
