"""footfall eval."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import footfall
from footfall.cli.app import app
from footfall.cli.display import score_table


@app.command(name="eval")
def evaluate(
    tracks: Path,
    truth: Path,
    /,
    *,
    scene: Path | None = None,
    radius: float = 0.5,
    as_json: Annotated[bool, Parameter(name="--json", negative=())] = False,
) -> None:
    """Score tracks on the frames that the truth has.

    Parameters
    ----------
    tracks
        A table with the columns frame, id, x and y.
    truth
        A table with the same columns.
    scene
        Score only inside this scene's area.
    radius
        Metres within which a position matches a person.
    as_json
        Print JSON in place of the table.
    """
    scores = footfall.evaluate(tracks, truth, scene=scene, radius=radius)
    # JSON has no NaN.
    values = {name: v if v == v else None for name, v in dataclasses.asdict(scores).items()}
    print(json.dumps(values) if as_json else score_table(scores))
