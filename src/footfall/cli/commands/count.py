"""footfall count."""

import re
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import footfall
from footfall.cli.app import Frames, app, frame_span
from footfall.cli.results import Classes, Fps, TracksFile
from footfall.errors import FootfallError

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@app.command
def count(
    tracks: TracksFile,
    /,
    *,
    scene: Path,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    interval: str | None = None,
    events: Path | None = None,
    frames: Frames = ":",
    classes: Classes = (),
    fps: Fps = None,
) -> None:
    """Count crossings of the scene's lines, and visits to its zones.

    Parameters
    ----------
    scene
        The scene's TOML file, with its lines and zones.
    output
        A .csv, .xlsx, .parquet or .json file for each interval's counts. The totals are printed.
    interval
        Such as 30s, 15min or 1h. The default is a round length that suits the tracks.
    events
        The same, for every crossing and visit.
    """
    seconds = None if interval is None else _seconds(interval)
    options: dict = {"frames": frame_span(frames), "events": events, "classes": classes, "fps": fps}
    counts = footfall.count(tracks, output, scene=scene, interval=seconds, **options)
    for row in counts.totals.iter_rows(named=True):
        if not row["covered"]:
            print(f"{row['name']}: no data")
        elif row["kind"] == "line":
            print("{name}: {in} in, {out} out".format_map(row))
        else:
            stay = f", mean stay {row['mean_dwell']:.1f} s" if row["visits"] else ""
            print("{name}: visits {visits}, most at once {peak_occupancy}".format_map(row) + stay)
    if len(counts.covered) > 1:
        watched, whole = (counts.covered @ (-1, 1)).sum(), counts.edges[-1] - counts.edges[0]
        print(f"Watched {watched:,.0f} s of {whole:,.0f} s; the rest has no data")
    if written := [str(path) for path in (output, events) if path]:
        print(f"Wrote {' and '.join(written)}")


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", text.strip().lower())
    if not match or match[2] not in _SECONDS:
        raise FootfallError(
            f"--interval {text!r} is not a length of time, such as 30s, 15min or 1h"
        )
    return float(match[1]) * _SECONDS[match[2]]
