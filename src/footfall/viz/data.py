"""What the page's script draws. Everything is worked out here, and only looked up there."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from footfall.analysis.counts import Counts, occupancy
from footfall.analysis.heat import Heat, main_flows
from footfall.analysis.trajectories import AT_ONCE, Trajectories, changes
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


def people_data(groups: Iterable[Trajectories]) -> tuple[Json, np.ndarray]:
    """Return each person's colour, arrival, seconds in view, distance and mean speed.

    The (n, 2) start and end of each unbroken stretch follow.
    """
    people: Json = defaultdict(list)
    stays = []
    for group in groups:
        rows, (first, _), step = group.rows, group.people, group.step
        moves = np.hypot(*np.diff(rows.xy, axis=0, prepend=rows.xy[:1]).T) * ~group.breaks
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
    return {"rows": columns, "stretches": stretches}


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


def floor_data(site: Site, trajectories: Trajectories, heat: Heat) -> Json:
    """Return the floor's outlines, grid, plan, heat map and main directions."""
    plan = site.plan and {"src": picture_address(site.plan.picture), "extent": site.plan.extent}
    return {
        "inPixels": site.in_pixels,
        "unit": "px" if site.in_pixels else "m",
        "bounds": site.bounds.tolist(),
        "spacing": site.spacing,
        "area": _listed(outlines(site.area)),
        "obstacles": _listed(outlines(site.obstacles)),
        "grid": _listed(site.grid),
        "plan": plan,
        "heat": {"src": picture_address(heat.picture), "extent": site.bounds.T.ravel().tolist()},
        "flows": main_flows(trajectories, site.bounds).round(3).tolist(),
    }


def marks_data(site: Site, counts: Counts) -> list[Json]:
    """Return each line's and zone's path, and the times at which its tally rises and falls."""
    marks = []
    for number, ((name, path), times) in enumerate(zip(site.marks, counts.tallies, strict=True)):
        ups, downs = (pack(part, 0.001) for part in times)
        mark = {"name": name, "path": path.tolist(), "ups": ups, "downs": downs}
        mark["anchor"] = anchor(path).tolist()
        if number < len(site.lines):
            mark["middle"], mark["inward"] = (part.tolist() for part in inward(path))
        marks.append(mark)
    return marks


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
