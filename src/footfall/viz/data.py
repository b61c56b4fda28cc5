"""What the page's script draws. It only sums up the part of this that its filter leaves."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import numpy as np

from footfall.analysis.counts import Counts
from footfall.analysis.intervals import occupancy
from footfall.analysis.journeys import Trips
from footfall.analysis.trajectories import AT_ONCE, Trajectories, changes
from footfall.analysis.wall_clock import local_shifts
from footfall.core.recording import UNDATED
from footfall.core.timeline import wall_clock
from footfall.core.tracks import Positions, Tracks
from footfall.geometry.camera import Camera
from footfall.geometry.floor_lines import outlines
from footfall.viz.packing import pack, picture_address
from footfall.viz.palette import colour_code
from footfall.viz.person_boxes import person_boxes
from footfall.viz.site import Site, SiteView, anchor, inward

Json = dict[str, Any]
_MESH_CELLS = 72
_CHART_SLOTS = 1200


def people_data(groups: Iterable[Trajectories], scale: float) -> tuple[Json, np.ndarray]:
    """Return each person's colour, arrival, seconds in view, distance and mean speed.

    The (n, 2) start and end of each unbroken stretch follow.
    """
    people: Json = defaultdict(list)
    stays = []
    for group in groups:
        rows, (first, _), step = group.rows, group.people, group.step
        moves = np.hypot(*np.diff(rows.xy, axis=0, prepend=rows.xy[:1]).T) * ~group.breaks * scale
        seconds, distance = np.diff(first, append=len(rows)) * step, np.add.reduceat(moves, first)
        moving = np.add.reduceat(~group.breaks, first, dtype=int) * step
        numbers = {"id": rows.id[first], "arrives": rows.time[first], "seconds": seconds}
        numbers |= {"distance": distance, "speed": distance / np.maximum(moving, step)}
        for name, values in numbers.items():
            people[name] += values.round(3).tolist()
        stays.append(rows.time[np.column_stack(group.stretches)] + np.array([0, step]))
    return {**people, "colour": list(map(colour_code, people["id"]))}, np.vstack(stays)


def thinned(tracks: Tracks) -> Tracks:
    """Return the rows to draw. The script interpolates, so of very many, every n-th frame does."""
    if len(tracks) <= AT_ONCE:
        return tracks
    return tracks[np.cumsum(changes(tracks.frame)) % (len(tracks) // AT_ONCE + 1) == 0]


def crowd_data(trajectories: Trajectories, site: Site, people: list[int]) -> Json:
    """Return everyone's packed rows, where each unbroken stretch starts, and whose it is."""
    rows, breaks, unit = trajectories.rows, trajectories.breaks, 5 * _unit(site)
    vx, vy = rows.velocity.T
    columns = places_data(rows, rows.time, site) | {"vx": pack(vx, unit), "vy": pack(vy, unit)}
    person = np.searchsorted(people, rows.id[breaks])
    stretches = {"first": pack(np.flatnonzero(breaks)), "person": pack(person)}
    return {"rows": columns, "stretches": stretches, "step": trajectories.step}


def places_data(rows: Positions, time: np.ndarray, site: Site) -> Json:
    """Return packed times and positions, with the boxes' sizes if the site is a picture."""
    columns = {"x": rows.xy[:, 0], "y": rows.xy[:, 1]}
    if site.in_pixels and rows.box is not None:
        columns |= {"width": rows.box[:, 2], "height": rows.box[:, 3]}
    return {"time": pack(time, 0.001)} | {n: pack(v, _unit(site)) for n, v in columns.items()}


def headcount(stays: np.ndarray, times: np.ndarray, step: float) -> np.ndarray:
    """Return the most people at once in each of some equal slots of time."""
    edges = np.linspace(times[0], times[-1] + step, min(len(times), _CHART_SLOTS) + 1)
    return occupancy(stays[:, 0], stays[:, 1], edges, step)[1]


def floor_data(site: Site) -> Json:
    """Return the floor's outlines, grid and plan."""
    plan = site.plan and {
        "src": picture_address(site.plan.picture),
        "extent": site.plan.extent,
        "dark": bool(site.plan.picture[::8, ::8].mean() < 110),
    }
    return {
        "inPixels": site.in_pixels,
        "unit": "px" if site.in_pixels else "m",
        "bounds": site.bounds.tolist(),
        "spacing": site.spacing,
        "area": _listed(outlines(site.area)),
        "obstacles": _listed(outlines(site.obstacles)),
        "grid": _listed(site.grid),
        "plan": plan,
        "metre": site.scale,
    }


