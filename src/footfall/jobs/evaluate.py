"""footfall eval."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from pathlib import Path

import numpy as np

from footfall.core.timeline import every_step, frame_stride
from footfall.core.tracks import Positions, Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.camera import Calibration, calibration_files, camera_for
from footfall.io.files import atomic_write, check_output
from footfall.io.sequence import file_within, read_sequence_info
from footfall.io.table import Table
from footfall.io.table_file import read_table
from footfall.io.tracks import listed_frames, positions_of, truth_of
from footfall.metrics import Scores
from footfall.metrics.boxes import box_frames
from footfall.metrics.comparison import Comparison
from footfall.metrics.ground import ground_frames
from footfall.metrics.redetection import redetection as redetection_curves
from footfall.metrics.scores import summarise
from footfall.viz.curves import draw_curves

_USUAL_STEPS = (0, 1, 2, 5, 10, 20, 50)


def evaluate(
    tracks: Path | str,
    truth: Path | str,
    *,
    scene: Path | str | None = None,
    radius: float | None = None,
    frames: slice | None = None,
    calibration: Calibration = None,
    units: str | None = None,
    redetection: Iterable[int] = (),
    plot: Path | str | None = None,
) -> Scores:
    """Score the frames that `truth` has, inside the scene's area.

    Points match within `radius` metres, 0.5 by default. Boxes match at an IoU of 0.5, or with a
    `calibration` by their feet. `redetection` lists the frames apart at which to score that
    measure, and `plot` is an SVG file for its curves.
    """
    deltas = list(redetection)
    if not all(isinstance(delta, Integral) and int(delta) >= 0 for delta in deltas):
        raise FootfallError(f"redetection takes whole numbers of frames, 0 or more, not {deltas}")
    if plot is not None:
        inputs = tracks, truth, scene or truth, *calibration_files(calibration)
        check_output(Path(plot), map(Path, inputs))
        if Path(plot).suffix.lower() != ".svg":
            raise FileError(plot, "the plot is SVG; give it a name that ends in .svg")
    compared = compare(tracks, truth, scene, radius, frames, calibration, units)
    if plot is not None and not deltas:
        deltas = [steps * frame_stride(compared.numbers) for steps in _USUAL_STEPS]
    curves = redetection_curves(compared.frames[0], compared.numbers, compared.confidence, deltas)
    scores = summarise(compared.frames, compared.radius, trackeval=compared.of_boxes)
    if plot is not None:
        with atomic_write(Path(plot)) as scratch:
            scratch.write_text(draw_curves(curves), encoding="utf-8")
    return replace(scores, redetection=curves)


def compare(
    tracks: Path | str | Tracks,
    truth: Path | str,
    scene: Path | str | None = None,
    radius: float | None = None,
    frames: slice | None = None,
    calibration: Calibration = None,
    units: str | None = None,
) -> Comparison:
    """Read both files, and pair them up frame by frame."""
    truth = file_within(Path(truth), "gt")
    (found, confidence), true_table = _with_confidence(tracks), read_table(truth)
    true, numbers = truth_of(true_table), _scored_frames(true_table, frames or slice(None))
    if not len(found):
        found = true[np.arange(0)]
    sides, of_boxes = [found, true], true.box is not None and found.box is not None
    boxes = [side.box for side in sides if side.box is not None]
    if files := calibration_files(calibration):
        if not boxes:
            raise FootfallError("a calibration puts boxes on the floor, and these are points")
        camera = camera_for(boxes[-1], files, units, read_sequence_info(truth))
        found, true = (s if s.box is None else replace(s, xy=camera.to_floor(s.xy)) for s in sides)
    elif boxes and (not of_boxes or scene is not None or radius is not None):
        raise FootfallError("to score boxes on the floor, in metres, give their --calibration")
    elif boxes:
        return Comparison([box_frames(found, true, numbers)], numbers, confidence, None, True, true)
    radius = 0.5 if radius is None else radius
    if true.box is not None and scene is None:
        return Comparison(
            [box_frames(found, true, numbers, radius)], numbers, confidence, radius, True, true
        )
    area = None
    if scene is not None:
        from footfall.scene import load_area

        area = load_area(scene)
    paired = ground_frames(found, true, numbers, radius, area)
    return Comparison([paired], numbers, confidence, radius, False, true)


def _with_confidence(tracks: Path | str | Tracks) -> tuple[Positions, np.ndarray]:
    if isinstance(tracks, Tracks):
        return tracks, tracks.score
    table = read_table(Path(tracks)).people()
    return positions_of(table), table.numbers("score") if "score" in table else np.ones(len(table))


def _scored_frames(truth: Table, span: slice) -> np.ndarray:
    """MOTChallenge's rows cannot say that a frame has nobody, so frames between them count too."""
    numbers = listed_frames(truth)
    if not len(numbers):
        raise FileError(truth.source, "has no rows, so there is no frame to score")
    if truth.headerless:
        numbers = every_step(truth.source, numbers)
        length = read_sequence_info(truth.source).length
        if length and numbers[-1] <= length and (np.diff(numbers) == 1).all():
            numbers = every_step(truth.source, np.union1d(numbers, [1, 2, int(length)]))
    start = -np.inf if span.start is None else span.start
    stop = np.inf if span.stop is None else span.stop
    if not (chosen := (numbers >= start) & (numbers < stop)).any():
        raise FileError(truth.source, f"has only the frames {numbers[0]} to {numbers[-1]}")
    return numbers[chosen]
