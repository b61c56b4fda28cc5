"""From rows to events: crossings, visits, and a zone's limits. Times are Unix seconds."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import shapely

from footfall.analysis.events import Visits
from footfall.analysis.running import RunningCount
from footfall.core.tracks import Tracks
from footfall.io.scene_file import Line, Zone
from footfall.io.store import Event

_PRESENT = 0.6
"""Seconds since a visitor was last seen inside, after which they do not count as there."""
_CALM = 3.0
"""Seconds for which a crowded zone must be within its limit to be cleared."""


def left_open(state: dict[str, Any], now: float) -> list[Event]:
    """Return the events that end what was in progress when the service was killed."""
    events = [
        Event(0, end, "zone", zone, "leave", who, end - start)
        for zone, visits in state.get("ongoing", {}).items()
        for who, start, end in visits
    ]
    return events + [Event(0, now, "zone", zone, "cleared") for zone in state.get("crowded", [])]


class Tally:
    """Follows the people at a scene's lines and in its zones."""

    def __init__(
        self, lines: Sequence[Line], zones: Sequence[Zone], area: shapely.Geometry, step: float
    ) -> None:
        self._lines, self._zones = lines, zones
        self._count = RunningCount(lines, zones, area, step)
        self._ongoing: dict[str, dict[tuple[int, float], float]] = {z.name: {} for z in zones}
        """The end so far of each visit in progress, by its person and start."""
        self._crowded: dict[str, float] = {}
        """When each zone that is crowded was last over its limit."""
        self.waits: dict[str, list[float]] = {zone.name: [] for zone in zones}
        """For each zone, the seconds for which each person who is there now has been."""

    @property
    def state(self) -> dict[str, Any]:
        """What `left_open` needs."""
        ongoing = {
            zone: [[*visit, end] for visit, end in visits.items()]
            for zone, visits in self._ongoing.items()
        }
        return {"ongoing": ongoing, "crowded": list(self._crowded)}

    def over_limit(self, zone: Zone) -> bool:
        """Say whether a zone is crowded, or someone in it has waited too long."""
        overdue = max(self.waits[zone.name], default=0) > (zone.max_wait or math.inf)
        return overdue or zone.name in self._crowded

    def add(self, rows: Tracks, now: float, *, last: bool = False) -> list[Event]:
        """Take the rows before `now`, and return their events, which have no ids yet.

        After the `last` rows, everyone is gone.
        """
        events = []
        if len(rows) or not self._count.idle:
            found = self._count.add(rows, math.inf if last else now)
            for line, crossings in zip(self._lines, found.crossings, strict=True):
                events += [
                    Event(0, time, "line", line.name, "in" if inward else "out", who)
                    for who, time, inward in zip(*(c.tolist() for c in crossings), strict=True)
                ]
            for zone, *visits in zip(self._zones, found.ended, found.ongoing, strict=True):
                events += self._visits(zone, *visits)
        for zone in self._zones:
            self.waits[zone.name] = [
                end - start
                for (_, start), end in self._ongoing[zone.name].items()
                if end > now - _PRESENT
            ]
            events += self._crowding(zone, now, last)
        return sorted(events, key=lambda event: event.time)

    def _visits(self, zone: Zone, *both: Visits) -> Iterator[Event]:
        ended, ongoing = (
            {(who, start): end for who, start, end in zip(*(c.tolist() for c in own), strict=True)}
            for own in both
        )
        before, self._ongoing[zone.name] = self._ongoing[zone.name], ongoing
        for (who, start), end in (ended | ongoing).items():
            if (who, start) not in before:
                yield Event(0, start, "zone", zone.name, "enter", who)
            waited = before.get((who, start), start) - start
            if zone.max_wait and waited <= zone.max_wait < end - start:
                yield Event(
                    0, start + zone.max_wait, "zone", zone.name, "overdue", who, zone.max_wait
                )
            if (who, start) in ended:
                yield Event(0, end, "zone", zone.name, "leave", who, end - start)

    def _crowding(self, zone: Zone, now: float, last: bool) -> Iterator[Event]:
        inside = len(self.waits[zone.name])
        if zone.max_occupancy is not None and inside > zone.max_occupancy:
            if zone.name not in self._crowded:
                yield Event(0, now, "zone", zone.name, "crowded", value=inside)
            self._crowded[zone.name] = now
        elif zone.name in self._crowded and (last or now > self._crowded[zone.name] + _CALM):
            del self._crowded[zone.name]
            yield Event(0, now, "zone", zone.name, "cleared")
