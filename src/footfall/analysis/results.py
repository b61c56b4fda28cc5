"""What the commands that take a tracks file share: reading it, and finding its times."""

import logging
import math
from dataclasses import replace
from glob import glob
from pathlib import Path

import numpy as np
import shapely

from footfall.analysis.history import stored_tracks
from footfall.analysis.wall_clock import start_in_scene
from footfall.core.boxes import feet
from footfall.core.cadence import covered_rows
from footfall.core.recording import ROUNDING, Recording
from footfall.core.span import Span
from footfall.core.timeline import Timeline, every_step, frame_stride, wall_clock
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError, file_errors
from footfall.io.classes import Classes, class_labels, people_rows
from footfall.io.frame_times import extended
from footfall.io.recording import footage_digest
from footfall.io.results import read_results
from footfall.io.scene_file import SceneFile, read_scene_file
from footfall.io.sequence import read_sequence_info
from footfall.io.store import STORE_NAME, is_store, open_store
from footfall.io.tracks import check_identities
from footfall.scene import Scene, load_area, load_scene
from footfall.scene.bare import without_footage

logger = logging.getLogger(__name__)
Location = Path | str
_FASTEST = 12.0
"""Metres a second that no crowd keeps up."""
_NEAR, _WIDEST = 2.0, 250.0
"""Metres: around the area, in which a row may be; and across the largest area."""


def tracks_file(tracks: Location | Tracks) -> Path:
    """Return the file of tracks, or a name for those in memory.

    A folder stands for the store of `serve` if it has one, and otherwise for track's tracks.csv.
    """
    if isinstance(tracks, Tracks):
        return Path("the tracks")
    if not (path := Path(tracks)).is_dir():
        return path
    return path / (STORE_NAME if (path / STORE_NAME).exists() else "tracks.csv")


def scene_file(scene: Location | Scene) -> tuple[Path, SceneFile]:
    """Return a scene's path and what its file says, without opening its footage."""
    if isinstance(scene, Scene):
        return scene.path, scene.file
    return Path(scene), read_scene_file(Path(scene))


def scene_area(scene: Location | Scene, tracks: Path = Path()) -> shapely.Geometry:
    """Return a scene's area, opening its footage only if its file states none."""
    if isinstance(scene, Scene):
        return scene.area
    if is_store(tracks) and not scene_file(scene)[1].area:
        return served_scene(scene, tracks).area
    return load_area(scene)


def served_scene(scene: Location, store: Path) -> Scene:
    """Return a scene as the service with this store had it: with no footage."""
    with open_store(store) as opened:
        return without_footage(*scene_file(scene), opened.sizes)


def scene_inputs(scene: Location | Scene) -> list[Path]:
    """Return the files that a scene names, without opening them."""
    path, file = scene_file(scene)
    folder = path.parent
    names = [file.labels, file.plan and file.plan.image]
    for camera in file.camera:
        names += [camera.boxes, *camera.calibration]
        for source in camera.source:
            names += [source, *glob(source, root_dir=folder), *glob(f"{source}/*", root_dir=folder)]  # noqa: PTH207
    return [path, *(folder / name for name in names if isinstance(name, str))]


def find_results(
    tracks: Location | Tracks,
    scene: Location | Scene | None,
    fps: float | None,
    classes: Classes | None = None,
    span: Span = Span(),
) -> Tracks:
    """Return tracks with the time that they cover, on the wall clock of their scene.

    If they have no times, those come from `fps`, the file, the scene or a seqinfo.ini. Given
    `classes`, only those are kept; if it is empty, people. Only an empty table has no recording.
    Of a service's store, only the `span` is read.
    """
    if fps is not None and not 0 < fps < math.inf:
        raise FootfallError(f"the frame rate must be above 0, not {fps:g}")
    path, file = tracks_file(tracks), None if scene is None else scene_file(scene)[1]

    def clock(frames: np.ndarray) -> np.ndarray:
        if scene is not None:
            return _scene_times(scene, frames, path)
        if (rate := read_sequence_info(path).fps) is None:
            raise FileError(path, "has no time column; give its --fps, or its --scene")
        return frames / rate

    if isinstance(tracks, Tracks):
        found = _completed(path, tracks)
    elif is_store(path):
        found = stored_tracks(path, span, file.tzinfo if file else None)
    else:
        usual = (file.camera[0].fps or file.fps) if file else None
        floor = file is not None
        found = read_results(
            path,
            clock,
            fps=fps,
            usual_fps=usual,
            zone=file.tzinfo if file else None,
            on_floor=floor,
        )
    if file is not None and len(found) and found.box is not None:
        if np.allclose(found.xy, feet(found.box)):
            raise FileError(
                path, "holds boxes in pixels, and a scene goes with tracks on the floor"
            )
        found = replace(found, box=None)
    if classes and class_labels(found.columns) is None:
        raise FileError(path, "has no column class, by which --class chooses")
    if classes is not None and found.columns:
        found = found[people_rows(path, found, classes)]
    if (recording := found.recording) is None or is_store(path):
        return found
    if recording.start and (first := math.floor(recording.time[0, 0])) > 1e9:  # Unix time
        start = wall_clock(recording.start, first)
        recording = replace(recording, time=recording.time - first, start=start)
        found = replace(found, time=found.time - first)
    if file is not None:
        recording = replace(recording, start=start_in_scene(path, recording, file))
    return replace(found, recording=recording)


