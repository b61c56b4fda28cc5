"""The place that tracks are shown in: its floor, and the views of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
import shapely

from footfall.analysis.counts import Counts, count_people
from footfall.analysis.trajectories import Trajectories
from footfall.core.timeline import Timeline, nearest
from footfall.core.tracks import Tracks
from footfall.geometry.camera import Camera, Size
from footfall.geometry.floor_lines import in_picture
from footfall.io.plan import FloorPlan, read_plan
from footfall.io.scene_file import Line, Zone
from footfall.scene import Scene
from footfall.video.footage import Footage

Reader = Callable[[np.ndarray, Size], Iterator[np.ndarray | None]]
"""Yields the RGB picture at each time, or None."""
_MARGIN = 0.09
_GRID_LINES = 24


@dataclass(frozen=True, eq=False)
class SiteView:
    name: str
    size: Size
    camera: Camera | None
    """None if the tracks are boxes in this picture."""
    read: Reader | None
    """None without footage."""

    def trace(self, paths: list[np.ndarray]) -> list[np.ndarray]:
        """Return the pieces of floor polylines that are in the picture, bent by the lens."""
        if self.camera is None:
            return []
        pieces = map(shapely.LineString, in_picture(self.camera, paths))
        return [shapely.get_coordinates(piece.simplify(0.3)) for piece in pieces]


@dataclass(frozen=True, eq=False)
class Site:
    """Lengths are metres, or pixels with y down if the tracks are boxes."""

    title: str
    area: shapely.Geometry
    views: list[SiteView] = field(default_factory=list)
    obstacles: shapely.Geometry = field(default_factory=shapely.Polygon)
    lines: list[Line] = field(default_factory=list)
    zones: list[Zone] = field(default_factory=list)
    plan: FloorPlan | None = None
    start: datetime | None = None
    scene: Scene | None = None
    scale: float = 1.0
    """The true metres in one of the tracks', where a floor plan says so."""

    @classmethod
    def of(cls, scene: Scene) -> Site:
        """Return the site of a scene."""
        file, views = scene.file, []
        for source in scene.sources:
            read = source.read if source.footage else None
            views.append(SiteView(source.name, source.camera.size, source.camera, read))
        plan = read_plan(scene.path, file.plan) if file.plan else None
        marks: dict = {
            "obstacles": scene.obstacles,
            "lines": file.line,
            "zones": file.zone,
            "plan": plan,
        }
        marks |= {"start": scene.start, "scene": scene, "scale": file.plan_frame.scale}
        return cls(scene.path.name, scene.area, views, **marks)

    @classmethod
    def around(cls, title: str, xy: np.ndarray) -> Site:
        """The floor of tracks that have no scene: whole metres around all but their strays."""
        low, high = np.quantile(xy, (0.0005, 0.9995), axis=0) if len(xy) else ((1, 1), (9, 9))
        return cls(title, shapely.box(*np.floor(low) - 1, *np.ceil(high) + 1))

    @classmethod
    def of_boxes(
        cls, title: str, size: Size, timeline: Timeline, footage: Footage | None, first: int = 1
    ) -> Site:
        """The picture that boxes are in. Their frame `first` is the footage's first picture."""

        def read(times: np.ndarray, shown: Size) -> Iterator[np.ndarray | None]:
            assert footage is not None
            frames = timeline.frame[nearest(timeline.time, times)]
            return footage.read(frames.astype(int) - first, shown)

        view = SiteView(title, size, None, read if footage else None)
        return cls(title, shapely.box(0, 0, *size), [view])

    def count(self, tracks: Tracks, timeline: Timeline) -> Counts:
        """Count at the lines and zones, over the tracks' recording or else `timeline`."""
        recording = tracks.recording
        watched = timeline.time[[0, -1]] if recording is None else recording.time
        return count_people(
            Trajectories.in_groups(tracks), self.lines, self.zones, self.area, watched,
            start=self.start, health=recording.health if recording else None, scale=self.scale,
        )  # fmt: skip

    @property
    def in_pixels(self) -> bool:
        """Whether the tracks are boxes in a picture, and not positions on a floor."""
        return any(view.camera is None for view in self.views)

    @cached_property
    def bounds(self) -> np.ndarray:
        """The low and the high corner of what a floor view shows."""
        corners = np.reshape(self.area.bounds, (2, 2))
        margin = 0 if self.in_pixels else np.ptp(corners, axis=0).max() * _MARGIN
        return corners + margin * np.array([[-1], [1]])

    @property
    def shape(self) -> float:
        """The width of a floor view over its height."""
        return float(np.clip(np.divide(*np.ptp(self.bounds, axis=0)), 0.65, 1.5))

    def room_for_views(self, whole: Size) -> Size:
        """Return what is left of a picture beside the floor view, and never under a third."""
        beside = max(whole[0] - round(whole[1] * self.shape), whole[0] // 3)
        return whole if self.in_pixels else (beside, whole[1])

    @cached_property
    def spacing(self) -> float:
        """The round length between grid lines."""
        least = np.ptp(self.bounds, axis=0).max() / _GRID_LINES
        lengths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
        return float(lengths[lengths >= least][0])

    @cached_property
    def grid(self) -> list[np.ndarray]:
        """Lines at round coordinates, across the area."""
        (left, bottom), (right, top) = self.bounds
        xs, ys = (
            np.arange(np.ceil(low / self.spacing), high / self.spacing) * self.spacing
            for low, high in self.bounds.T
        )
        lines = [[(x, bottom), (x, top)] for x in xs] + [[(left, y), (right, y)] for y in ys]
        parts = shapely.get_parts(shapely.intersection(shapely.linestrings(lines), self.area))
        return [shapely.get_coordinates(part) for part in parts if part.length]

    @cached_property
    def marks(self) -> list[tuple[str, np.ndarray]]:
        """The name and the path of each line, then of each zone."""
        lines = [(line.name, np.array(line.points)) for line in self.lines]
        return lines + [(z.name, np.array([*z.polygon, z.polygon[0]])) for z in self.zones]

    @property
    def paths(self) -> list[np.ndarray]:
        """The paths of `marks`."""
        return [path for _, path in self.marks]

    def stand(self, view: SiteView) -> tuple[np.ndarray, np.ndarray] | None:
        """Return where to draw a camera, at the margin if it is further off, and its heading."""
        if view.camera is None or (position := view.camera.position) is None:
            return None
        middle, half = self.bounds.mean(0), np.ptp(self.bounds, axis=0) / 2
        offset = position[:2] - middle
        overshoot = np.abs(offset) / (half - half.max() * _MARGIN * 0.8)
        axis = np.linalg.solve(view.camera.pose[:, :3], (0, 0, 1))
        return middle + offset / max(overshoot.max(), 1), axis[:2] / (np.hypot(*axis[:2]) or 1)


def inward(path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the middle of a line's longest segment, and the direction of "in" there."""
    segments = np.diff(path, axis=0)
    longest = np.hypot(*segments.T).argmax()
    x, y = segments[longest]
    return path[longest] + segments[longest] / 2, np.array([y, -x]) / (np.hypot(x, y) or 1)


def anchor(path: np.ndarray) -> np.ndarray:
    """Return where a line's or a zone's name goes: in the middle of its top."""
    top = path[path[:, 1] >= path[:, 1].max() - 1e-6]
    return (top.min(0) + top.max(0)) / 2
