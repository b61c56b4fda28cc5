"""One camera of a scene with its footage or its boxes, on the scene's clock."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from footfall.core.timeline import every_step, frame_stride, pictures_at
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError, FootfallError
from footfall.geometry.camera import Camera, Size
from footfall.geometry.parameters import Calibration, implied_size, stated_size
from footfall.io.calibration import read_calibration, standard_name
from footfall.io.scene_file import CameraTable, SceneFile
from footfall.io.view_boxes import BoxFile, read_view_boxes
from footfall.video.footage import Footage, open_footage

logger = logging.getLogger(__name__)
_TOLERATED_DRIFT = 0.3
_MOST_WARNINGS = 10
BODY_HEIGHTS = np.array([0.1, 0.9])
"""A camera sees a person if it sees their feet or their waist."""


@dataclass(frozen=True, eq=False)
class CameraSource:
    """A calibrated camera, with the times of its frames in seconds on the scene's clock."""

    name: str
    camera: Camera
    """In the footage's pixels; with no footage, in the boxes'."""
    calibration: Calibration
    footage: Footage | None
    boxes: ViewBoxes | None
    numbers: np.ndarray
    """Each frame's number, increasing."""
    times: np.ndarray
    ignore: shapely.Geometry
    files: list[Path]

    def sees(self, floor: np.ndarray) -> np.ndarray:
        """Say whether a person at each (..., 2) floor point is in the picture."""
        pixels, in_view = self.camera.project(floor[..., None, :], BODY_HEIGHTS)
        return (in_view & ~shapely.contains_xy(self.ignore, pixels[..., 0], pixels[..., 1])).any(-1)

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
    logger.warning(
        "camera %r: skipping footage that is damaged or missing, from %.1f s (its frame %d)",
        *(camera, time, frame),
    )


def open_sources(
    file: SceneFile, scene: Path, with_boxes: bool, opened: Mapping[str, Footage]
) -> list[CameraSource]:
    """Open each camera's files; the boxes of one that has footage, only `with_boxes`."""
    found = [
        read_view_boxes(scene.parent / table.boxes)
        if table.boxes and (with_boxes or not table.source)
        else None
        for table in file.camera
    ]
    sources = []
    for table, boxes in zip(file.camera, found, strict=True):
        fps = table.fps or file.fps
        footage = opened.get(table.name)
        if footage is None and table.source:
            footage = open_footage(table.source, scene.parent)
        if footage is not None:
            lost = _lost_frames(footage)
            numbers = footage.numbers + np.cumsum(lost) * bool(fps)
        else:
            assert boxes is not None and table.boxes
            # A camera that saw few people has too few gaps to show the step by itself.
            alike = [
                theirs.listed
                for other, theirs in zip(file.camera, found, strict=True)
                if theirs and not other.source and (other.fps or file.fps) == fps
            ]
            listed = boxes.listed if len(boxes.listed) else np.append(np.concatenate(alike), 0)[:1]
            numbers = every_step(scene.parent / table.boxes, listed, frame_stride(*alike))
        delay = (table.start - file.start).total_seconds() if table.start and file.start else 0.0
        times = _seconds(table, scene, footage, numbers, fps) + delay + table.offset
        for after in np.flatnonzero(lost)[:_MOST_WARNINGS] if footage else ():
            _warn_of_damage(table.name, times[after - 1], numbers[after - 1] + 1)
        sources.append(_source(table, scene, footage, boxes, numbers, times))
    return sources


def _lost_frames(footage: Footage) -> np.ndarray:
    """Count the frames missing before each, where a video's timestamps leap.

    A frame rate would otherwise put all that follows out of step.
    """
    if footage.timestamps is None or len(footage.timestamps) < 3:
        return np.zeros(len(footage.numbers), int)
    gaps = np.diff(footage.timestamps, prepend=footage.timestamps[0])
    usual = np.median(gaps[1:])
    return np.where(gaps > max(4 * usual, 0.5), np.round(gaps / usual) - 1, 0).astype(int)


