"""A place and the cameras that watch it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from footfall.core.timeline import (
    Timeline,
    build_timeline,
    leaps,
    stretches,
    usual_period,
    within_stretches,
)
from footfall.errors import FileError, FootfallError, file_errors
from footfall.geometry.grid import Grid
from footfall.io.scene_file import SceneFile, read_scene_file
from footfall.scene.cameras import open_cameras, with_sources
from footfall.scene.clock import is_same_rate
from footfall.scene.clock_checks import check_metadata_times, check_shared_time
from footfall.scene.coverage import well_seen_floor
from footfall.scene.placement import placement_fault
from footfall.scene.source import CameraSource, calibrated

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

    def covered(self, timeline: Timeline, lost: np.ndarray | None = None) -> np.ndarray:
        """Return the (n, 2) first and last seconds of each stretch of `timeline` that was watched.

        A camera watches while it has footage, or boxes if those were read. `lost` marks the frames
        of `timeline` that no camera's picture could be decoded for.
        """
        times, watched = timeline.time, np.zeros(len(timeline), bool)
        unbroken = np.zeros(len(timeline) + 1, bool)  # From the frame before to this one.
        for own in (part for source in self.sources for part in source.examined):
            spans = stretches(own)
            spans += np.array([-0.5, 0.5]) * usual_period(own)
            watched |= within_stretches(times, spans)
            unbroken[1:-1] |= within_stretches((times[1:] + times[:-1]) / 2, spans)
        watched &= True if lost is None else ~lost
        unbroken[1:-1] |= ~leaps(np.diff(times), usual_period(times))
        unbroken[1:-1] &= watched[1:] & watched[:-1]
        return np.column_stack([times[watched & ~unbroken[:-1]], times[watched & ~unbroken[1:]]])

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
    timed = open_cameras(file, path, with_boxes=with_boxes, replaced=sources or ())
    cameras = [calibrated(*both, path) for both in zip(timed, file.camera, strict=True)]
    return assemble(path, file, cameras, strict)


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
    check_shared_time(path, sources, strict)
    if strict:
        check_metadata_times(path, file, sources)
    first = sources[0]
    if file.fps and not first.fps and first.footage and first.footage.rate:
        # Frame n stays at n / fps, even if this camera proved to run at a rate of its own.
        differs = not is_same_rate(first.footage.rate, file.fps)
        first = next((s for s in sources if differs and s.fps == file.fps), first)
    times = [first.times, *(source.times for source in sources if source is not first)]
    timeline = build_timeline(first.numbers, times, first.fps)
    return Scene(path, file, sources, area, timeline, first.start)


def load_area(path: Path | str) -> shapely.Geometry:
    """Return a scene's area, opening its footage only if the file does not give one."""
    corners = read_scene_file(Path(path)).area
    return shapely.Polygon(corners) if corners else load_scene(path).area


def _check_area(path: Path, area: shapely.Geometry) -> None:
    if area.is_empty:
        raise FileError(path, "no camera sees the floor well; check the calibration and its units")
    side = np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max()
    if side > LONGEST_SIDE:
        raise FileError(
            path, f"the area is {side:.0f} m across, and the limit is {LONGEST_SIDE:.0f}; "
            "is it in metres?",
        )  # fmt: skip
