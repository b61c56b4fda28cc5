"""What the service shows at one moment. It never changes, so any thread may read it."""

import math
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any

import numpy as np

from footfall.analysis.trajectories import changes, runs
from footfall.core.tracks import Tracks
from footfall.io.store import Event
from footfall.viz.palette import colour_code

type Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Status:
    lines: dict[str, Json]
    zones: dict[str, Json]
    people: int | None
    """On the whole floor; None while no camera watches."""
    health: Json
    day: str
    """Today's date at the site."""
    rows: Tracks
    """The latest, with Unix times."""
    until: float
    """The Unix time before which every row has been given."""

    @property
    def counts(self) -> Json:
        """The totals since the store was made."""
        return {
            "lines": {name: _some(line, "in", "out") for name, line in self.lines.items()},
            "zones": {name: _some(zone, "inside", "visits") for name, zone in self.zones.items()},
        }

    @property
    def now(self) -> Json:
        """All but the positions."""
        return _some(vars(self), "lines", "zones", "people", "day", "health")

    @cached_property
    def positions(self) -> Json:
        """Each person's latest place and velocity, and their rows since the last status."""
        rows = self.rows[np.argsort(self.rows.id, kind="stable")]
        path, people = np.column_stack([rows.time.round(3), rows.xy]).tolist(), []
        for first, last in zip(*runs(changes(rows.id)), strict=True):
            who, state = int(rows.id[last]), [*rows.xy[last], *rows.velocity[last]]
            person = {"id": who, "colour": colour_code(who), "path": path[first : last + 1]}
            people.append(person | dict(zip(("x", "y", "vx", "vy"), state, strict=True)))
        until = round(self.until, 3) if math.isfinite(self.until) else None
        return {"until": until, "people": people}


def clock_text(time: float, zone: tzinfo | None) -> str:
    """Return a Unix time as ISO 8601, in `zone` or else this machine's."""
    return datetime.fromtimestamp(time).astimezone(zone).isoformat(timespec="milliseconds")


def event_json(event: Event, zone: tzinfo | None) -> Json:
    """Return an event as every output gives it."""
    value = event.value and round(event.value, 3)
    return event._asdict() | {"time": clock_text(event.time, zone), "value": value}


def _some(values: Json, *names: str) -> Json:
    return {name: values[name] for name in names}
