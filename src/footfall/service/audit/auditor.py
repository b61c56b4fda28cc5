"""What the audit's page asks for. Our count of a clip is never among the answers."""

import logging
import threading
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt
from starlette.routing import BaseRoute

from footfall.core.config.results import AuditConfig
from footfall.errors import FootfallError
from footfall.health.audit.sample import cut_clips, draw, tally
from footfall.service.audit.places import Place
from footfall.service.audit.results import Audit, result
from footfall.service.audit.sheet import Entry, Sheet, Subject, Tally
from footfall.service.local import action, page_routes
from footfall.viz.data import calendar_data

logger = logging.getLogger(__name__)


class _Clip(BaseModel):
    place: NonNegativeInt
    clip: NonNegativeInt


class _Draft(_Clip):
    counts: Tally


class _Answer(_Clip):
    counts: Tally | None


class _Nothing(BaseModel):
    pass


class Auditor:
    """Carries on the audits in the file at `path`, and draws clips for places that have none."""

    def __init__(
        self, path: Path, places: list[Place], config: AuditConfig, rng: np.random.Generator
    ) -> None:
        self._path, self._sheet, self._lock = path, Sheet.read(path), threading.Lock()
        self.finished = threading.Event()
        self.audit = Audit([(place, self._entry(place, config, rng)) for place in places], config)

    def _entry(self, place: Place, config: AuditConfig, rng: np.random.Generator) -> Entry:
        subject, entries = Subject.of(place), self._sheet.entries
        if entry := next((entry for entry in entries if entry.subject == subject), None):
            return entry
        if any(entry.name == place.name and entry.answers for entry in entries):
            logger.warning(
                "%s: the counts of %r are of other footage, other times or another shape. "
                "They are kept, and a new audit begins", self._path, place.name,
            )  # fmt: skip
        events = list(place.events.values())
        spans = cut_clips(place.filmed, np.sort(np.concatenate(events)), config)
        entries.append(Entry.drawn(place, draw(spans, tally(events, spans).sum(1), rng, config)))
        return entries[-1]

    def save(self) -> None:
        """Write the file, with today's results."""
        for place, entry in self.audit.parts:
            entry.name, entry.result = place.name, result(place, entry, self.audit.config)
        self._sheet.write(self._path)

    def routes(self) -> list[BaseRoute]:
        """Return the page, and its actions."""
        return [
            action("state", _Nothing, lambda _: self._state()),
            action("clip", _Clip, self._film),
            action("draft", _Draft, self._draft),
            action("answer", _Answer, self._answer),
            action("close", _Nothing, lambda _: self.finished.set()),
            *page_routes(__package__),
        ]

    def _state(self) -> dict[str, Any]:
        with self._lock:
            places = [
                entry.model_dump(include={"answers", "drafts", "result"})
                | {"ways": list(place.events), "total": len(entry.clips)}
                for place, entry in self.audit.parts
            ]
        scene = self.audit.parts[0][0].scene
        first, last = scene.timeline.time[[0, -1]]
        clock = calendar_data(scene.start, first, last) | {"first": first, "last": last}
        return {"name": scene.path.name, "file": self._path.name, "places": places} | clock

    def _part(self, asked: _Clip, ahead: int = 0) -> tuple[Place, Entry]:
        """Refuse a clip out of turn: clips that were chosen are no random sample."""
        if asked.place < len(self.audit.parts):
            place, entry = self.audit.parts[asked.place]
            if asked.clip <= min(len(entry.answers) + ahead, len(entry.clips) - 1):
                return place, entry
        raise FootfallError("it is not that clip's turn; reload the page")

    def _film(self, asked: _Clip) -> dict[str, Any]:
        place, entry = self._part(asked, ahead=1)
        return place.film(*entry.clips[asked.clip][:2])

    def _checked(self, asked: _Draft | _Answer) -> Entry:
        place, entry = self._part(asked)
        if asked.counts is not None and not entry.takes(asked.counts):
            raise FootfallError(f"the counts of {place.name!r} are {' and '.join(place.events)}")
        return entry

    def _draft(self, asked: _Draft) -> dict[str, Any]:
        with self._lock:
            self._checked(asked).drafts[asked.clip] = asked.counts
            self._sheet.write(self._path)
        return {}

    def _answer(self, asked: _Answer) -> dict[str, Any]:
        with self._lock:
            entry, own = self._checked(asked), slice(asked.clip, asked.clip + 1)
            if entry.answers[own] not in ([], [asked.counts]):
                entry.changed.add(asked.clip)
            entry.answers[own] = [asked.counts]
            entry.drafts.pop(asked.clip, None)
            self.save()
        return self._state()
