"""A place and the cameras that watch it."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from footfall.core.timeline import Timeline, build_timeline
from footfall.errors import FileError, FootfallError, file_errors, is_address
from footfall.geometry.grid import Grid
from footfall.io.scene_file import SceneFile, read_scene_file
from footfall.scene.coverage import well_seen_floor
from footfall.scene.placement import placement_fault
from footfall.scene.source import CameraSource, open_sources

logger = logging.getLogger(__name__)
MARGIN = 2.0
"""Metres beyond the area in which people are tracked, so that a short exit costs no identity."""
LONGEST_SIDE = 250.0


@dataclass(frozen=True, eq=False)
class Scene:
    """A scene file with its cameras opened. Lengths are in metres, and times in seconds."""

    path: Path
    file: SceneFile
    sources: list[CameraSource]
    area: shapely.Geometry
    timeline: Timeline
    start: datetime | None
    """The wall-clock time at time 0."""

    @cached_property
    def obstacles(self) -> shapely.Geometry:
        """The floor on which nobody can stand."""
        return shapely.union_all([shapely.Polygon(corners) for corners in self.file.obstacles])

    @cached_property
    def tracked(self) -> shapely.Geometry:
        """The floor on which people are followed: the area and its margin, less the obstacles."""
        return self.area.buffer(MARGIN).difference(self.obstacles)

    @property
    def reported(self) -> shapely.Geometry:
        """The floor on which tracks are reported: the area, less the obstacles."""
        return self.area.difference(self.obstacles)

    @property
    def labels(self) -> Path | None:
        """The file of labelled positions, if there is one."""
        return self.path.parent / self.file.labels if self.file.labels else None

    @property
    def files(self) -> list[Path]:
        """Every file that the scene reads."""
        files = [self.path, *([self.labels] if self.labels else [])]
        files += [self.path.parent / self.file.plan.image] if self.file.plan else []
        return files + [file for source in self.sources for file in source.files]

    def digest(self, *choices: object) -> str:
        """Return a hash of `choices` and all that detection depends on; not of lines or zones."""
        files = [self.labels, *(file for source in self.sources for file in source.files)]
        stamps = [
            (str(file.resolve()), (stat := file.stat()).st_size, stat.st_mtime_ns)
            for file in files
            if file and file.exists()
        ]
        facts = self.file.model_dump_json(exclude={"line", "zone", "plan"}), stamps, choices
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]

    def sees(self, floor: np.ndarray) -> np.ndarray:
        """Say whether any camera sees a person at each (..., 2) floor point."""
        return np.any([source.sees(floor) for source in self.sources], axis=0)

    def live_cells(self, grid: Grid) -> np.ndarray:
        """Mark the cells where a person may stand and would be seen."""
        floor = grid.centres()
        return shapely.intersects_xy(self.tracked, floor[..., 0], floor[..., 1]) & self.sees(floor)

    def require_footage(self) -> None:
        """Refuse a scene in which some camera has only boxes."""
        for source in self.sources:
            if source.footage is None:
                raise FileError(
                    self.path, f"camera {source.name!r} has no source, which a model needs; "
                    "give every camera a source, or give them all boxes and track with no model",
                )  # fmt: skip

    def during(self, frames: slice | None) -> Timeline:
        """Return the part of the timeline that a slice of frame numbers covers."""
        with file_errors(self.path, FootfallError):
            return self.timeline.between(frames or slice(None))


def load_scene(
    path: Path | str,
    *,
    sources: Mapping[str, Path | str] | None = None,
    with_boxes: bool = False,
    strict: bool = True,
) -> Scene:
    """Read a scene file, open what it names and, if `strict`, check that its cameras can be right.

    `sources` replaces the footage of the cameras that it names. The boxes of a camera that has
    footage are read only `with_boxes`.
    """
    path = Path(path)
    file = with_sources(read_scene_file(path), path, sources or {})
    return assemble(path, file, open_sources(file, path, with_boxes, {}), strict)


def assemble(
    path: Path, file: SceneFile, sources: list[CameraSource], strict: bool = True
) -> Scene:
    """Put opened cameras on one timeline and one floor; if `strict`, check their placement."""
    given = shapely.Polygon(file.area) if file.area else None
    if given is not None:
        _check_area(path, given)
    for source in sources if strict else ():
        if fault := placement_fault(source, given):
            raise FileError(path, f"camera {source.name!r} {fault}")
    area = given or well_seen_floor(sources)
    if strict:
        _check_area(path, area)
    for source in sources[1:]:
        if source.times[0] > sources[0].times[-1] + 1 or source.times[-1] < sources[0].times[0] - 1:
            logger.warning(
                "%s: camera %r shares no time with %r; check their start, offset and frame numbers",
                *(path, source.name, sources[0].name),
            )
    fps = file.camera[0].fps or file.fps
    timeline = build_timeline(sources[0].numbers, [source.times for source in sources], fps)
    return Scene(path, file, sources, area, timeline, file.start)


def load_area(path: Path | str) -> shapely.Geometry:
    """Return a scene's area, opening its footage only if the file does not give one."""
    corners = read_scene_file(Path(path)).area
    return shapely.Polygon(corners) if corners else load_scene(path).area


def with_sources(file: SceneFile, path: Path, sources: Mapping[str, Path | str]) -> SceneFile:
    """Return the scene file with other footage for the cameras that `sources` names."""
    if not sources:
        return file
    names = [table.name for table in file.camera]
    for name in sources:
        if name not in names:
            raise FileError(path, f"has no camera {name!r}; it has {', '.join(names)}")
    if kept := [name for name in names if name not in sources]:
        logger.warning("%s: still using the scene's own footage for %s", path, ", ".join(kept))
    tables = []
    for table in file.camera:
        if table.name in sources:
            source = str(sources[table.name])
            source = source if is_address(source) else str(Path(source).expanduser().absolute())
            # The start and the boxes were those of the old footage.
            table = table.model_copy(update={"source": [source], "start": None, "boxes": None})
        tables.append(table)
    return file.model_copy(update={"camera": tables})


def _check_area(path: Path, area: shapely.Geometry) -> None:
    if area.is_empty:
        raise FileError(path, "no camera sees the floor well; check the calibration and its units")
    side = np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max()
    if side > LONGEST_SIDE:
        raise FileError(
            path, f"the area is {side:.0f} m across, and the limit is {LONGEST_SIDE:.0f}; "
            "is it in metres?",
        )  # fmt: skip
