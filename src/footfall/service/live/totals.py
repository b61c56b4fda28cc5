"""Running totals of each line's and zone's events: since the store was made, and today."""

from collections import Counter, defaultdict
from copy import deepcopy
from datetime import date, datetime, tzinfo

from footfall.analysis.counts import Counts, Key
from footfall.io.store import Event

_TODAY = {"line": {"in": "in", "out": "out"}, "zone": {"enter": "visits"}}
"""The events that are counted by the day, and their columns in the table of counts."""


class Totals:
    """`saved` is what an earlier run left. Days are those of `zone`, or else this machine's."""

    def __init__(self, saved: dict, zone: tzinfo | None) -> None:
        self._ever, self._zone = deepcopy(saved), zone
        self._days = defaultdict[date, dict[Key, Counter[str]]](dict)

    @property
    def saved(self) -> dict:
        """The totals since the store was made, for JSON."""
        return deepcopy(self._ever)

    def day(self, time: float) -> date:
        """Return the date at a Unix time."""
        return datetime.fromtimestamp(time, self._zone).date()

    def resume(self, day: date, counts: Counts) -> None:
        """Carry on from a day's counts so far."""
        for row in counts.totals.iter_rows(named=True):
            own = {event: row[column] for event, column in _TODAY[row["kind"]].items()}
            if None not in own.values():
                self._days[day][row["kind"], row["name"]] = Counter(own)

    def watch(self, key: Key, time: float) -> Counter[str]:
        """Note that a line or zone has data on the day of `time`, and return that day's counts."""
        if (day := self.day(time)) not in self._days:
            for old in [old for old in self._days if abs(old - day).days > 1]:
                del self._days[old]
        return self._days[day].setdefault(key, Counter())

    def add(self, event: Event) -> None:
        """Count an event."""
        if event.kind in _TODAY:
            own = self._ever.setdefault(event.kind, {}).setdefault(event.name, {})
            own[event.event] = own.get(event.event, 0) + 1
            if event.event == "leave":
                own["dwell"] = round(own.get("dwell", 0) + (event.value or 0), 3)
            if event.event in _TODAY[event.kind]:
                self.watch((event.kind, event.name), event.time)[event.event] += 1

    def ever(self, key: Key, event: str) -> float:
        """Return the number of such events, or for "dwell" the seconds of all ended visits."""
        return self._ever.get(key[0], {}).get(key[1], {}).get(event, 0)

    def on(self, day: date, key: Key, event: str) -> int | None:
        """Return the number of such events today or yesterday; None if that day has no data."""
        own = self._days.get(day, {}).get(key)
        return None if own is None else own[event]
