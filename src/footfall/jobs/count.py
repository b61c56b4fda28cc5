"""footfall count."""

from contextlib import ExitStack
from pathlib import Path

from footfall.analysis import results
from footfall.analysis.counts import Counts, count_people
from footfall.analysis.trajectories import Trajectories
from footfall.core.tracks import Tracks
from footfall.errors import FileError
from footfall.io.counts import counts_csv
from footfall.io.files import atomic_write, check_output
from footfall.scene import Scene


def count(
    tracks: Path | str | Tracks,
    output: Path | str | None = None,
    *,
    scene: Path | str | Scene,
    interval: float | None = None,
    frames: slice | None = None,
    events: Path | str | None = None,
) -> Counts:
    """Count people over the scene's lines and in its zones, every `interval` seconds.

    `output` gets a row for each line or zone and interval, and `events` one for each crossing
    and visit. The footage is not opened if the scene states its area. `tracks` and `scene` are
    files, or `Tracks` and a `Scene` in memory.
    """
    (path, file), source = results.scene_file(scene), results.tracks_file(tracks)
    if not file.line and not file.zone:
        raise FileError(path, "has no [[line]] or [[zone]] to count")
    outputs = {name: Path(p) for name, p in (("intervals", output), ("events", events)) if p}
    for path in outputs.values():
        check_output(path, [source, *results.scene_inputs(scene)])
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise FileError(outputs["events"], "cannot hold both the counts and the events")

    found = results.find_results(tracks, scene, None)
    start = found.start or file.start
    timeline = results.own_timeline(
        source, found.tracks, found.frames, file.camera[0].fps or file.fps
    )
    timeline, rows = results.during(source, timeline, found.tracks, frames)
    period, area = (timeline.time[0], timeline.time[-1]), results.scene_area(scene)
    counts = count_people(
        Trajectories.of(rows), file.line, file.zone, area, period, interval=interval, start=start
    )
    with ExitStack() as stack:
        for table, path in outputs.items():
            text = counts_csv(getattr(counts, table), start)
            stack.enter_context(atomic_write(path)).write_text(text, encoding="utf-8")
    return counts
