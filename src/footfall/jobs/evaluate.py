"""footfall eval."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

from footfall.analysis.scoring import compare
from footfall.core.timeline import frame_stride
from footfall.core.tracks import Positions
from footfall.errors import FileError, FootfallError
from footfall.io.camera import Calibration, calibration_files
from footfall.io.classes import Classes
from footfall.io.files import check_output, write_text
from footfall.metrics import Scores
from footfall.metrics.redetection import redetection as redetection_curves

if TYPE_CHECKING:
    from footfall.scene import Scene

_USUAL_STEPS = (0, 1, 2, 5, 10, 20, 50)


def evaluate(
    tracks: Path | str | Positions,
    truth: Path | str | Positions,
    *,
    scene: Path | str | Scene | None = None,
    radius: float | None = None,
    frames: slice | None = None,
    calibration: Calibration = None,
    units: str | None = None,
    classes: Classes = (),
    redetection: Iterable[int] = (),
    plot: Path | str | None = None,
) -> Scores:
    """Score the frames that `truth` has, inside the scene's area.

    `tracks`, `truth` and `scene` are files, or `Tracks`, `Positions` and a `Scene` in memory.
    Points match within `radius` metres, 0.5 by default. Boxes match at an IoU of 0.5, or with a
    `calibration` by their feet. `redetection` lists the frames apart at which to score that
    measure, and `plot` is an SVG file for its curves. `classes` are those to score, where a file
    has several; by default, people.
    """
    deltas = list(redetection)
    if not all(isinstance(delta, Integral) and int(delta) >= 0 for delta in deltas):
        raise FootfallError(f"redetection takes whole numbers of frames, 0 or more, not {deltas}")
    if plot is not None:
        inputs = [Path(given) for given in (tracks, truth, scene) if isinstance(given, Path | str)]
        check_output(Path(plot), inputs + calibration_files(calibration))
        if Path(plot).suffix.lower() != ".svg":
            raise FileError(plot, "the plot is SVG; give it a name that ends in .svg")
    compared = compare(tracks, truth, scene, radius, frames, calibration, units, classes)
    if plot is not None and not deltas:
        deltas = [steps * frame_stride(compared.numbers) for steps in _USUAL_STEPS]
    curves = redetection_curves(compared.frames[0], compared.numbers, compared.confidence, deltas)
    if plot is not None:
        from footfall.viz.curves import draw_curves  # Scoring alone needs no templates.

        write_text(Path(plot), draw_curves(curves))
    return replace(compared.scores(), redetection=curves)
