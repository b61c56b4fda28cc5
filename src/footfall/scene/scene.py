"""A place and the cameras that watch it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from footfall.errors import FileError, FootfallError, blaming
from footfall.formats.scene_file import SceneFile, read_scene_file
from footfall.scene.camera import PERSON_HEIGHT
from footfall.scene.clock import Timeline, build_timeline
from footfall.scene.coverage import points_within, well_seen_floor
from footfall.scene.feed import Feed, open_feed

logger = logging.getLogger(__name__)
MARGIN = 2.0
"""Metres beyond the area in which people are tracked, so that a short exit costs no identity."""
LONGEST_SIDE = 250.0
_TINIEST_PERSON = 4.0


@dataclass(frozen=True, eq=False)
class Scene:
    path: Path
    file: SceneFile
    feeds: list[Feed]
    area: shapely.Geometry
    timeline: Timeline
    start: datetime | None
    """The wall-clock time at time 0."""

    @cached_property
    def obstacles(self) -> shapely.Geometry:
        return shapely.union_all([shapely.Polygon(corners) for corners in self.file.obstacles])

    @cached_property
    def tracked(self) -> shapely.Geometry:
        """The floor on which people are followed: the area and its margin, less the obstacles."""
        return self.area.buffer(MARGIN).difference(self.obstacles)

    @property
    def labels(self) -> Path | None:
        return self.path.parent / self.file.labels if self.file.labels else None

    @property
    def files(self) -> list[Path]:
        """Every file that the scene reads."""
        files = [self.path, *([self.labels] if self.labels else [])]
        files += [self.path.parent / table.boxes for table in self.file.camera if table.boxes]
        return files + [
            f for feed in self.feeds for f in feed.calibration_files + feed.footage.files
        ]

    def sees(self, floor: np.ndarray) -> np.ndarray:
        """Say whether any camera sees a person at each (..., 2) floor point."""
        return np.any([feed.sees(floor) for feed in self.feeds], axis=0)

    def during(self, frames: slice | None) -> Timeline:
        with blaming(self.path, FootfallError):
            return self.timeline.between(frames or slice(None))


def load_scene(path: Path | str, *, sources: Mapping[str, Path | str] | None = None) -> Scene:
    """Read a scene file, open what it names and check that it can be right.

    `sources` replaces the footage of the cameras that it names.
    """
    path = Path(path)
    file = _with_sources(read_scene_file(path), path, sources or {})
    start = next((table.start for table in file.camera if table.start), None)
    feeds = []
    for table in file.camera:
        delay = (table.start - start).total_seconds() if table.start and start else 0.0
        feeds.append(open_feed(table, path, table.fps or file.fps, delay))
    area = shapely.Polygon(file.area) if file.area else well_seen_floor(feeds)
    _check_area(path, area, feeds)
    for feed in feeds[1:]:
        if feed.times[0] > feeds[0].times[-1] + 1 or feed.times[-1] < feeds[0].times[0] - 1:
            logger.warning(
                "%s: camera %r shares no time with %r; check their start, offset and frame numbers",
                *(path, feed.name, feeds[0].name),
            )
    numbers, fps = feeds[0].footage.numbers, file.camera[0].fps or file.fps
    timeline = build_timeline(numbers, [feed.times for feed in feeds], fps)
    return Scene(path, file, feeds, area, timeline, start)


def load_area(path: Path | str) -> shapely.Geometry:
    """Return a scene's area, opening its footage only if the file does not give one."""
    corners = read_scene_file(Path(path)).area
    return shapely.Polygon(corners) if corners else load_scene(path).area


def _with_sources(file: SceneFile, path: Path, sources: Mapping[str, Path | str]) -> SceneFile:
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
            source = source if "://" in source else str(Path(source).expanduser().absolute())
            # The start and the boxes were those of the old footage.
            table = table.model_copy(update={"source": [source], "start": None, "boxes": None})
        tables.append(table)
    return file.model_copy(update={"camera": tables})


def _check_area(path: Path, area: shapely.Geometry, feeds: list[Feed]) -> None:
    if area.is_empty:
        raise FileError(path, "no camera sees the floor well; check the calibration and its units")
    side = np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max()
    if side > LONGEST_SIDE:
        raise FileError(
            path, f"the area is {side:.0f} m across, and the limit is {LONGEST_SIDE:.0f}; "
            "is it in metres?",
        )  # fmt: skip
    floor = points_within(area)
    for feed in feeds:
        seen = floor[feed.sees(floor)]
        if not len(seen):
            cause = "cannot see the area"
        elif feed.camera.resolution(seen)[0].max() * PERSON_HEIGHT < _TINIEST_PERSON:
            cause = "cannot see the area, as a person in it would be a few pixels tall"
        else:
            continue
        raise FileError(path, f"camera {feed.name!r} {cause}; check its calibration and units")
