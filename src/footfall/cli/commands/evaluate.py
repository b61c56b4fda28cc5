"""footfall eval."""

import dataclasses
import json
import re
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import footfall
from footfall.cli.app import Frames, app, frame_span
from footfall.cli.display import score_table
from footfall.cli.results import Classes


@app.command(name="eval")
def evaluate(
    tracks: Path,
    truth: Path,
    /,
    *,
    scene: Path | None = None,
    radius: float | None = None,
    frames: Frames = ":",
    calibration: tuple[Path, ...] = (),
    units: str | None = None,
    classes: Classes = (),
    redetection: str | None = None,
    plot: Path | None = None,
    as_json: Annotated[bool, Parameter(name="--json", negative=())] = False,
) -> None:
    """Score tracks on the frames that the truth has.

    Parameters
    ----------
    tracks
        A table with the columns frame, id, x and y; or boxes, such as MOTChallenge rows.
    truth
        The same, CVML, or a sequence folder.
    scene
        Score only inside this scene's area.
    radius
        Metres within which a position matches a person; 0.5 by default.
    calibration
        Score boxes by their feet on the floor, and not by IoU. Repeat it for several files.
    units
        Those of the calibration's world: m, cm, mm, ft or in.
    redetection
        Numbers of frames, such as 0,10,50, after which to score re-detection.
    plot
        An SVG file for the re-detection curves.
    as_json
        Print JSON in place of the table.
    """
    if redetection is not None and not re.fullmatch(r"\d{1,9}([, ]+\d{1,9})*", redetection):
        raise footfall.FootfallError(f"--redetection {redetection!r} is not a list such as 0,10,50")
    deltas, span = map(int, re.findall(r"\d+", redetection or "")), frame_span(frames)
    options: dict = {"scene": scene, "radius": radius, "calibration": calibration, "units": units}
    options |= {"classes": classes}
    scores = footfall.evaluate(tracks, truth, frames=span, redetection=deltas, plot=plot, **options)
    if as_json:
        print(json.dumps(dataclasses.asdict(scores, dict_factory=_for_json), default=list))
    else:
        print(score_table(scores))


def _for_json(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON has no NaN."""
    return {name: None if isinstance(v, float) and v != v else v for name, v in items}
