"""The part of some results that a command is asked for."""

from footfall.analysis.results import Location, during, find_results, own_timeline, tracks_file
from footfall.core.span import Span
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError, file_errors
from footfall.io.classes import Classes
from footfall.io.store import is_store
from footfall.scene import Scene


def read_part(
    tracks: Location | Tracks,
    scene: Location | Scene | None,
    fps: float | None,
    classes: Classes | None,
    frames: slice | None,
    span: Span,
) -> Tracks:
    """Return the tracks of `find_results` that are both within `frames` and within `span`."""
    path, found = tracks_file(tracks), find_results(tracks, scene, fps, classes, span)
    if span and found.recording and not is_store(path):
        with file_errors(path, FootfallError):
            frames = span.frames(own_timeline(path, found), found.recording.start, frames)
    return during(path, found, frames)
