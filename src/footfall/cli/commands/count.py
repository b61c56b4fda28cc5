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
    journeys: Path | None = None,
    trips: Path | None = None,
    measures: Path | None = None,
    durations: Path | None = None,
    maps: Path | None = None,
    cell: float = 0.5,
    via: tuple[str, ...] = (),
    not_via: tuple[str, ...] = (),
    frames: Frames = ":",
    since: Since = None,
    until: Until = None,
    classes: Classes = (),
    fps: Fps = None,
) -> None:
    """Count crossings of the scene's lines, visits to its zones, and journeys between them.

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
    journeys
        The same, for how many went from each line or zone to each other, and how long they took.
    trips
        The same, for every time that someone did.
    measures
        The same, for each interval's flow, density, speed, waits, queue and passers-by.
    durations
        The same, for the spread of each zone's stays and waits.
    maps
        The same, for the density, speed and direction in each square of the floor.
    cell
        The side of those squares, in metres.
    via
        Count only those who went to this line or zone. Repeat it for several.
    not_via
        Leave out those who went to this line or zone.
    """
    from footfall.viz.summary import count_lines

    files: dict = {"events": events, "journeys": journeys, "trips": trips, "measures": measures}
    files |= {"durations": durations, "maps": maps}
    options: dict = {"frames": frame_span(frames), "since": since, "until": until, "cell": cell}
    options |= {"via": via, "not_via": not_via, "classes": classes, "fps": fps}
    seconds = None if interval is None else _seconds(interval)
    counts = footfall.count(tracks, output, scene=scene, interval=seconds, **files, **options)
    for line in count_lines(counts):
        print(line)
    if written := [str(path) for path in (output, *files.values()) if path]:
        print(f"Wrote {' and '.join(written)}")


def _seconds(text: str) -> float:
    from footfall.core.span import length_of_time  # NumPy is slow to load.

    if (seconds := length_of_time(text)) is None:
        raise FootfallError(
            f"--interval {text!r} is not a length of time, such as 30s, 15min or 1h"
        )
    return seconds
