"""Tracks and truth, from files or from memory, made ready for the metrics."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from footfall.core.timeline import every_step
from footfall.core.tracks import Positions, Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.camera import Calibration, calibration_files, camera_for
from footfall.io.sequence import SequenceInfo, file_within, read_sequence_info
from footfall.io.table_file import read_table
from footfall.io.tracks import listed_frames, positions_of, truth_of
from footfall.metrics.boxes import box_frames
from footfall.metrics.comparison import Comparison
from footfall.metrics.ground import ground_frames

if TYPE_CHECKING:
    from footfall.scene import Scene


def compare(
    tracks: Path | str | Positions,
    truth: Path | str | Positions,
    scene: Path | str | Scene | None = None,
    radius: float | None = None,
    frames: slice | None = None,
    calibration: Calibration = None,
    units: str | None = None,
) -> Comparison:
    """Pair up tracks and truth frame by frame. The arguments are those of `footfall.evaluate`."""
    found, confidence = _with_confidence(tracks)
    true, numbers, info = _truth(truth, frames or slice(None))
    found = found if len(found) else true[np.arange(0)]
    sides = found, true
    boxes = [side.box for side in sides if side.box is not None]
    if files := calibration_files(calibration):
        if not boxes:
            raise FootfallError("a calibration puts boxes on the floor, and these are points")
        camera = camera_for(boxes[-1], files, units, info)
        found, true = (s if s.box is None else replace(s, xy=camera.to_floor(s.xy)) for s in sides)
    elif boxes and (len(boxes) < 2 or scene is not None or radius is not None):
        raise FootfallError("to score boxes on the floor, in metres, give their --calibration")
    metres = 0.5 if radius is None else radius
    radius = None if boxes and not files else metres
    if of_boxes := true.box is not None and scene is None:
        paired = box_frames(found, true, numbers, radius)
    elif scene is None:
        paired = ground_frames(found, true, numbers, metres)
    else:
        from footfall.analysis.results import scene_area  # Scenes load OpenCV and pydantic.

        paired = ground_frames(found, true, numbers, metres, scene_area(scene))
    return Comparison([paired], numbers, confidence, radius, of_boxes, true)


def _with_confidence(tracks: Path | str | Positions) -> tuple[Positions, np.ndarray]:
    if isinstance(tracks, Positions):
        return tracks, tracks.score if isinstance(tracks, Tracks) else np.ones(len(tracks))
    table = read_table(Path(tracks)).people()
    return positions_of(table), table.numbers("score") if "score" in table else np.ones(len(table))


def _truth(
    truth: Path | str | Positions, span: slice
) -> tuple[Positions, np.ndarray, SequenceInfo]:
    """Return the truth, the frames in `span` to score, and what is known of its sequence."""
    if isinstance(truth, Positions):
        source, numbers, info = Path("the truth"), np.unique(truth.frame), SequenceInfo()
    else:
        table = read_table(source := file_within(Path(truth), "gt"))
        truth, numbers, info = truth_of(table), listed_frames(table), read_sequence_info(source)
        # MOTChallenge's rows cannot say that a frame has nobody, so the frames between count too.
        if table.headerless and len(numbers):
            numbers = every_step(source, numbers)
            if info.length and numbers[-1] <= info.length and (np.diff(numbers) == 1).all():
                numbers = every_step(source, np.union1d(numbers, [1, 2, int(info.length)]))
    if not len(numbers):
        raise FileError(source, "has no rows, so there is no frame to score")
    start = -np.inf if span.start is None else span.start
    stop = np.inf if span.stop is None else span.stop
    if not (chosen := (numbers >= start) & (numbers < stop)).any():
        raise FileError(source, f"has only the frames {numbers[0]} to {numbers[-1]}")
    return truth, numbers[chosen], info