def mark_shapes(site: Site) -> list[Json]:
    """Return each line's and zone's name and path, where its name goes, and a line's way in."""
    marks = []
    for number, (name, path) in enumerate(site.marks):
        mark = {"name": name, "path": path.tolist(), "anchor": anchor(path).tolist()}
        if number < len(site.lines):
            mark["middle"], mark["inward"] = (part.tolist() for part in inward(path))
        marks.append(mark)
    return marks


def marks_data(site: Site, counts: Counts) -> list[Json]:
    """Return `mark_shapes`, with the times at which each one's tally rises and falls."""
    return [
        mark | {"ups": pack(ups, 0.001), "downs": pack(downs, 0.001)}
        for mark, (ups, downs) in zip(mark_shapes(site), counts.tallies, strict=True)
    ]


def journeys_data(counts: Counts, people: list[int]) -> Json:
    """Return the stops and trips, and each zone's stays, waits and passers-by.

    In each, `person` is an index into `people`.
    """

    def packed(rows: Any) -> Json:
        columns = {"person": np.searchsorted(people, rows.id)} | rows._asdict()
        del columns["id"]
        return {n: pack(v, 0.001 if v.dtype.kind == "f" else 1) for n, v in columns.items()}

    zones: list[Json] = []
    for place, (zone, visits) in enumerate(counts.zones, len(counts.lines)):
        if (key := ("zone", zone.name)) not in counts.blind:
            (use, _), seen = counts.uses[zone.name], counts.watched(key, counts.edges[[0, -1]])
            gaps = np.column_stack([seen.pieces[:-1], seen.pieces[1:]])[seen.watched == 0]
            events = {"stays": visits, "waits": use.waits, "passes": use.passes}
            zones.append({n: packed(rows) for n, rows in events.items()})
            zones[-1] |= {"place": place, "gaps": gaps.tolist()}
    stops, trips = packed(counts.stops), packed(Trips.of(counts.stops))
    colours = [colour_code(place + 2) for place in range(len(counts.places))]
    return {
        "places": counts.places,
        "colours": colours,
        "stops": stops,
        "trips": trips,
        "zones": zones,
    }


def calendar_data(start: datetime | None, first: float, last: float) -> Json:
    """Return the shifts from seconds to the time of day, the day of time 0, and the time zones."""
    if start is None:
        return {"clock": None, "calendar": None}
    times, shifts = local_shifts(start, first, last)
    zones = [wall_clock(start, time).tzname() or "" for time in times.tolist()]
    day = start.date().isoformat() if start.year > UNDATED.year else None
    return {"clock": [times.tolist(), shifts.tolist()], "calendar": {"day": day, "zones": zones}}


def view_data(site: Site, view: SiteView) -> Json:
    """Return a camera's place, its projection, and the floor's lines in its pixels."""
    stand = site.stand(view)
    return {
        "name": view.name,
        "size": view.size,
        "stand": stand and {"at": stand[0].tolist(), "heading": stand[1].tolist()},
        "mesh": view.camera and _mesh(view.camera, site.bounds),
        "grid": _listed(view.trace(site.grid), 1),
        "area": _listed(view.trace(outlines(site.area)), 1),
        "marks": _listed(view.trace(site.paths), 1),
    }


def _mesh(camera: Camera, bounds: np.ndarray) -> Json:
    """Tabulate `person_boxes`, so that the page needs no lens model and no boxes for every row.

    Weighted by depth, interpolation is exact for a camera with no distortion.
    """
    cell = np.ptp(bounds, axis=0).max() / _MESH_CELLS
    xs, ys = (np.arange(low, high + cell, cell) for low, high in bounds.T)
    floor = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
    pixels, rays = person_boxes(camera, floor), camera.rays(floor)
    usable = (np.abs(pixels) < 20 * max(camera.size)).all(1)
    depth = np.maximum(rays[:, 2], 0.3 * np.linalg.norm(rays, axis=1))
    return {
        "origin": bounds[0].tolist(),
        "cell": cell,
        "columns": len(xs),
        "rows": len(ys),
        "weight": pack(depth * usable, depth.max() / 1e5),
        "pixels": pack(np.where(usable, pixels.T, 0), 0.1),
    }


def _unit(site: Site) -> float:
    return np.ptp(site.bounds, axis=0).max() / 4000 if site.in_pixels else 0.01


def _listed(paths: list[np.ndarray], decimals: int = 3) -> list[list]:
    return [path.round(decimals).tolist() for path in paths]
