"""footfall audit."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from footfall.analysis import results
from footfall.core.config.results import AuditConfig
from footfall.core.span import Moment, Span
from footfall.errors import FileError, FootfallError
from footfall.io.classes import Classes
from footfall.io.counts import write_counts
from footfall.io.files import atomic_write, check_output
from footfall.io.table_file import check_format
from footfall.service.audit.auditor import Auditor
from footfall.service.audit.places import find_places
from footfall.service.audit.results import Audit
from footfall.service.audit.sheet import holding
from footfall.service.local import open_in_browser, serve
from footfall.viz.playback import load_playback

_LENGTHS = (2, 300)


def audit(
    tracks: Path | str,
    output: Path | str | None = None,
    *,
    scene: Path | str,
    margin: float = 100 * AuditConfig().margin,
    length: float = AuditConfig().length,
    clips: Path | str | None = None,
    page: bool = True,
    frames: slice | None = None,
    since: Moment = None,
    until: Moment = None,
    sources: Mapping[str, Path | str] | None = None,
    classes: Classes = (),
    fps: float | None = None,
    seed: int | None = None,
    port: int = 0,
    ready: Callable[[str], object] = open_in_browser,
) -> Audit:
    """Serve a page on which a person counts random clips, until it is closed there or by Ctrl-C.

    Returns the accuracy and the bias at each of the scene's lines and zones. What is typed is kept
    in `output`, by default audit.json beside the tracks, and a later call carries on from it. With
    no `page`, that is only read. Clips last about `length` seconds, and there are enough when the
    accuracy is known to `margin` percentage points each way. `clips` is a file for the table of
    that name. The page's address is given to `ready`.
    """
    if not 0 < margin <= 50:
        raise FootfallError(f"the margin must be above 0 and at most 50 points, not {margin:g}")
    if not _LENGTHS[0] <= length <= _LENGTHS[1]:
        raise FootfallError("a clip's length must be {} to {} seconds".format(*_LENGTHS))
    if seed is not None and seed < 0:
        raise FootfallError(f"the seed must be 0 or more, not {seed}")
    path, file = results.scene_file(scene)
    if not file.line and not file.zone:
        raise FileError(path, "has no [[line]] or [[zone]] to audit; footfall edit draws them")
    if not sources and not any(camera.source for camera in file.camera):
        raise FileError(path, "has no footage to count from; give it with --source")
    output = Path(output or results.tracks_file(tracks).with_name("audit.json"))
    site, timeline, found, inputs = load_playback(
        tracks, scene, sources, None, fps, frames, classes, None,
        span=Span(since, until), filmed=True,
    )  # fmt: skip
    if page:
        check_output(output, inputs)
    elif not output.exists():
        raise FileError(output, "does not exist, so no clips have been counted")
    if clips:
        check_format(Path(clips))
        check_output(Path(clips), inputs)
        if Path(clips).resolve() == output.resolve():
            raise FileError(clips, "cannot hold both the audit and the table of clips")
    health = found.recording.health if found.recording else None
    if not (places := find_places(site, site.count(found, timeline), health)):
        raise FileError(path, "has no line or zone that was both counted and filmed")
    config, rng = AuditConfig(length, margin / 100), np.random.default_rng(seed)
    if page:
        with holding(output), suppress(KeyboardInterrupt):
            auditor = Auditor(output, places, config, rng)
            auditor.save()
            serve(auditor.routes(), port, ready, auditor.finished)
    done = Auditor(output, places, config, rng).audit
    if clips:
        with atomic_write(Path(clips)) as scratch:
            write_counts(scratch, done.clips, site.start)
    return done