def _seconds(
    table: CameraTable, scene: Path, footage: Footage | None, numbers: np.ndarray, fps: float | None
) -> np.ndarray:
    if footage is None or footage.timestamps is None:
        if fps is None:
            raise FileError(
                scene, f"camera {table.name!r} has no timestamps; give the scene an fps"
            )
        return numbers / fps
    if fps is None:
        return footage.timestamps
    if len(numbers) > 1:
        drift = np.abs(footage.timestamps / footage.timestamps[-1] * numbers[-1] - numbers).max()
        drift /= fps
        if drift > _TOLERATED_DRIFT:
            logger.warning(
                "%s: its timestamps are uneven, so fps may put it %.1f s out of step; "
                "leave fps out to use them",
                *(footage.files[0], drift),
            )
    return numbers / fps


def _source(
    table: CameraTable,
    scene: Path,
    footage: Footage | None,
    boxes: BoxFile | None,
    numbers: np.ndarray,
    times: np.ndarray,
) -> CameraSource:
    if not table.calibration:
        raise FileError(scene, f"camera {table.name!r} has no calibration; run footfall calibrate")
    files = [scene.parent / part for part in table.calibration if isinstance(part, str)]
    parts: dict[str, Any] = {}
    for file in files:
        parts |= read_calibration(file)
    try:
        for inline in (part for part in table.calibration if isinstance(part, dict)):
            for key, value in inline.items():
                if (name := standard_name(key)) is None:
                    raise FootfallError(f"unknown key {key!r}")
                parts[name] = value
        shown = footage.size if footage and all(footage.size) else table.boxes_size
        size = table.size or stated_size(parts) or shown
        if size is None:
            if boxes is None:
                raise FootfallError("does not say its size, and the camera does not answer")
            size = implied_size(parts, boxes.edges[:, 2:].max(0, initial=1))
        calibration = Calibration(parts, size, table.units)
        camera = calibration.camera(shown or size)
    except FootfallError as error:
        culprit = files[0] if len(table.calibration) == len(files) == 1 else scene
        raise FileError(culprit, f"calibration of camera {table.name!r}: {error}") from None
    ignore = shapely.union_all([shapely.Polygon(corners) for corners in table.ignore])
    placed = None
    if table.boxes:
        files.append(scene.parent / table.boxes)
    if boxes is not None:
        scale = np.tile(np.divide(camera.size, table.boxes_size or camera.size), 2)
        boxes = boxes._replace(edges=boxes.edges * scale)
        placed = _on_the_clock(files[-1], boxes, numbers, times, footage is not None)
    files += footage.files if footage else []
    return CameraSource(
        table.name, camera, calibration, footage, placed, numbers, times, ignore, files
    )


def _on_the_clock(
    path: Path, boxes: BoxFile, numbers: np.ndarray, times: np.ndarray, has_footage: bool
) -> ViewBoxes:
    def find(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if boxes.counts_pictures and has_footage:
            return frames - 1, (frames >= 1) & (frames <= len(numbers))
        return np.searchsorted(numbers, frames), np.isin(frames, numbers)

    (position, known), (listed, there) = find(boxes.frame), find(boxes.listed)
    if not known.all():
        lacking = np.unique(boxes.frame[~known])
        cause = f"has frames that the footage lacks: {len(lacking)}, from frame {lacking[0]}"
        if not known.any():
            raise FileError(path, cause)
        logger.warning("%s: %s; they are not used", path, cause)
    # Sorted in full, so that the order of the rows cannot change the result.
    order = np.lexsort((*boxes.edges.T, -boxes.score, position))
    order = order[known[order]]
    # A detector may have run on every n-th picture, or on a part of the footage.
    frames = np.arange(len(numbers))
    if has_footage or not len(order):
        frames = every_step(path, listed[there])
    index = np.searchsorted(frames, position[order])
    return ViewBoxes(times[frames], index, boxes.edges[order], boxes.score[order])
