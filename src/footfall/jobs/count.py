"""footfall count."""

import logging
from contextlib import ExitStack
from pathlib import Path

from footfall.analysis import results
from footfall.analysis.counts import Counts, count_people
from footfall.analysis.part import read_part
from footfall.analysis.trajectories import Trajectories
from footfall.core.span import Moment, Span
from footfall.core.tracks import Tracks
from footfall.errors import FileError
from footfall.io.classes import Classes
from footfall.io.counts import write_counts
from footfall.io.files import atomic_write, check_output
from footfall.io.recording import meta_file
from footfall.io.table_file import check_format
from footfall.scene import Scene

logger = logging.getLogger(__name__)


def count(
    tracks: Path | str | Tracks,
    output: Path | str | None = None,
    *,
    scene: Path | str | Scene,
    interval: float | None = None,
    frames: slice | None = None,
    since: Moment = None,
    until: Moment = None,
    events: Path | str | None = None,
    classes: Classes = (),
    fps: float | None = None,
) -> Counts:
    """Count people over the scene's lines and in its zones, every `interval` seconds.

    `output` gets a row for each line or zone and interval, and `events` one for each crossing
    and visit. The footage is not opened if the scene states its area. `tracks` and `scene` are
    files, or `Tracks` and a `Scene` in memory. `classes` are counted in place of people, and `fps`
    serves tracks with no times. Time that was not watched has nulls, and not zeros.
    """
    (path, file), source = results.scene_file(scene), results.tracks_file(tracks)
    if not file.line and not file.zone:
        raise FileError(path, "has no [[line]] or [[zone]] to count")
    outputs = {name: Path(p) for name, p in (("intervals", output), ("events", events)) if p}
    for wanted in outputs.values():
        check_output(wanted, [source, meta_file(source), *results.scene_inputs(scene)])
        check_format(wanted)
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise FileError(outputs["events"], "cannot hold both the counts and the events")

    found = read_part(tracks, scene, fps, classes, frames, Span(since, until))
    results.check_site(source, found, area := results.scene_area(scene))
    if (recording := found.recording) is None:
        logger.warning("%s has no rows, and nothing says how long it watched", source)
    watched, start = (recording.time, recording.start) if recording else ((0, 0), file.start)
    groups = Trajectories.in_groups(found)
    counts = count_people(
        groups, file.line, file.zone, area, watched, interval=interval, start=start
    )
    if len(counts.blind) == len(file.line) + len(file.zone):
        causes = "; ".join(f"{name}: {cause}" for (_, name), cause in counts.blind.items())
        raise FileError(path, f"has no line or zone at which anyone could be counted ({causes})")
    with ExitStack() as stack:
        for table, wanted in outputs.items():
            write_counts(stack.enter_context(atomic_write(wanted)), getattr(counts, table), start)
    return counts
