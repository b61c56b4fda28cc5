"""The area, lines, zones, obstacles and ignored regions, as the page and the file hold them."""

import json
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import Annotated, Any, Literal

import numpy as np
import shapely
from pydantic import BaseModel, Field

from footfall.io.scene_file import Point, SceneFile
from footfall.io.scene_text import SceneText, set_key
from footfall.scene.scene import LONGEST_SIDE

Kind = Literal["area", "line", "zone", "obstacle", "ignore"]
_CORNERS = {"line": "points", "zone": "polygon"}


class Shape(BaseModel):
    """Its points are in the scene's metres, or in the pixels of its `camera` if it has one."""

    kind: Kind
    points: Annotated[list[Point], Field(max_length=5000)]
    name: str = ""
    camera: str | None = None
    key: str | None = None
    """What it is known by in the file; None if it is new."""

    @property
    def fault(self) -> str | None:
        """Why it cannot be saved."""
        if self.kind in _CORNERS and not self.name.strip():
            return "needs a name"
        if self.kind == "line":
            return "needs two different points" if len(set(self.points)) < 2 else None
        if len(self.points) < 3 or not shapely.Polygon(self.points).is_valid:
            return "crosses itself or is flat"
        if self.kind == "area" and np.ptp(self.points, axis=0).max() > LONGEST_SIDE:
            return f"is over {LONGEST_SIDE:.0f} m across"
        return None


def shapes_of(file: SceneFile) -> list[Shape]:
    """Return a scene's shapes. One that has no name is known by its corners."""
    shapes = [Shape(kind="area", points=file.area)] if file.area else []
    shapes += [Shape(kind="line", name=line.name, points=line.points) for line in file.line]
    shapes += [Shape(kind="zone", name=zone.name, points=zone.polygon) for zone in file.zone]
    shapes += [Shape(kind="obstacle", points=corners) for corners in file.obstacles]
    for table in file.camera:
        shapes += [Shape(kind="ignore", camera=table.name, points=own) for own in table.ignore]
    seen = Counter[str]()
    for shape in shapes:
        key = json.dumps([shape.kind, shape.camera, shape.name or shape.points])
        key = shape.kind if shape.kind == "area" else key
        seen[key] += 1
        shape.key = f"{key} {seen[key]}"
    return shapes


def faults(shapes: Sequence[Shape]) -> list[str | None]:
    """Say why each shape cannot be saved, if it cannot."""
    named = Counter((shape.kind, shape.name) for shape in shapes if shape.name)
    return [
        shape.fault or ("has the name of another" if named[shape.kind, shape.name] > 1 else None)
        for shape in shapes
    ]


def area_of(shapes: Sequence[Shape]) -> shapely.Geometry | None:
    """Return the area, if the shapes have a sound one."""
    found = (shape for shape in shapes if shape.kind == "area" and not shape.fault)
    return next((shapely.Polygon(shape.points) for shape in found), None)


def write_shapes(text: SceneText, file: SceneFile, shapes: Sequence[Shape]) -> None:
    """Change the `text` of `file` so that it has just these shapes."""

    def corners(kind: Kind, camera: str | None = None) -> list[Any]:
        own = (shape for shape in shapes if (shape.kind, shape.camera) == (kind, camera))
        return [[[_plain(x), _plain(y)] for x, y in shape.points] for shape in own]

    def set_list(table: Any, key: str, value: list[Any]) -> None:
        if value or table.get(key):
            set_key(table, key, value or None)

    set_key(text.root, "area", next(iter(corners("area")), None))
    set_list(text.root, "obstacles", corners("obstacle"))
    for table in file.camera:
        set_list(text.camera(table.name), "ignore", corners("ignore", table.name))
    for kind in ("line", "zone"):
        old, own = ([s for s in some if s.kind == kind] for some in (shapes_of(file), shapes))
        tables, places = text.tables(kind), _places(own, old)
        for shape, points, place in zip(own, corners(kind), places, strict=True):
            if place is None:
                text.append(kind, {"name": shape.name, _CORNERS[kind]: points})
                continue
            if str(tables[place]["name"]) != shape.name:
                tables[place]["name"] = shape.name
            set_key(tables[place], _CORNERS[kind], points)
        for place in sorted({*range(len(old))}.difference(places), reverse=True):
            text.remove(kind, place)


def _places(shapes: list[Shape], old: list[Shape]) -> list[int | None]:
    """Return which of the `old` shapes each one is. After an undo past a save, keys are stale."""
    places: list[int | None] = [None] * len(shapes)
    free = dict(enumerate(old))
    for mark in map(attrgetter, ("key", "name", "points")):
        for number, shape in enumerate(shapes):
            alike = (place for place, other in free.items() if mark(other) == mark(shape))
            if places[number] is None and (place := next(alike, None)) is not None:
                places[number] = place
                del free[place]
    return places


def _plain(value: float) -> float:
    return int(value) if value.is_integer() and abs(value) < 1e15 else value
