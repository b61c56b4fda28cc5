"""What the page's script draws. Everything is worked out here, and only looked up there."""

from typing import TYPE_CHECKING, Any

import numpy as np

from footfall.analysis.counts import Counts, occupancy
from footfall.analysis.heat import Heat, main_flows
from footfall.analysis.trajectories import Trajectories, changes
from footfall.core.tracks import Positions
from footfall.geometry.camera import Camera
from footfall.viz.figures import figures
from footfall.viz.floor_lines import outlines
from footfall.viz.packing import pack, picture_address
from footfall.viz.palette import colour_code
from footfall.viz.site import Site, View, anchor, inward

if TYPE_CHECKING:
    from footfall.analysis.mistakes import Verdict

Json = dict[str, Any]
_MOST_ROWS = 4_000_000
_MESH_CELLS = 72
_CHART_SLOTS = 1200


def people_data(trajectories: Trajectories) -> Json:
    rows, (first, _) = trajectories.rows, trajectories.people
    moves = np.hypot(*np.diff(rows.xy, axis=0, prepend=rows.xy[:1]).T) * ~trajectories.breaks
    seconds = np.diff(first, append=len(rows)) * trajectories.step
    distance = np.add.reduceat(moves, first)
    moving = np.add.reduceat(~trajectories.breaks, first, dtype=int) * trajectories.step
    numbers = {"arrives": rows.time[first], "seconds": seconds, "distance": distance}
    numbers["speed"] = distance / np.maximum(moving, trajectories.step)
    identities = rows.id[first].tolist()
    return {"id": identities, "colour": list(map(colour_code, identities))} | {
        name: values.round(3).tolist() for name, values in numbers.items()
    }


def crowd_data(trajectories: Trajectories, site: Site) -> Json:
    # The script interpolates, so a very long recording can do without some of its rows.
    kept = np.arange(len(trajectories.rows)) % (len(trajectories.rows) // _MOST_ROWS + 1) == 0
    kept[np.concatenate(trajectories.stretches)] = True
    rows, breaks = (
        (trajectories.rows, trajectories.breaks)
        if kept.all()
        else (trajectories.rows[kept], trajectories.breaks[kept])
    )
    unit = _unit(site)
    columns = places_data(rows, rows.time, site)
    columns |= {
        name: pack(v, 5 * unit) for name, v in zip(("vx", "vy"), rows.velocity.T, strict=True)
    }
    person = np.cumsum(changes(rows.id[breaks])) - 1
    return {
        "rows": columns,
        "stretches": {"first": pack(np.flatnonzero(breaks)), "person": pack(person)},
    }


def places_data(rows: Positions, time: np.ndarray, site: Site) -> Json:
    columns = {"x": rows.xy[:, 0], "y": rows.xy[:, 1]}
    if site.in_pixels and rows.box is not None:
        columns |= {"width": rows.box[:, 2], "height": rows.box[:, 3]}
    return {"time": pack(time, 0.001)} | {n: pack(v, _unit(site)) for n, v in columns.items()}


def truth_data(verdict: Verdict, site: Site) -> Json:
    return {"rows": places_data(verdict.truth, verdict.time, site), "mistakes": verdict.mistakes}


def headcount(trajectories: Trajectories, times: np.ndarray) -> np.ndarray:
    """Return the most people at once in each of some equal slots of time."""
    first, last = trajectories.stretches
    edges = np.linspace(times[0], times[-1] + trajectories.step, min(len(times), _CHART_SLOTS) + 1)
    time = trajectories.rows.time
    return occupancy(time[first], time[last] + trajectories.step, edges, trajectories.step)[1]


def floor_data(site: Site, trajectories: Trajectories, heat: Heat) -> Json:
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
    marks = []
    for number, ((name, path), times) in enumerate(zip(site.marks, counts.tallies, strict=True)):
        ups, downs = (pack(part, 0.001) for part in times)
        mark = {"name": name, "path": path.tolist(), "ups": ups, "downs": downs}
        mark["anchor"] = anchor(path).tolist()
        if number < len(site.lines):
            mark["middle"], mark["inward"] = (part.tolist() for part in inward(path))
        marks.append(mark)
    return marks


def view_data(site: Site, view: View) -> Json:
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
    """Tabulate `figures`, so that the page needs no lens model and no boxes for every row.

    Weighted by depth, interpolation is exact for a camera with no distortion.
    """
    cell = np.ptp(bounds, axis=0).max() / _MESH_CELLS
    xs, ys = (np.arange(low, high + cell, cell) for low, high in bounds.T)
    floor = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)
    pixels, rays = figures(camera, floor), camera.rays(floor)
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
