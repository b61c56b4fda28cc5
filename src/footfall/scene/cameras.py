"""A scene's cameras with their footage or boxes, on the scene's clock and with no calibration."""

import logging
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from footfall.core.cadence import CROWD
from footfall.core.timeline import leaps, pictures_at, usual_period
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError, is_address
from footfall.geometry.camera import Size
from footfall.io.scene_file import SceneFile
from footfall.io.view_boxes import read_view_boxes
from footfall.scene.boxes import frames_of_boxes, on_the_clock
from footfall.scene.clock import place_cameras, set_rates
from footfall.video.footage import Footage, open_footage

logger = logging.getLogger(__name__)
_MOST_WARNINGS = 3


@dataclass(frozen=True, eq=False)
class TimedCamera:
    """One camera's frames, with the time of each in seconds on the scene's clock."""

    name: str
    footage: Footage | None
    boxes: ViewBoxes | None
    """In the footage's pixels; with no footage, as they are in their file."""
    numbers: np.ndarray
    """Each frame's number, increasing."""
    times: np.ndarray
    fps: float | None
    """The rate at which the frames are numbered; None if they have their own timestamps."""
    offset: float
    """The `offset` that places the camera where it is, be it by that key or by its files' time."""
    start: datetime | None
    """The wall-clock time at the scene's time 0."""
    files: list[Path]

    @property
    def examined(self) -> list[np.ndarray]:
        """The times of the pictures in which people were looked for, in runs of one rate each.

        Footage beyond the ends of the boxes was empty, unless they end on a crowd.
        """
        if self.boxes is None or not len(times := self.boxes.times):
            return [self.times]
        # A detector gives several faint boxes for one person at the picture's edge.
        likely = self.boxes.score >= self.boxes.score.max(initial=0) / 2
        people = np.bincount(self.boxes.step[likely], minlength=len(times))[[0, -1]]
        beyond = self.times[self.times <= times[0]], self.times[self.times >= times[-1]]
        return [times, *(part for part, n in zip(beyond, people, strict=True) if n < CROWD)]

    def read(self, times: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield the RGB picture at each of the increasing times; None where the camera has none."""
        if self.footage is None:
            yield from [None] * len(times)
            return
        positions = pictures_at(self.times, times)
        pictures = self.footage.read(np.unique(positions[positions >= 0]), size)
        held, picture, sound = -1, None, True
        for position in positions:
            if position > held:
                held, picture = position, next(pictures)
                if picture is None and sound:
                    _warn_of_damage(self.name, self.times[position], self.numbers[position])
                sound = picture is not None
            yield picture if position >= 0 else None


def _warn_of_damage(camera: str, time: float, frame: int) -> None:
    cause = "skipping footage that is damaged or missing"
    logger.warning("camera %r: %s, from %.1f s (its frame %d)", camera, cause, time, frame)


def _warn_of_gaps(camera: str, times: np.ndarray, numbers: np.ndarray) -> None:
    gaps = np.diff(times)
    lost = np.flatnonzero(leaps(gaps, usual_period(times[:10_000])))
    for last in lost[:_MOST_WARNINGS]:
        _warn_of_damage(camera, times[last], numbers[last] + 1)
    if len(more := lost[_MOST_WARNINGS:]):
        seconds = gaps[more].sum()
        logger.warning("camera %r: has %d more gaps, of %.0f s in all", camera, len(more), seconds)


def open_cameras(
    file: SceneFile, path: Path, *, with_boxes: bool = False, replaced: Collection[str] = ()
) -> list[TimedCamera]:
    """Open each camera's files and put them on one clock. No calibration is needed.

    The boxes of a camera that has footage are read only `with_boxes`. `replaced` names the cameras
    whose footage is not the scene's own, as `with_sources` makes it.
    """
    for table in file.camera:
        if not table.source and not table.boxes:  # Such a camera is only for `Tracker`.
            raise FileError(path, f"camera {table.name!r} needs a source or boxes")
    footages = [
        open_footage(t.source, path.parent, file.tzinfo, t.date_order or file.date_order)
        if t.source
        else None
        for t in file.camera
    ]
    rates = set_rates(file, path, footages)
    start, delays = place_cameras(file, path, footages, replaced)
    found = [
        read_view_boxes(path.parent / t.boxes, t.name)
        if t.boxes and (with_boxes or not t.source)
        else None
        for t in file.camera
    ]
    cameras = []
    for n, table in enumerate(file.camera):
        footage, boxes, fps = footages[n], found[n], rates[n]
        files = [path.parent / table.boxes] if table.boxes else []
        if footage is None:
            assert boxes is not None and fps
            peers = zip(found, footages, rates, strict=True)
            alike = [
                theirs for theirs, filmed, rate in peers if theirs and not filmed and rate == fps
            ]
            numbers = frames_of_boxes(files[0], boxes, alike)
            times = numbers / fps + delays[n]
        else:
            assert footage.timestamps is not None
            numbers, times = footage.numbers, footage.timestamps + delays[n]
            if footage.rate or footage.starts:
                _warn_of_gaps(table.name, times, numbers)
        size = table.boxes_size or (None if footage else table.size)
        timed = on_the_clock(files[0], boxes, numbers, times, footage, size) if boxes else None
        offset = table.offset if table.start else delays[n]
        files += footage.files if footage else []
        cameras.append(
            TimedCamera(table.name, footage, timed, numbers, times, fps, offset, start, files)
        )
    return cameras


def with_sources(file: SceneFile, path: Path, sources: Mapping[str, Path | str]) -> SceneFile:
    """Return the scene file with other footage for the cameras that `sources` names."""
    names = [table.name for table in file.camera]
    for name in sources:
        if name not in names:
            raise FileError(path, f"has no camera {name!r}; it has {', '.join(names)}")
    tables = []
    for table in file.camera:
        if table.name in sources:
            source = str(sources[table.name])
            source = source if is_address(source) else str(Path(source).expanduser().absolute())
            # The start and the boxes were those of the old footage.
            table = table.model_copy(update={"source": [source], "start": None, "boxes": None})
        tables.append(table)
    return file.model_copy(update={"camera": tables})
