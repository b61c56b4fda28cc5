"""What `report` and `render` share: the place and the time that a tracks file is shown in."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from footfall.analysis.results import (
    Location,
    check_fit,
    during,
    find_results,
    fits,
    numbered,
    own_timeline,
    scene_inputs,
    tracks_file,
)
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.results import Results
from footfall.io.sequence import SequenceInfo, info_file, read_sequence_info
from footfall.io.table_file import read_table
from footfall.io.tracks import listed_frames
from footfall.scene import Scene, load_scene
from footfall.video.footage import open_footage
from footfall.viz.site import Site

_SIZELESS = (1280, 720)
"""The picture for boxes that are given as fractions of one, until footage says better."""


class Showing(NamedTuple):
    site: Site
    timeline: Timeline
    tracks: Tracks
    inputs: list[Path]


def find_showing(
    tracks: Location,
    scene: Location | None,
    *,
    sources: Mapping[str, Location] | None,
    video: Location | None,
    fps: float | None,
    frames: slice | None,
    filmed: bool,
    truth: Path | None = None,
) -> Showing:
    """Show the tracks and any truth from their first frame to their last, unless `frames` says.

    `filmed` says that footage will be shown, which must then be that of the tracks.
    """
    if sources and scene is None:
        raise FootfallError("--source replaces the footage of a --scene; for boxes, use --video")
    if video is not None and scene is not None:
        raise FootfallError("--video is the footage of box tracks; with a --scene, use --source")
    path = tracks_file(tracks)
    inputs = [path, *map(Path, filter(None, (truth, video)))]
    labelled = listed_frames(read_table(truth)) if truth else np.empty(0, np.int64)
    if scene is not None:
        loaded = load_scene(scene, sources=sources)
        found = find_results(path, loaded, fps)
        if filmed:
            check_fit(found.tracks, loaded)
        site = replace(Site.of(loaded), start=found.start or loaded.start)
        timeline = _scene_timeline(path, loaded, found, labelled, frames)
        inputs += loaded.files + scene_inputs(scene)
        return Showing(site, *during(path, timeline, found.tracks, frames), inputs)

    info = next(filter(any, map(read_sequence_info, inputs)), SequenceInfo())
    fps = info.fps if fps is None else fps
    found = find_results(path, None, fps)
    timeline = own_timeline(path, found.tracks, np.union1d(found.frames, labelled), fps)
    timeline, rows = during(path, timeline, found.tracks, frames)
    inputs += list(map(info_file, inputs))
    if rows.box is not None:
        return _boxes(path, timeline, rows, video, info, inputs)
    if video is not None:
        raise FileError(path, "holds positions on the floor; for footage, give their --scene")
    site = replace(Site.around(path.name, rows.xy), start=found.start)
    return Showing(site, timeline, rows, inputs)


def _scene_timeline(
    path: Path, scene: Scene, found: Results, labelled: np.ndarray, frames: slice | None
) -> Timeline:
    listed, whole = np.union1d(found.frames, labelled), numbered(scene.timeline)
    if not fits(found.tracks, scene):
        return own_timeline(path, found.tracks, listed, scene.file.fps)
    if len(found.tracks) and frames in (None, slice(None)):
        return whole.between(slice(listed[0], listed[-1] + 1))
    return whole


def _boxes(
    path: Path,
    timeline: Timeline,
    rows: Tracks,
    video: Location | None,
    info: SequenceInfo,
    inputs: list[Path],
) -> Showing:
    assert rows.box is not None
    footage = None if video is None else open_footage([str(video)], Path())
    if footage and not 1 <= timeline.frame[0] <= timeline.frame[-1] <= len(footage.numbers):
        span = f"{timeline.frame[0]:.0f} to {timeline.frame[-1]:.0f}"
        raise FileError(path, f"has frames {span}, and the video has 1 to {len(footage.numbers)}")
    reach = (rows.box[:, :2] + rows.box[:, 2:]).max(0, initial=0)
    in_fractions = reach.max() <= 2
    if footage:
        size = footage.size
    elif info.width and info.height:
        size = int(info.width), int(info.height)
    else:
        size = (
            _SIZELESS
            if in_fractions
            else (int(max(reach[0], reach[1] / 2)) + 1, int(max(reach[1], reach[0] / 3)) + 1)
        )
    if in_fractions:
        rows = replace(
            rows, xy=rows.xy * size, velocity=rows.velocity * size, box=rows.box * np.tile(size, 2)
        )
    site = Site.of_boxes(path.name, size, timeline, footage)
    return Showing(site, timeline, rows, inputs + (footage.files if footage else []))
