"""The SQLite file of `footfall serve`: its tables, and reading them. Times are Unix seconds."""

import json
import math
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import shapely

from footfall.core.health import Fault, Health
from footfall.core.recording import ROUNDING, Recording
from footfall.core.timeline import MOST_STEPS
from footfall.core.tracks import Tracks
from footfall.errors import FileError, file_errors
from footfall.geometry.camera import Size
from footfall.io.track_chunks import unpacked

STORE_NAME = "footfall.sqlite"
VERSION = 1
APPLICATION = int.from_bytes(b"foot")
SITE, TRACKS, LOST = ("site", ""), ("tracks", ""), ("lost", "")
"""Whose stretches say when the service counted, kept tracks, and had no room for its events."""
MOST_ROWS = 30_000_000
_LONG_VISIT = 3600
_TABLES = {
    "meta": "key TEXT PRIMARY KEY, value TEXT",
    "events": "id INTEGER PRIMARY KEY, time REAL, kind TEXT, name TEXT, event TEXT, "
    "person INTEGER, value REAL, detail TEXT",
    "stretches": "kind TEXT, name TEXT, state TEXT, start REAL, end REAL, detail TEXT, "
    "PRIMARY KEY (kind, name, state, start)",
}
SCHEMA = [
    *(f"CREATE TABLE {name} ({columns})" for name, columns in _TABLES.items()),
    "CREATE TABLE tracks (id INTEGER PRIMARY KEY, start REAL, end REAL, step REAL, "
    "size INTEGER, chunk BLOB)",
    "CREATE INDEX tracks_by_time ON tracks (end)",
    "CREATE INDEX events_by_time ON events (time)",
    f"CREATE INDEX long_visits ON events (time) WHERE value > {_LONG_VISIT}",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
]


class Event(NamedTuple):
    """Something that happened at a line, a zone or a camera. docs/serve.md lists them."""

    id: int
    time: float
    kind: str
    name: str
    event: str
    person: int | None = None
    value: float | None = None
    detail: str | None = None


@dataclass
class Batch:
    """What is written together, or not at all."""

    meta: dict[str, Any] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    stretches: dict[tuple[str, str, str, float], tuple[float, str]] = field(default_factory=dict)
    """The end and the detail, for a kind, a name, a state and a start."""

    def write(self, connection: sqlite3.Connection, prefix: str = "") -> None:
        """Put it in the tables whose names start with `prefix`."""
        rows: dict[str, list] = {
            "meta": [(key, json.dumps(value)) for key, value in self.meta.items()],
            "events": self.events,
            "stretches": [(*key, *rest) for key, rest in self.stretches.items()],
        }
        for table, own in rows.items():
            if own:
                slots = ",".join("?" * len(own[0]))
                connection.executemany(f"REPLACE INTO {prefix}{table} VALUES ({slots})", own)


def is_store(path: Path) -> bool:
    """Tell a service's store from a table of tracks."""
    return path.suffix == Path(STORE_NAME).suffix


