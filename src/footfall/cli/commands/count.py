"""footfall count."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import footfall
from footfall.cli.app import Frames, app, frame_span
from footfall.cli.results import Classes, Fps, TracksFile
from footfall.cli.span import Since, Until
from footfall.errors import FootfallError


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
    since: Since = None,
    until: Until = None,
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
    options |= {"since": since, "until": until}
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
    from footfall.core.span import length_of_time  # NumPy is slow to load.

    if (seconds := length_of_time(text)) is None:
        raise FootfallError(
            f"--interval {text!r} is not a length of time, such as 30s, 15min or 1h"
        )
    return seconds
