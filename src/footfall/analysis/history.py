"""Counts and tracks of any span of time, from the store of `footfall serve`."""

import logging
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from footfall.analysis.counts import Counts, Key, count_people, named_apart
from footfall.analysis.events import CLEAR, Crossings, Visits
from footfall.analysis.intervals import interval_edges
from footfall.analysis.trajectories import Trajectories
from footfall.core.span import Span
from footfall.core.timeline import wall_clock
from footfall.core.tracks import Tracks
from footfall.errors import FileError
from footfall.io.scene_file import Line, SceneFile, Zone
from footfall.io.store import SITE, TRACKS, Store, open_store, united, without

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Marks:
    """A scene's lines and zones, each with a name of its own."""

    lines: list[Line]
    zones: list[Zone]

    @classmethod
    def of(cls, file: SceneFile) -> Marks:
        """Take those of a scene file."""
        return cls(named_apart(file.line), named_apart(file.zone))

    @cached_property
    def shapes(self) -> dict[Key, shapely.Geometry]:
        """Each one's line or polygon."""
        lines = {("line", line.name): shapely.LineString(line.points) for line in self.lines}
        return lines | {("zone", zone.name): shapely.Polygon(zone.polygon) for zone in self.zones}

    @property
    def outlines(self) -> dict[str, str]:
        """Each one's shape as text, by which the store knows what it has counted."""
        return {" ".join(key): shape.wkt for key, shape in self.shapes.items()}

    def countable(self, area: shapely.Geometry) -> list[Key]:
        """Return those that people in `area` can reach, and warn of the others."""
        near = [key for key, shape in self.shapes.items() if area.dwithin(shape, 1.2 * CLEAR)]
        for key in self.shapes.keys() - near:
            logger.warning("The %s %r has no data: it lies outside the scene's area", *key)
        return near


def stored_counts(
    store: Store,
    marks: Marks,
    span: Span,
    interval: float | None = None,
    zone: tzinfo | None = None,
    area: shapely.Geometry | None = None,
) -> Counts | None:
    """Return the counts of a span, or None if it is before or after all that the store has.

    They are of the stored events. Given the `area`, a line or zone that the service does not have
    in that shape is counted on the tracks that have not expired.
    """
    if (found := _within(store, span, zone)) is None:
        return None
    (since, until), (first, last), start = *found, store.start(zone)
    edges = interval_edges(first, last, interval, start)
    known, outlines = store.meta.get("shapes", {}), marks.outlines
    new = {key for key in marks.shapes if known.get(" ".join(key)) != outlines[" ".join(key)]}
    events: dict = {}
    if new and area is not None:
        names = ", ".join(repr(name) for _, name in sorted(new))
        logger.info("The service did not count %s as drawn here, so its tracks are used", names)
        again = count_people(
            Trajectories.in_groups(store.tracks(since, until)),
            [line for line in marks.lines if ("line", line.name) in new],
            [own for own in marks.zones if ("zone", own.name) in new],
            area, (first, last), interval=last - first,
        )  # fmt: skip
        events = {("line", line.name): found for line, found in again.lines}
        events |= {("zone", own.name): found for own, found in again.zones}
    covered, health, unseen = store.watched(first, last), store.health(first, last), {}
    for key, shape in marks.shapes.items():
        counted = store.watched(first, last, TRACKS if key in events else key)
        if key in events and key in again.blind:
            counted = counted[:0]
        unseen[key] = united(np.vstack([without(covered, counted), health.unseen(shape)]))
        if key not in events:
            kind, read = (
                (Crossings, store.crossings) if key[0] == "line" else (Visits, store.visits)
            )
            events[key] = kind(*read(key[1], since, until))
    lines = [(line, events["line", line.name]) for line in marks.lines]
    zones = [(own, events["zone", own.name]) for own in marks.zones]
    return Counts(lines, zones, edges, store.meta["step"], covered, {}, start, unseen)


def count_store(
    path: Path, file: SceneFile, area: shapely.Geometry, span: Span, interval: float | None
) -> Counts:
    """Return the `stored_counts` of a scene's lines and zones, or say what time the store has."""
    with open_store(path) as store:
        counts = stored_counts(store, Marks.of(file), span, interval, file.tzinfo, area)
        if counts is None or not len(counts.covered):
            raise _nothing(store, "counts", SITE, file.tzinfo)
    return counts


def stored_tracks(path: Path, span: Span, zone: tzinfo | None) -> Tracks:
    """Return the tracks of a span, or say what time the store has tracks for."""
    with open_store(path) as store:
        found = _within(store, span, zone)
        if found is None or (tracks := store.tracks(*found[0], zone)).recording is None:
            raise _nothing(store, "tracks", TRACKS, zone)
        if len(expired := without(store.watched(*found[1]), store.watched(*found[1], TRACKS))):
            hours = np.diff(expired).sum() / 3600
            logger.warning("%s: the tracks of %.3g hours of that time are not kept", path, hours)
    return tracks


def _within(
    store: Store, span: Span, zone: tzinfo | None
) -> tuple[tuple[float, float], tuple[float, float]] | None:
    """Return a span's ends in seconds, and the part of it from the store's first to its last."""
    if not len(ran := store.stretches(*SITE)):
        return None
    since, until = span.seconds(store.start(zone), ran[0, 0], ran[-1, 1])
    first, last = max(since, ran[0, 0]), min(until, ran[-1, 1])
    return ((since, until), (first, last)) if first < last else None


def _nothing(store: Store, what: str, subject: Key, zone: tzinfo | None) -> FileError:
    if not len(kept := store.watched(-np.inf, np.inf, subject)):
        return FileError(store.path, f"has no {what}")
    first, last = (f"{wall_clock(store.start(zone), end):%F %T}" for end in kept.flat[[0, -1]])
    return FileError(store.path, f"has no {what} in that span; they run from {first} to {last}")
