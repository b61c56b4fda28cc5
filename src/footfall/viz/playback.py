"""What `report` and `render` share: the place and the time that a tracks file is shown in."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from footfall.analysis import results
from footfall.analysis.results import Location
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError
from footfall.geometry.camera import Size
from footfall.io.sequence import SequenceInfo, info_file, read_sequence_info
from footfall.io.table_file import read_table
from footfall.io.tracks import listed_frames
from footfall.scene import load_scene
from footfall.video.footage import open_footage
from footfall.viz.site import Site

_SIZELESS = (1280, 720)
"""The picture for boxes that are given as fractions of one, until footage says better."""


class Playback(NamedTuple):
    site: Site
    timeline: Timeline
    tracks: Tracks
    inputs: list[Path]


def load_playback(
    tracks: Location,
    scene: Location | None,
    sources: Mapping[str, Location] | None,
    video: Location | None,
    fps: float | None,
    frames: slice | None,
    *,
    filmed: bool,
    truth: Path | None = None,
) -> Playback:
    """Load tracks with their site and timeline, cut to `frames`.

    `filmed` says that footage will be shown, which must then be that of the tracks.
    """
    if sources and scene is None:
        raise FootfallError("--source replaces the footage of a --scene; for boxes, use --video")
    if video is not None and scene is not None:
        raise FootfallError("--video is the footage of box tracks; with a --scene, use --source")
    path = results.tracks_file(tracks)
    inputs = [path, *map(Path, filter(None, (truth, video)))]
    labelled = listed_frames(read_table(truth)) if truth else np.empty(0, np.int64)
    if scene is not None:
        loaded = load_scene(scene, sources=sources)
        found = results.find_results(path, loaded, fps)
        if filmed:
            results.check_fit(found.tracks, loaded)
        site = replace(Site.of(loaded), start=found.start or loaded.start)
        listed, timeline = np.union1d(found.frames, labelled), results.numbered(loaded.timeline)
        if not results.fits(found.tracks, loaded):
            timeline = results.own_timeline(path, found.tracks, listed, loaded.file.fps)
        elif len(found.tracks) and frames in (None, slice(None)):
            timeline = timeline.between(slice(listed[0], listed[-1] + 1))
        inputs += loaded.files + results.scene_inputs(scene)
        return Playback(site, *results.during(path, timeline, found.tracks, frames), inputs)

    info = next(filter(any, map(read_sequence_info, inputs)), SequenceInfo())
    fps = info.fps if fps is None else fps
    found = results.find_results(path, None, fps)
    timeline = results.own_timeline(path, found.tracks, np.union1d(found.frames, labelled), fps)
    timeline, rows = results.during(path, timeline, found.tracks, frames)
    inputs += list(map(info_file, inputs))
    if rows.box is None:
        if video is not None:
            raise FileError(path, "holds positions on the floor; for footage, give their --scene")
        site = replace(Site.around(path.name, rows.xy), start=found.start)
        return Playback(site, timeline, rows, inputs)
    footage = None if video is None else open_footage([str(video)], Path())
    if footage and not 1 <= timeline.frame[0] <= timeline.frame[-1] <= len(footage.numbers):
        span = f"{timeline.frame[0]:.0f} to {timeline.frame[-1]:.0f}"
        raise FileError(path, f"has frames {span}, and the video has 1 to {len(footage.numbers)}")
    stated = (int(info.width), int(info.height)) if info.width and info.height else None
    size, rows = _in_pixels(rows, rows.box, footage.size if footage else stated)
    site = Site.of_boxes(path.name, size, timeline, footage)
    return Playback(site, timeline, rows, inputs + (footage.files if footage else []))


def _in_pixels(rows: Tracks, box: np.ndarray, size: Size | None) -> tuple[Size, Tracks]:
    """Return the picture's size, from the boxes if it is not known, and the tracks in pixels."""
    right, bottom = (box[:, :2] + box[:, 2:]).max(0, initial=0)
    if max(right, bottom) > 2:
        return size or (int(max(right, bottom / 2)) + 1, int(max(bottom, right / 3)) + 1), rows
    size = size or _SIZELESS
    xy, velocity = rows.xy * size, rows.velocity * size
    return size, replace(rows, xy=xy, velocity=velocity, box=box * np.tile(size, 2))
