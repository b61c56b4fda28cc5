"""Tracks and truth, from files or from memory, made ready for the metrics."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from footfall.core.timeline import every_step
from footfall.core.tracks import Positions, Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.boxes import in_fractions, scaled
from footfall.io.camera import Calibration, calibration_files, camera_for
from footfall.io.classes import Classes, class_labels, people_rows
from footfall.io.sequence import SequenceInfo, file_within, read_sequence_info
from footfall.io.table_file import read_table
from footfall.io.tracks import check_identities, identified, listed_frames, positions_of, truth_of
from footfall.metrics.boxes import box_frames
from footfall.metrics.comparison import Comparison
from footfall.metrics.ground import ground_frames

if TYPE_CHECKING:
    from footfall.scene import Scene

logger = logging.getLogger(__name__)


def compare(
    tracks: Path | str | Positions,
    truth: Path | str | Positions,
    scene: Path | str | Scene | None = None,
    radius: float | None = None,
    frames: slice | None = None,
    calibration: Calibration = None,
    units: str | None = None,
    classes: Classes = (),
) -> Comparison:
    """Pair up tracks and truth frame by frame. The arguments are those of `footfall.evaluate`."""
    found, confidence = _with_confidence(tracks, classes)
    source, true, numbers, info = _truth(truth, classes)
    if len(found) and not np.isin(found.frame, numbers).any():
        ours = f"{found.frame.min()} to {found.frame.max()}"
        cause = f"its frames, {numbers[0]} to {numbers[-1]}, include none of the tracks', {ours}"
        raise FileError(source, f"{cause}; are they of the same footage, and numbered alike?")
    numbers = _within(source, numbers, frames or slice(None))
    found = found if len(found) else true[np.arange(0)]
    found, true = _in_one_unit(source, found, true, info)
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
    if len(true) and not len(paired.true.row) and np.isin(true.frame, numbers).any():
        cause = (
            "outside the scene's area" if scene else "marked as not counted, or of another class"
        )
        raise FileError(source, f"has nobody to score: in these frames all its rows are {cause}")
    if len(paired.true.row) and len(paired.found.row) and not len(paired.close()[0]):
        logger.warning("No track matches anyone in %s; have both the same units and axes?", source)
    return Comparison([paired], numbers, confidence, radius, of_boxes, true)


def _with_confidence(
    tracks: Path | str | Positions, classes: Classes
) -> tuple[Positions, np.ndarray]:
    if isinstance(tracks, Positions):
        source, found = Path("the tracks"), tracks
        score = tracks.score if isinstance(tracks, Tracks) else np.ones(len(tracks))
    else:
        source = Path(tracks)
        source = source / "tracks.csv" if (source / "tracks.csv").is_file() else source
        found = positions_of(table := identified(read_table(source)))
        score = table.numbers("score") if "score" in table else np.ones(len(table))
    kept = ~check_identities(source, found.id == -1)
    # The truth may number its classes where the tracks name theirs.
    labels = class_labels(found.columns)
    own = [name for name in classes if labels is not None and str(name).lower() in labels]
    kept &= people_rows(source, found, own)
    return (found, score) if kept.all() else (found[kept], score[kept])


def _truth(
    truth: Path | str | Positions, classes: Classes
) -> tuple[Path, Positions, np.ndarray, SequenceInfo]:
    """Return the truth's name, its people, the frames that it has, and what seqinfo.ini says."""
    if isinstance(truth, Positions):
        source, numbers, info = Path("the truth"), np.unique(truth.frame), SequenceInfo()
    else:
        table = read_table(source := file_within(Path(truth), "gt"))
        truth, numbers = truth_of(table, classes), listed_frames(table)
        info = read_sequence_info(source)
        # MOTChallenge's rows cannot say that a frame has nobody, so the frames between count too.
        if table.headerless and len(numbers):
            numbers = every_step(source, numbers)
            if info.length and numbers[-1] <= info.length and (np.diff(numbers) == 1).all():
                numbers = every_step(source, np.union1d(numbers, [1, 2, int(info.length)]))
    if not len(numbers):
        raise FileError(source, "has no rows, so there is no frame to score")
    return source, truth, numbers, info


def _within(source: Path, numbers: np.ndarray, span: slice) -> np.ndarray:
    start = -np.inf if span.start is None else span.start
    stop = np.inf if span.stop is None else span.stop
    if not (chosen := (numbers >= start) & (numbers < stop)).any():
        raise FileError(source, f"has only the frames {numbers[0]} to {numbers[-1]}")
    return numbers[chosen]


def _in_one_unit(
    source: Path, found: Positions, true: Positions, info: SequenceInfo
) -> tuple[Positions, Positions]:
    """Put boxes that are in fractions of the picture into pixels, if its size is known."""
    fractions = [in_fractions(s.box) for s in (found, true) if s.box is not None and len(s)]
    if not info.width or not info.height:
        if len(set(fractions)) > 1:
            cause = "one of the files has boxes in fractions of the picture, and one in pixels"
            raise FileError(
                source, f"{cause}; give imWidth and imHeight in a seqinfo.ini beside it"
            )
        return found, true
    size = info.width, info.height
    found, true = (scaled(s, size) if in_fractions(s.box) else s for s in (found, true))
    return found, true
