"""footfall count."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from footfall.analysis import results
from footfall.analysis.counts import Counts, count_people
from footfall.analysis.history import count_store
from footfall.analysis.part import read_part
from footfall.analysis.trajectories import Trajectories
from footfall.core.config.results import JourneyConfig
from footfall.core.span import Moment, Span
from footfall.core.tracks import Tracks
from footfall.errors import FileError
from footfall.io.classes import Classes
from footfall.io.counts import write_counts
from footfall.io.files import atomic_write, check_output
from footfall.io.recording import meta_file
from footfall.io.store import is_store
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
    via: Sequence[str] = (),
    not_via: Sequence[str] = (),
    events: Path | str | None = None,
    journeys: Path | str | None = None,
    trips: Path | str | None = None,
    measures: Path | str | None = None,
    durations: Path | str | None = None,
    maps: Path | str | None = None,
    cell: float = 0.5,
    config: JourneyConfig = JourneyConfig(),
    classes: Classes = (),
    fps: float | None = None,
) -> Counts:
    """Count people over the scene's lines and in its zones, every `interval` seconds.

    `output` gets a row for each line or zone and interval. `events`, `journeys`, `trips`,
    `measures`, `durations` and `maps` are files for the tables of those names in the result, the
    last with squares of `cell` metres. Only those are counted who went to each line or zone of
    `via`, and to none of `not_via`, from `since` to `until`.
    The footage is not opened if the scene states its area. `tracks` and `scene` are
    files, or `Tracks` and a `Scene` in memory. `classes` are counted in place of people, and `fps`
    serves tracks with no times. Time that was not watched has nulls, and not zeros.
    """
    (path, file), source = results.scene_file(scene), results.tracks_file(tracks)
    if not file.line and not file.zone and not maps:
        raise FileError(path, "has no [[line]] or [[zone]] to count; footfall edit draws them")
    asked = {"intervals": output, "events": events, "journeys": journeys, "trips": trips}
    asked |= {"measures": measures, "durations": durations, "maps": maps}
    outputs = {name: Path(wanted) for name, wanted in asked.items() if wanted}
    for wanted in outputs.values():
        check_output(wanted, [source, meta_file(source), *results.scene_inputs(scene)])
        check_format(wanted)
    for (one, wanted), (other, also) in combinations(outputs.items(), 2):
        if wanted.resolve() == also.resolve():
            raise FileError(wanted, f"cannot hold both the {one} and the {other}")

    span, area = Span(since, until), results.scene_area(scene, source)
    needs_rows = measures or durations or maps or classes or frames not in (None, slice(None))
    if is_store(source) and not needs_rows:
        counts = count_store(source, file, area, span, interval)
    else:
        found = read_part(tracks, scene, fps, classes, frames, span)
        results.check_site(source, found, area)
        if (recording := found.recording) is None:
            logger.warning("%s has no rows, and nothing says how long it watched", source)
        elif recording.health and recording.health.verdict.trust != "good":
            logger.warning("%s", recording.health.verdict)
        watched, start = (recording.time, recording.start) if recording else ((0, 0), file.start)
        counts = count_people(
            Trajectories.in_groups(found), file.line, file.zone, area, watched, interval=interval,
            start=start, health=recording.health if recording else None,
            scale=file.plan_frame.scale, config=config,
        )  # fmt: skip
        counts = replace(counts, tracks=found)
    counts = counts.among(via, not_via)
    if counts.places and len(counts.blind) == len(counts.places):
        causes = "; ".join(f"{name}: {cause}" for (_, name), cause in counts.blind.items())
        raise FileError(path, f"has no line or zone at which anyone could be counted ({causes})")
    with ExitStack() as stack:
        for name, wanted in outputs.items():
            table = counts.maps(cell) if name == "maps" else getattr(counts, name)
            write_counts(stack.enter_context(atomic_write(wanted)), table, counts.start)
    return counts