def _completed(path: Path, tracks: Tracks) -> Tracks:
    """Make tracks in memory as those from a file are."""
    if (loose := check_identities(path, tracks.id == -1)).any():
        tracks = tracks[~loose]
    if tracks.recording is not None or not len(tracks):
        return tracks
    frames, first = np.unique(tracks.frame, return_index=True)
    ends = covered_rows(frames, times := tracks.time[first], tracks.frame)
    return replace(tracks, recording=Recording(frames[ends], times[ends]))


def check_site(path: Path, tracks: Tracks, area: shapely.Geometry) -> None:
    """Refuse tracks that cannot be people in this area, in metres and seconds."""
    if not len(sample := tracks[np.arange(0, len(tracks), len(tracks) // 20_000 + 1)]):
        return
    if len(tracks) > 9 and len(np.unique(tracks.id)) == len(tracks) and np.ptp(tracks.frame):
        advice = "these are detections, which footfall link makes into tracks"
        raise FileError(path, f"has no id in more than one row, so nobody can cross; {advice}")
    advice = "if its units are not metres and seconds, put them in the headings, as x_cm or time_ms"
    if (speed := np.median(np.hypot(*sample.velocity.T))) > _FASTEST:
        raise FileError(path, f"its people move at {speed:.3g} m/s; {advice}")
    outside = ~shapely.intersects_xy(area.buffer(_NEAR), *sample.xy.T)
    (left, near), (right, far) = low, high = sample.xy.min(0), sample.xy.max(0)
    if outside.all() or (outside.mean() > 0.9 and (high - low).max() > _WIDEST):
        place = f"x {left:.4g} to {right:.4g} and y {near:.4g} to {far:.4g}"
        cause = f"lies outside the scene's area, at {place}, as tracks of another site would"
        raise FileError(path, f"{cause}; {advice}")
    if outside.mean() > 0.5:
        logger.warning("%s: %.0f%% of its rows are outside the area", path, 100 * outside.mean())


def _scene_times(scene: Location | Scene, frames: np.ndarray, path: Path) -> np.ndarray:
    _, file = scene_file(scene)
    if fps := file.camera[0].fps or file.fps:
        return frames / fps + file.camera[0].offset
    line = numbered((scene if isinstance(scene, Scene) else load_scene(scene)).timeline)
    if len(strays := np.setdiff1d(frames, line.frame)):
        raise FileError(path, f"has frame {strays[0]}, which the scene's footage lacks")
    return np.interp(frames, line.frame, line.time)


def numbered(timeline: Timeline) -> Timeline:
    """Return the moments that have a frame number."""
    return timeline[~np.isnan(timeline.frame)]


def fits(tracks: Tracks, scene: Scene) -> bool:
    """Say whether the scene has every frame of the tracks, at the same time."""
    line = numbered(scene.timeline)
    expected = np.interp(tracks.frame, line.frame, line.time, np.inf, np.inf)
    return bool((np.abs(tracks.time - expected) <= ROUNDING).all())


def check_fit(tracks: Tracks, scene: Scene) -> None:
    """Refuse tracks whose frames and times are not those of the scene's footage."""
    if not fits(tracks, scene):
        raise FileError(
            scene.path, "its footage does not have the frames and times of these tracks; "
            "if they were made with --source, give that here too",
        )  # fmt: skip


def own_timeline(
    path: Path, tracks: Tracks, more: np.ndarray | None = None, fps: float | None = None
) -> Timeline:
    """Return every step of the tracks' recording and any `more` frames, timed by the tracks."""
    recording = tracks.recording
    if recording is None:
        frames = np.ones(1) if more is None or not len(more) else more.astype(float)
        return Timeline(frames / (fps or 1), frames)
    rows, first = np.unique(tracks.frame, return_index=True)
    known, which = np.unique(np.append(rows, recording.frame), return_index=True)
    times = np.append(tracks.time[first], recording.time)[which]
    stride = frame_stride(rows if len(rows) > 2 else known) if len(rows) > 1 else 1
    steps = [every_step(path, ends, stride) for ends in recording.frame]
    frames = np.unique(np.concatenate([known, *steps, *([] if more is None else [more])]))
    return Timeline(extended(frames, known, times, fps or 1), frames.astype(float))


def during(path: Path, tracks: Tracks, frames: slice | None) -> Tracks:
    """Return the part of the tracks, and of their recording, that is within `frames`."""
    if frames is None or frames == slice(None) or tracks.recording is None:
        return tracks
    with file_errors(path, FootfallError):
        timeline = own_timeline(path, tracks).between(frames)
    within = (tracks.frame >= timeline.frame[0]) & (tracks.frame <= timeline.frame[-1])
    return replace(tracks[within], recording=tracks.recording.during(timeline))


def scene_recording(scene: Scene, timeline: Timeline, lost: np.ndarray | None = None) -> Recording:
    """Return the time that a scene's cameras cover in `timeline`, less its `lost` frames."""
    recording = Recording.of(timeline, scene.covered(timeline, lost), scene.start)
    return replace(recording, footage=footage_digest(scene.file), stated_start=scene.file.start)
