"""What `report` and `render` share: the place and the time that a tracks file is shown in."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from footfall.analysis import results
from footfall.analysis.results import Location
from footfall.core.span import Span
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError, FootfallError, file_errors
from footfall.geometry.camera import Size
from footfall.io.boxes import in_fractions, scaled
from footfall.io.classes import Classes
from footfall.io.scene_file import read_scene_file
from footfall.io.sequence import SequenceInfo, info_file, read_sequence_info
from footfall.io.store import is_store
from footfall.io.table_file import read_table
from footfall.io.tracks import listed_frames
from footfall.scene import Scene, load_scene
from footfall.scene.cameras import TimedCamera
from footfall.scene.coverage import well_seen_floor
from footfall.scene.source import calibrated
from footfall.video.footage import open_footage
from footfall.viz.site import Site

logger = logging.getLogger(__name__)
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
    classes: Classes,
    boxes_size: Size | None,
    *,
    span: Span,
    filmed: bool,
    truth: Path | None = None,
) -> Playback:
    """Load tracks with their site, and the moments that they or any truth cover within `frames`.

    `filmed` says that footage will be shown, which must then be that of the tracks.
    """
    if sources and scene is None:
        raise FootfallError("--source replaces the footage of a --scene; for boxes, use --video")
    if video is not None and scene is not None:
        raise FootfallError("--video is the footage of box tracks; with a --scene, use --source")
    path = results.tracks_file(tracks)
    inputs = [path, *map(Path, filter(None, (truth, video)))]
    labelled = listed_frames(read_table(truth)) if truth else np.empty(0, np.int64)
    info = next(filter(any, map(read_sequence_info, inputs)), SequenceInfo())
    if is_store(path):
        if filmed or sources or video:
            raise FileError(path, "keeps no footage, so none can be shown with its tracks")
        loaded, timed = None if scene is None else results.served_scene(scene, path), False
    else:
        loaded, timed = (None, False) if scene is None else _open(Path(scene), sources, filmed)
    fps = info.fps if fps is None and loaded is None else fps
    # Boxes that are only played back may be of anything.
    kept = classes if classes or scene or truth else None
    found = results.find_results(path, loaded if timed else scene, fps, kept, span)
    timeline = results.own_timeline(path, found, labelled, fps)
    first_picture = int(timeline.frame[0] > 0)
    if loaded is not None:
        results.check_site(path, found, loaded.area)
    if loaded is not None and timed:
        if filmed:
            results.check_fit(found, loaded)
        whole = results.numbered(loaded.timeline)
        if found.recording is None:
            timeline, found = (
                whole,
                replace(found, recording=results.scene_recording(loaded, whole)),
            )
        elif results.fits(found, loaded):
            shown = found.recording.holds(whole.time) | np.isin(whole.frame, labelled)
            timeline = whole[shown] if shown.any() else timeline
    start = found.recording.start if found.recording else None
    with file_errors(path, FootfallError):
        frames = span.frames(timeline, start, frames) if span and not is_store(path) else frames
        timeline = timeline.between(frames or slice(None))
    found = results.during(path, found, frames)
    if loaded is not None:
        inputs += loaded.files + results.scene_inputs(loaded)
        return Playback(replace(Site.of(loaded), start=start), timeline, found, inputs)
    inputs += list(map(info_file, inputs))
    if found.box is None:
        if video is not None:
            raise FileError(path, "holds positions on the floor; for footage, give their --scene")
        site = replace(Site.around(path.name, found.xy), start=start)
        return Playback(site, timeline, found, inputs)
    footage = None if video is None else open_footage([str(video)], Path())
    last_picture = len(footage.numbers) - 1 + first_picture if footage else np.inf
    if footage and not first_picture <= timeline.frame[0] <= timeline.frame[-1] <= last_picture:
        wanted = f"{timeline.frame[0]:.0f} to {timeline.frame[-1]:.0f}"
        has = f"{first_picture} to {last_picture}"
        raise FileError(path, f"has frames {wanted}, and the video has {has}")
    stated = (int(info.width), int(info.height)) if info.width and info.height else None
    size, found = _in_pixels(path, found, boxes_size or stated, footage.size if footage else None)
    site = replace(Site.of_boxes(path.name, size, timeline, footage, first_picture), start=start)
    return Playback(site, timeline, found, inputs + (footage.files if footage else []))


def _open(path: Path, sources: Mapping[str, Location] | None, filmed: bool) -> tuple[Scene, bool]:
    """Return the scene, and whether it has its footage's clock. Tracks outlive their footage."""
    try:
        return load_scene(path, sources=sources), True
    except FileError as error:
        if filmed or sources:
            raise
        missing = error
    file, cameras, zero = read_scene_file(path), [], np.zeros(1)
    # With boxes, even none, a calibration that states no size gets the one that it implies.
    none = ViewBoxes(zero[:0], zero[:0].astype(int), np.empty((0, 4)), zero[:0])
    for table in file.camera:
        try:
            bare = TimedCamera(table.name, None, none, zero, zero, None, 0, None, [])
            cameras.append(calibrated(bare, table, path))
        except FileError as error:
            if not file.area:
                raise
            logger.warning("%s; that camera is not drawn", error)
    logger.info("Going by the tracks and the calibrations alone: %s", missing)
    area = shapely.Polygon(file.area) if file.area else well_seen_floor(cameras)
    return Scene(path, file, cameras, area, Timeline(zero, zero), file.start), False


def _in_pixels(
    path: Path, rows: Tracks, stated: Size | None, video: Size | None
) -> tuple[Size, Tracks]:
    """Return the size of the picture that is shown, and the boxes in its pixels."""
    assert rows.box is not None
    if stated and min(stated) < 1:
        raise FootfallError(f"the size of the boxes' picture must be above 0, not {stated}")
    if in_fractions(rows.box) or not len(rows):
        size = video or stated or _SIZELESS
        return size, scaled(rows, size)
    if stated:
        return video or stated, scaled(rows, np.divide(video or stated, stated))
    right, bottom = (rows.box[:, :2] + rows.box[:, 2:]).max(0)
    if video is None:
        return (int(max(right, bottom / 2)) + 1, int(max(bottom, right / 3)) + 1), rows
    reach = f"its boxes reach {right:.0f}x{bottom:.0f}, and the video is {video[0]}x{video[1]}"
    advice = "if they were found in pictures of another size, give that as --boxes-size"
    if (rows.box[:, :2] + rows.box[:, 2:] / 2 > video).any(1).mean() > 0.05:
        raise FileError(path, f"{reach}; {advice}")
    if (np.divide((right, bottom), video) < 0.7).all():
        logger.warning("%s: %s; %s", path, reach, advice)
    return video, rows
