"""What the commands that take a tracks file share: reading it, and finding its times."""

import math
from glob import glob
from pathlib import Path

import numpy as np
import shapely

from footfall.analysis.trajectories import ROUNDING
from footfall.core.timeline import Timeline, every_step
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError, file_errors
from footfall.io.results import Results, read_results
from footfall.io.scene_file import SceneFile, read_scene_file
from footfall.io.sequence import read_sequence_info
from footfall.scene import Scene, load_area, load_scene

Location = Path | str


def tracks_file(tracks: Location | Tracks) -> Path:
    """Return the file of tracks, for which track's folder stands; or a name for those in memory."""
    if isinstance(tracks, Tracks):
        return Path("the tracks")
    return Path(tracks) / "tracks.csv" if Path(tracks).is_dir() else Path(tracks)


def scene_file(scene: Location | Scene) -> tuple[Path, SceneFile]:
    """Return a scene's path and what its file says, without opening its footage."""
    if isinstance(scene, Scene):
        return scene.path, scene.file
    return Path(scene), read_scene_file(Path(scene))


def scene_area(scene: Location | Scene) -> shapely.Geometry:
    """Return a scene's area, opening its footage only if its file states none."""
    return scene.area if isinstance(scene, Scene) else load_area(scene)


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
    tracks: Location | Tracks, scene: Location | Scene | None, fps: float | None
) -> Results:
    """Read tracks. If they have no times, those come from `fps`, the scene or a seqinfo.ini."""
    if fps is not None and not 0 < fps < math.inf:
        raise FootfallError(f"the frame rate must be above 0, not {fps:g}")
    if isinstance(tracks, Tracks):
        return Results(tracks, np.unique(tracks.frame), None)
    path = tracks_file(tracks)

    def clock(frames: np.ndarray) -> np.ndarray:
        if scene is not None:
            return _scene_times(scene, frames, path)
        if (rate := fps or read_sequence_info(path).fps) is None:
            raise FileError(path, "has no time column; give its --fps, or its --scene")
        return frames / rate

    results = read_results(path, clock)
    if scene is not None and len(results.tracks) and results.tracks.box is not None:
        raise FileError(path, "holds boxes in pixels, and a scene goes with tracks on the floor")
    return results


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


def own_timeline(path: Path, tracks: Tracks, frames: np.ndarray, fps: float | None) -> Timeline:
    """Return every step across `frames`, at the times that the tracks imply, or else `fps`."""
    steps = every_step(path, frames).astype(float) if len(frames) else np.ones(1)
    known, first = np.unique(tracks.frame, return_index=True)
    times = tracks.time[first]
    period = np.ptp(times) / np.ptp(known) if len(known) > 1 else 1 / (fps or 1)
    if not len(known):
        return Timeline(steps * period, steps)
    beyond = steps - steps.clip(known[0], known[-1])
    return Timeline(np.interp(steps, known, times) + beyond * period, steps)


def during(
    path: Path, timeline: Timeline, tracks: Tracks, frames: slice | None
) -> tuple[Timeline, Tracks]:
    """Return the part of the timeline and of the tracks that is within `frames`."""
    if frames is None or frames == slice(None):
        return timeline, tracks
    with file_errors(path, FootfallError):
        timeline = timeline.between(frames)
    within = (tracks.frame >= timeline.frame[0]) & (tracks.frame <= timeline.frame[-1])
    return timeline, tracks[within]
