"""A line or zone to audit: what was counted there, when it was filmed, and by which cameras."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from footfall.analysis.counts import Counts
from footfall.analysis.intervals import Intervals
from footfall.core.health import Fault, Health
from footfall.core.progress import silent
from footfall.core.timeline import stretches, usual_period
from footfall.scene import Scene
from footfall.scene.coverage import person_pixels
from footfall.scene.source import CameraSource
from footfall.viz.embedded_video import encoded
from footfall.viz.mosaic import Mosaic
from footfall.viz.site import Site, SiteView, inward

logger = logging.getLogger(__name__)
_SPACING, _ARROW = 0.1, 0.8
"""Metres: between the points of an outline, and the length of the arrow that shows "in"."""
_SHORTEST = 1.0
"""Seconds of footage below which a stretch is not worth a clip."""
_LEAD = np.array([-2.0, 1.0])
"""Seconds that are shown before and after a clip, so that the eye can follow those at its ends."""
_ROOM, _MOST_RATE, _MOST_VIEWS = (1920, 1080), 15, 4


@dataclass(frozen=True, eq=False)
class Place:
    """Times are seconds on the scene's clock."""

    name: str
    kind: str
    path: np.ndarray
    """(n, 2) metres: the line, or the zone's closed outline."""
    events: dict[str, np.ndarray]
    """The sorted times of a line's "in" and "out", or of a zone's "visits"."""
    filmed: np.ndarray
    """(n, 2): the stretches in which it was both counted and filmed."""
    scene: Scene
    views: list[SiteView]
    """Those that show some of it, with the best first."""
    faults: list[Fault]
    """Of those cameras, with the time in which they have no footage."""

    def film(self, start: float, end: float) -> dict[str, Any]:
        """Return a clip as base64 MP4, its first picture's time, and what to draw on each view."""
        timeline = self.scene.timeline
        shown = timeline[slice(*timeline.time.searchsorted(np.add((start, end), _LEAD)))]
        times = shown.thinned(_MOST_RATE).time
        mosaic = Mosaic(self._views_during(start, end), _ROOM, most_zoom=1)
        video = encoded(mosaic.pictures(times, "", silent), mosaic.size, times, crf=23)
        views = [
            {"name": view.name, "size": view.size, "tile": tile}
            | {"paths": view.trace([self.path]), "arrow": self._arrow(view)}
            for view, tile in zip(mosaic.views, mosaic.tiles, strict=True)
        ]
        return {"video": video, "first": times[0], "start": start, "end": end, "views": views}

    def _views_during(self, start: float, end: float) -> list[SiteView]:
        """Return the best views that together show all of it; two, as people hide each other."""
        faults = [fault for fault in self.faults if fault.start < end and fault.end > start]
        faulty = {fault.camera for fault in faults}
        gone = {f.camera for f in faults if f.left_out and f.start <= start and f.end >= end}
        views = [view for view in self.views if view.name not in gone]
        views.sort(key=lambda view: view.name in faulty)
        points = _outline(self.path)
        needed, wanting = [], np.ones(len(points), bool)
        for view in views:
            if (wanting & (shown := _shown(view, points))).any():
                needed.append(view)
                wanting &= ~shown | (view.name in faulty)
        spare = [view for view in views if view not in needed]
        return (needed + spare)[: np.clip(len(needed), 2, _MOST_VIEWS)]

    def _arrow(self, view: SiteView) -> np.ndarray | None:
        """Return the pixels of the tail and the tip of an arrow that points in."""
        points = _outline(self.path)
        shown = _shown(view, points)
        if self.kind != "line" or not len(pairs := np.flatnonzero(shown[1:] & shown[:-1])):
            return None
        middle, way = inward(points[pairs[len(pairs) // 2] :][:2])
        assert view.camera is not None
        return view.camera.project(middle + np.outer((0, _ARROW), way))[0]


def find_places(site: Site, counts: Counts, health: Health | None) -> list[Place]:
    """Return the lines and zones that can be audited, and warn of the others."""
    assert site.scene is not None
    # Someone who is in a zone when the footage starts is not seen to enter it.
    opening = np.add.outer(counts.covered[:, 0], (-counts.step / 2, counts.step / 2)).ravel()
    marks = [("line", line.name) for line, _ in counts.lines]
    marks += [("zone", zone.name) for zone, _ in counts.zones]
    faults = [fault for source in site.scene.sources for fault in _absences(source)]
    faults += health.faults if health else ()
    places = []
    for key, name, path, (ups, downs) in zip(
        marks, counts.places, site.paths, counts.tallies, strict=True
    ):
        points, kind = _outline(path), key[0]
        entered = ups[opening.searchsorted(ups) % 2 == 0]
        events = {"in": ups, "out": downs} if kind == "line" else {"visits": entered}
        shown = {view: points[own] for view in site.views if (own := _shown(view, points)).any()}
        floors = {
            view.name: shapely.multipoints(own).buffer(_SPACING) for view, own in shown.items()
        }
        own_faults = [fault for fault in faults if fault.camera in floors]
        unfilmed = Health(floors, tuple(own_faults)).unseen(shapely.LineString(path))
        counted = counts.watched(key, ends := counts.edges[[0, -1]])
        filmed = _watched(Intervals.of(ends, _watched(counted), unfilmed))
        filmed = filmed[np.diff(filmed).ravel() >= _SHORTEST]
        if not shown or not len(filmed):
            cause = counts.blind.get(key, "no camera's footage shows it while it was counted")
            logger.warning("The %s %r cannot be audited: %s", kind, name, cause)
            continue
        pixels = {v: person_pixels(v.camera, own).sum() for v, own in shown.items() if v.camera}
        views = sorted(shown, key=lambda view: -pixels[view])
        places.append(Place(name, kind, path, events, filmed, site.scene, views, own_faults))
    return places


def _outline(path: np.ndarray) -> np.ndarray:
    return shapely.get_coordinates(shapely.LineString(path).segmentize(_SPACING))


def _shown(view: SiteView, points: np.ndarray) -> np.ndarray:
    assert view.camera is not None
    return view.camera.project(points)[1]


def _absences(source: CameraSource) -> list[Fault]:
    """Return the times of which a camera has no pictures."""
    spans = stretches(source.times) + np.array([-1, 1]) * usual_period(source.times)
    edges = np.concatenate([-np.inf, spans if source.footage else [], np.inf], None)
    return [Fault(source.name, start, end, "absent") for start, end in edges.reshape(-1, 2)]


def _watched(intervals: Intervals) -> np.ndarray:
    turns = np.diff(intervals.watched > 0, prepend=False, append=False)
    return intervals.pieces[turns].reshape(-1, 2)