def check_version(path: Path, connection: sqlite3.Connection) -> None:
    """Refuse a database that this footfall cannot read."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
        raise FileError(path, "is not a store of footfall serve")
    if connection.execute("PRAGMA user_version").fetchone()[0] > VERSION:
        raise FileError(path, "is from a later footfall; upgrade to read it")


@contextmanager
def open_store(path: Path, unsaved: Batch | None = None) -> Iterator[Store]:
    """Yield the store as it is at this moment, together with anything `unsaved`."""
    address = f"{path.absolute().as_uri()}?mode=ro"
    with file_errors(path, sqlite3.Error, zlib.error, cause="cannot be read"):
        path.stat()
        with closing(sqlite3.connect(address, uri=True, autocommit=True)) as connection:
            connection.executescript("PRAGMA temp_store = MEMORY; BEGIN")
            check_version(path, connection)
            if unsaved is not None:
                for name, columns in _TABLES.items():
                    both = f"SELECT * FROM main.{name} UNION ALL SELECT * FROM unsaved_{name}"
                    connection.execute(f"CREATE TEMP TABLE unsaved_{name} ({columns})")
                    connection.execute(f"CREATE TEMP VIEW {name} AS {both}")
                unsaved.write(connection, "unsaved_")
            yield Store(path, connection)


class Store:
    """Reads a store. Results are in seconds since `began`, which is when the store was made."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self._ask = path, connection.execute
        self.meta = {key: json.loads(value) for key, value in self._ask("SELECT * FROM meta")}
        self.began: int = self.meta["began"]

    @property
    def sizes(self) -> dict[str, Size]:
        """The size of each camera's pictures, as last seen."""
        return {name: tuple(size) for name, size in self.meta.get("sizes", {}).items()}

    def start(self, zone: tzinfo | None = None) -> datetime:
        """Return the wall clock at time 0: in `zone`, or the service's, or this machine's."""
        named = self.meta.get("timezone")
        zone = zone or (ZoneInfo(named) if named else datetime.now().astimezone().tzinfo)
        return datetime.fromtimestamp(self.began, zone)

    def stretches(self, kind: str, name: str) -> np.ndarray:
        """Return the (n, 2) starts and ends of the time for which something was counted or kept."""
        query = "SELECT start, end FROM stretches WHERE kind = ? AND name = ?"
        return united(np.reshape(self._ask(query, (kind, name)).fetchall(), (-1, 2)) - self.began)

    def health(self, since: float, until: float) -> Health:
        """Return what the cameras see, and their faults that reach into a span."""
        query = "SELECT name, state, start, end, detail FROM stretches WHERE kind = 'camera' "
        rows = self._ask(f"{query} AND end > ? AND start < ?", self._unix(since, until))
        latest = {
            (start, camera, state): Fault(camera, start - self.began, end - self.began, state, why)
            for camera, state, start, end, why in rows
        }
        views = {name: shapely.from_wkt(view) for name, view in self.meta.get("views", {}).items()}
        # A camera that has since been taken away may have seen any of the floor.
        anywhere = shapely.union_all(list(views.values()))
        views = {camera: anywhere for _, camera, _ in latest} | views
        return Health(views, tuple(latest[key] for key in sorted(latest)))

    def events(
        self, since: float = -math.inf, until: float = math.inf, after: int = 0, most: int = -1
    ) -> list[Event]:
        """Return the first `most` events of a span whose ids are above `after`, in order of id."""
        # The plus keeps SQLite on the index that narrows the search.
        by_id = "+" * math.isfinite(since)
        by_time = "+" * (not by_id)
        where = f"{by_id}id > ? AND {by_time}time >= ? AND {by_time}time < ?"
        query = f"SELECT * FROM events WHERE {where} ORDER BY {by_id}id LIMIT ?"
        return [Event(*row) for row in self._ask(query, (after, *self._unix(since, until), most))]

    def crossings(self, line: str, since: float, until: float) -> tuple[np.ndarray, ...]:
        """Return who crossed a line in a span, when, and whether inward."""
        query = """SELECT person, time, event = 'in' FROM events
            WHERE kind = 'line' AND name = ? AND time >= ? AND time < ?"""
        rows = self._ask(query, (line, *self._unix(since, until)))
        person, time, inward = np.fromiter(rows, (float, 3)).T
        return person.astype(np.int64), time - self.began, inward > 0

    def visits(self, zone: str, since: float, until: float) -> tuple[np.ndarray, ...]:
        """Return who, from when and until when, of the visits that reach into a span."""
        ended = """SELECT person, time - value, time FROM events
            WHERE event = 'leave' AND name = ?1 AND time - value < ?3"""
        query = f"""{ended} AND time > ?2 AND time <= ?3 + {_LONG_VISIT}
            UNION ALL {ended} AND time > ?3 + {_LONG_VISIT} AND value > {_LONG_VISIT}"""
        low, high = self._unix(since, until)
        rows = np.fromiter(self._ask(query, (zone, low, high)), (float, 3))
        ongoing = self.meta.get("ongoing", {}).get(zone, [])
        ongoing = [(who, start, end) for who, start, end in ongoing if end > low and start < high]
        person, start, end = np.vstack([rows, np.reshape(ongoing, (-1, 3))]).T
        return person.astype(np.int64), start - self.began, end - self.began

    def watched(self, since: float, until: float, subject: tuple[str, str] = SITE) -> np.ndarray:
        """Return the stretches of a span in which a subject was counted and a camera was sound."""
        # No camera sees an empty shape, so it is unseen only when every camera is left out.
        holes = self.health(since, until).unseen(shapely.Point())
        lost = [(-math.inf, self.meta.get("expired", 0) - self.began)]
        holes = np.vstack([holes, lost if subject == TRACKS else self.stretches(*LOST)])
        return without(self.stretches(*subject).clip(since, until), holes)

    def tracks(self, since: float, until: float, zone: tzinfo | None = None) -> Tracks:
        """Return the rows of a span, with their recording. There are none once they expire."""
        within = "FROM tracks WHERE end >= ? AND start < ?"
        span, watched = self._unix(since, until), self.watched(since, until, TRACKS)
        size, step = self._ask(f"SELECT total(size), min(step) {within}", span).fetchone()
        step = step or self.meta.get("step", 1.0)
        frame = np.ceil(watched / step - ROUNDING).astype(np.int64) - (0, 1)
        if not len(frame := frame[frame[:, 0] <= frame[:, 1]]):
            return Tracks.empty()
        if size > MOST_ROWS or np.ptp(frame) > MOST_STEPS:
            raise FileError(
                self.path, f"has more than {MOST_ROWS:,} rows or {MOST_STEPS:,} frames in that "
                "span; choose a shorter one with --since and --until",
            )  # fmt: skip
        chunks = self._ask(f"SELECT chunk, start, step {within}", span)
        # Whole steps again, which Unix times are too coarse to hold.
        rows = Tracks.joined(
            unpacked(chunk, round((start - self.began) / own) * own, own)
            for chunk, start, own in chunks
        )
        rows = replace(rows, frame=np.round(rows.time / step).astype(np.int64))
        order = np.lexsort((rows.id, rows.frame))
        rows = rows[order[slice(*np.searchsorted(rows.frame[order], frame.flat[[0, -1]] + (0, 1)))]]
        health = self.health(since, until)
        return replace(
            rows, recording=Recording(frame, frame * step, self.start(zone), health=health)
        )

    def _unix(self, since: float, until: float) -> tuple[float, float]:
        return self.began + since, self.began + until


def united(spans: np.ndarray) -> np.ndarray:
    """Return the time that any of the (n, 2) spans holds, as spans that are apart and in order.

    >>> united(np.array([[4.0, 6], [0, 2], [1, 3], [3, 3.5]])).tolist()
    [[0.0, 3.5], [4.0, 6.0]]
    """
    start, end = np.sort(spans[spans[:, 1] > spans[:, 0] + ROUNDING], axis=0).T
    apart = np.ones(len(start) + 1, bool)
    apart[1:-1] = start[1:] > end[:-1] + ROUNDING
    return np.column_stack([start[apart[:-1]], end[apart[1:]]])


def without(spans: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """Return the time that is in the (n, 2) `spans` and in none of the `holes`.

    >>> without(np.array([[0.0, 5], [7, 9]]), np.array([[1.0, 2], [4, 8]])).tolist()
    [[0.0, 1.0], [2.0, 4.0], [8.0, 9.0]]
    """

    def rest(some: np.ndarray) -> np.ndarray:
        return np.r_[-np.inf, united(some).ravel(), np.inf].reshape(-1, 2)

    return united(rest(np.vstack([rest(spans), holes])))
