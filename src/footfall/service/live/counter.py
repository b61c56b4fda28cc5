"""The heart of the service: a tracker's rows in, and stored events and a status out."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

import numpy as np
import shapely

from footfall.analysis.counts import Key
from footfall.analysis.history import Marks, stored_counts
from footfall.core.health import Fault, Health, Verdict
from footfall.core.span import Span
from footfall.core.tracks import Tracks
from footfall.io.scene_file import SceneFile
from footfall.io.store import SITE, TRACKS, Event
from footfall.scene import Scene
from footfall.service.live.ledger import Ledger
from footfall.service.live.rows import RowClock, row_step
from footfall.service.live.status import Json, Status, clock_text
from footfall.service.live.tally import Tally, left_open
from footfall.service.live.totals import Totals

logger = logging.getLogger(__name__)
SAVE_EVERY = 5.0
"""Seconds between writes while nothing happens. An event or a newcomer is written at once."""
_EXPIRE_EVERY = 60.0
_LEAP = 2.0
"""Seconds by which the wall clock must be set to be followed."""
_RECENT = 2000
type CameraState = tuple[str, str]
"""A state, such as "sound" or "absent", and its detail."""


class LiveCounter:
    """Counts into a ledger, and keeps tracks for `keep` seconds.

    One thread feeds it. Others may use `status`, `events_after` and `listeners`. Nothing is shown
    before it is on disk, unless the disk is full.
    """

    def __init__(self, file: SceneFile, ledger: Ledger, keep: float) -> None:
        self.file, self.ledger, self.keep, self.marks = file, ledger, keep, Marks.of(file)
        self.scene: Scene | None = None
        self.broker: Json | None = None
        """How MQTT is doing, if it is used."""
        self.listeners: set[Callable[[], object]] = set()
        """Each is called, and must return at once, when the status has changed."""
        self.totals = Totals(ledger.meta.get("totals", {}), file.tzinfo)
        self._recent = deque([Event(ledger.last_id, 0, "", "", "")], _RECENT)
        """The latest events that have been shown. The first only marks where they begin."""
        self._tally: Tally | None = None
        self._clock: RowClock | None = None
        self._since: dict[Key, float] = {}
        """The start of each stretch that is in progress."""
        self._until = self._saved = self._expired = -math.inf
        self._cameras = {table.name: ("starting", "") for table in file.camera}
        self._seen: set[Key] = set()
        self._sight: dict[frozenset[str], set[Key]] = {}
        self._verdict, self._reason, self._people = Verdict(), "the service is starting", 0

        today = self.totals.day(time.time())
        with ledger.reading() as store:
            if counts := stored_counts(store, self.marks, Span(today), zone=file.tzinfo):
                self.totals.resume(today, counts)
        shapes = ledger.meta.get("shapes", {}) | self.marks.outlines
        ledger.note(shapes=shapes, timezone=file.timezone)
        self._show(left_open(ledger.meta, time.time()))

    def begin(self, scene: Scene, fps: float) -> None:
        """Get ready for a tracker whose rows come `fps` times a second."""
        self.end("the service is starting")
        self.scene, self._step, self._first_id = scene, row_step(fps), self._identities
        self._tally = Tally(self.marks.lines, self.marks.zones, scene.area, self._step)
        self._counted = self.marks.countable(scene.area)
        self.ledger.note(step=self._step)

    def add(self, tracks: Tracks, until: float, start: datetime, health: Health = Health()) -> None:
        """Take a tracker's rows before `until` seconds. `start` is the wall clock at time 0."""
        assert self._tally is not None, "begin comes first"
        if self._clock and abs(start.timestamp() - self._clock.origin) > _LEAP:
            logger.warning("The wall clock has been set, and counting follows it")
            self.end("the wall clock has been set")
        if self._clock is None:
            began = self.ledger.meta["began"]
            self._clock = RowClock(began, start.timestamp(), self._step, self._first_id)
        rows, now = self._clock.rows(tracks), self._clock.time(until)
        self._cover(rows, now)
        if len(rows) or now > self._until:
            self._people = len(np.unique(rows.id[rows.time > now - 2.5 * self._step]))
        self._until, self._reason = now, ""
        events = self._tally.add(rows, now) + self._examine(health, until)
        newest = int(rows.id.max(initial=0))
        if urgent := newest > self._identities:
            self.ledger.note(people=newest)
        self._show(events, rows, urgent)

    def pause(self, reason: str, cameras: Mapping[str, CameraState] | None = None) -> None:
        """Say that no rows are coming, and why. The time until the next ones is no data."""
        self._since, self._seen, self._reason = {}, set(), reason
        self._show(self._changes(cameras or {}, time.time()))

    def end(self, reason: str, cameras: Mapping[str, CameraState] | None = None) -> None:
        """As `pause`, and end every journey and visit."""
        if self._tally and self._clock:
            self.ledger.end_chunk()
            self._show(self._tally.add(Tracks.empty(), self._until, last=True), urgent=True)
        self._clock = None
        self.pause(reason, cameras)

    def events_after(self, known: int, most: int) -> list[Event]:
        """Return the first `most` events that have been shown since the one whose id is `known`."""
        if (events := self.recent_events(known)) is not None:
            return events[:most]
        shown = self.last_id
        with self.ledger.reading() as store:
            return [event for event in store.events(after=known, most=most) if event.id <= shown]

    def recent_events(self, known: int) -> list[Event] | None:
        """As `events_after`, without waiting for the disk; None if memory does not reach back."""
        recent = self._recent.copy()
        if known < recent[0].id:
            return None
        return list(takewhile(lambda event: event.id > known, reversed(recent)))[::-1]

    @property
    def last_id(self) -> int:
        """The id of the latest event that has been shown."""
        return self._recent[-1].id

    @property
    def _identities(self) -> int:
        return self.ledger.meta.get("people", 0)

    def _cover(self, rows: Tracks, now: float) -> None:
        """Store the rows, and lengthen the stretches that say which time was counted."""
        subjects = [SITE, *self._counted]
        if self.keep and self.ledger.add_rows(rows, self._step):
            subjects.append(TRACKS)
        # After a pause, the rows that fill it in were not seen.
        first = now if self._until > -math.inf else rows.time.min(initial=now)
        self._since = {subject: self._since.get(subject, first) for subject in subjects}
        for subject, since in self._since.items():
            self.ledger.extend(subject, since, max(now, rows.time.max(initial=0) + self._step))

    def _examine(self, health: Health, until: float) -> list[Event]:
        """Store the cameras' faults, and work out what the sound ones see."""
        assert self._clock is not None
        origin, since = self._clock.origin, self._since[SITE]
        for camera, start, end, state, detail in health.faults:
            start, end = max(origin + start, since), min(origin + end, self._until + self._step)
            if end > start:
                self.ledger.extend(("camera", camera), start, end, state, detail)
        lasting = [fault for fault in health.faults if fault.end > until]
        faults = {f.camera: f for f in sorted(lasting, key=lambda fault: fault.left_out)}
        out = frozenset(name for name, fault in faults.items() if fault.left_out)
        if out not in self._sight:
            self.ledger.note(views={name: view.wkt for name, view in health.views.items()})
            away = replace(health, faults=tuple(Fault(name, 0, 1, "absent") for name in out))
            shapes = {SITE: shapely.Point()} | {k: self.marks.shapes[k] for k in self._counted}
            self._sight[out] = {key for key, own in shapes.items() if not len(away.unseen(own))}
        self._seen, self._verdict = self._sight[out], health.verdict
        if SITE not in self._seen:
            self._reason = "no camera is sound"
        for key in self._seen:
            self.totals.watch(key, self._until)
        states = {name: (fault.state, fault.detail) for name, fault in faults.items()}
        return self._changes(dict.fromkeys(self._cameras, ("sound", "")) | states, self._until)

    def _changes(self, cameras: Mapping[str, CameraState], now: float) -> list[Event]:
        before, self._cameras = self._cameras, self._cameras | dict(cameras)
        return [
            Event(0, now, "camera", name, state, detail=detail or None)
            for name, (state, detail) in cameras.items()
            if state not in (before[name][0], "starting")
        ]

    def _show(
        self, events: list[Event], rows: Tracks = Tracks.empty(), urgent: bool = False
    ) -> None:
        """Write what is due, and only then let the outputs know."""
        for event in events:
            self.totals.add(event)
        state = self._tally.state if self._tally else {"ongoing": {}, "crowded": []}
        events = self.ledger.record(events, totals=self.totals.saved, **state)
        clock, now = time.monotonic(), max(time.time(), self._until)
        if abs(now - self._expired) > _EXPIRE_EVERY:
            self.ledger.expire(now - self.keep)
            self._expired = now
        if clock > self._saved + SAVE_EVERY or ((events or urgent) and not self.ledger.fault):
            self.ledger.commit()
            self._saved = clock
        self._recent += events
        self.status = self._status(rows)
        for listener in self.listeners.copy():
            listener()

    def _status(self, rows: Tracks) -> Status:
        day, totals = self.totals.day(time.time()), self.totals

        def counted(key: Key, **events: str) -> Json:
            own: Json = {name: totals.ever(key, event) for name, event in events.items()}
            own |= {f"{name}_today": totals.on(day, key, event) for name, event in events.items()}
            return own | {"watched": key in self._seen}

        lines = {
            line.name: counted(("line", line.name), **{"in": "in", "out": "out"})
            for line in self.marks.lines
        }
        zones = {}
        for zone in self.marks.zones:
            own, key = dict.fromkeys(("inside", "longest_wait", "over_limit")), ("zone", zone.name)
            if self._tally and key in self._seen:
                waits = self._tally.waits[zone.name]
                values = len(waits), round(max(waits, default=0)), self._tally.over_limit(zone)
                own = dict(zip(own, values, strict=True))
            zones[zone.name] = own | counted(key, visits="enter")
        people = self._people if SITE in self._seen else None
        return Status(lines, zones, people, self._health(), str(day), rows, self._until)

    def _health(self) -> Json:
        ledger, reasons = self.ledger, [self._reason] if self._reason else []
        if ledger.fault:
            reasons.append(f"the store cannot be written ({ledger.fault}); counting goes on")
        if self.broker and not self.broker["connected"]:
            reasons.append(f"the MQTT broker is away ({self.broker['detail']})")
        unsound = [name for name, (state, _) in self._cameras.items() if state != "sound"]
        degraded = reasons or unsound or self._verdict.trust != "good"
        known = math.isfinite(self._until)
        return {
            "status": "no-data" if self._reason else "degraded" if degraded else "ok",
            "reasons": reasons + list(() if self._reason else self._verdict.reasons),
            "trust": None if self._reason else self._verdict.trust,
            "until": clock_text(self._until, self.file.tzinfo) if known else None,
            "cameras": {n: {"state": s, "detail": d} for n, (s, d) in self._cameras.items()},
            "store": {"writable": not ledger.fault, "unsaved_events": ledger.unsaved},
            "mqtt": self.broker,
        }
