"""Tracks to and from the types of other libraries, each imported only when it is asked for."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from footfall.analysis.results import check_fit, find_results
from footfall.analysis.trajectories import Trajectories, changes, runs
from footfall.core.boxes import feet
from footfall.core.recording import ROUNDING
from footfall.core.timeline import MOST_STEPS
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.headings import BOX_FORMS
from footfall.io.tracks import own_columns, with_carried
from footfall.scene import load_scene
from footfall.scene.source import CameraSource
from footfall.viz.person_boxes import person_boxes

if TYPE_CHECKING:
    import pandas as pd  # type: ignore[import-untyped]
    import pedpy  # type: ignore[import-untyped]
    import supervision as sv

_MOST_FPS = 1000


def read_tracks(
    path: Path | str, *, scene: Path | str | None = None, fps: float | None = None
) -> Tracks:
    """Read a tracks file. One with no times needs its `scene` or its `fps`."""
    return find_results(path, scene, fps)


def to_polars(tracks: Tracks, *, start: datetime | None = None) -> pl.DataFrame:
    """Return the columns of tracks.csv, then any box and carried columns.

    Given the wall-clock time at time 0, a `clock` column follows, in UTC if `start` has a zone.
    """
    box = {} if tracks.box is None else dict(zip(BOX_FORMS[0], tracks.box.T, strict=True))
    table = with_carried(own_columns(tracks) | box, tracks.columns)
    if start is None:
        return table
    elapsed = (pl.col("time") * 1000).round().cast(pl.Int64) * timedelta(milliseconds=1)
    return table.with_columns(clock=elapsed + (start.astimezone(UTC) if start.tzinfo else start))


def to_pandas(tracks: Tracks) -> pd.DataFrame:
    """Return the columns of `to_polars`."""
    return _as_pandas(to_polars(tracks))


def _as_pandas(table: pl.DataFrame) -> pd.DataFrame:
    """Go through NumPy, as polars' own conversion needs pyarrow."""
    import pandas as pd

    arrays = {column.name: column.to_numpy() for column in table}
    return pd.DataFrame({name: v if v.ndim == 1 else list(v) for name, v in arrays.items()})


def to_pedpy(tracks: Tracks, *, fps: float | None = None) -> pedpy.TrajectoryData:
    """Resample to `fps`, by default the tracks' own mean rate. Frame n is at n / fps seconds."""
    import pedpy

    table, fps = evenly_spaced(tracks, fps)
    return pedpy.TrajectoryData(_as_pandas(table), fps)


def evenly_spaced(tracks: Tracks, fps: float | None) -> tuple[pl.DataFrame, float]:
    """Return id, frame, x and y at an even rate, and that rate. Nobody is placed in a gap."""
    if len(tracks) and tracks.box is not None and np.allclose(tracks.xy, feet(tracks.box)):
        raise FootfallError("PedPy takes positions on the floor, and these tracks are in pixels")
    trajectories = Trajectories.of(tracks)
    fps = _plain_rate(trajectories) if fps is None else float(fps)
    if not 0 < fps <= _MOST_FPS:
        raise FootfallError(f"the rate must be above 0 and at most {_MOST_FPS}, not {fps:g}")
    first, last = (tracks.time.min(), tracks.time.max()) if len(tracks) else (0, 0)
    if (last - first) * fps > MOST_STEPS:
        raise FootfallError(f"{last - first:.0f} s at {fps:g} fps is over {MOST_STEPS:,} frames")
    frames = np.arange(math.floor(first * fps), math.ceil(last * fps) + 1)
    samples = trajectories.at(frames / fps)
    x, y = samples.of(trajectories.rows.xy).T
    who, frame = trajectories.rows.id[samples.row], frames[samples.moment]
    return pl.DataFrame({"id": who, "frame": frame, "x": x, "y": y}), fps


def _plain_rate(trajectories: Trajectories) -> float:
    """Return the mean rate in as few digits as rounded times allow: 7, and not 7.001."""
    rate, seconds = 1 / trajectories.step, (~trajectories.breaks).sum() * trajectories.step
    tolerance = rate * ROUNDING * trajectories.breaks.sum() / max(seconds, 1)
    roundings = [float(f"{rate:.{digits}g}") for digits in range(1, 5)]
    return next((plain for plain in roundings if abs(plain - rate) <= tolerance), roundings[-1])


def project_tracks(source: CameraSource, trajectories: Trajectories) -> Tracks:
    """Return the tracks at each of a camera's pictures, with boxes in them.

    Pictures count from 1. A camera with no footage keeps the frames of its `boxes`.
    """
    samples = trajectories.at(source.times)
    xy = samples.of(trajectories.rows.xy)
    # In pieces that fit the processor's cache, which is twice as fast.
    box = np.vstack([_boxes(source, part) for part in np.array_split(xy, len(xy) // 16384 + 1)])
    rows, time = trajectories.rows[samples.row], source.times[samples.moment]
    frame = samples.moment + 1 if source.footage else source.numbers[samples.moment]
    boxed = Tracks(frame, rows.id, xy, time, rows.velocity, rows.score, rows.observed, box=box)
    kept = np.flatnonzero((box[:, 2] >= 1) & (box[:, 3] >= 1))
    return boxed[kept[np.argsort(frame[kept], kind="stable")]]


def _boxes(source: CameraSource, floor: np.ndarray) -> np.ndarray:
    """Return boxes cut to the picture, and empty for people who are not in it."""
    in_view, box = source.sees(floor), np.zeros((len(floor), 4))
    edges = (person_boxes(source.camera, floor[in_view])[:, 2:] + 0.5).clip(
        0, source.camera.size * 2
    )
    box[in_view] = np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]])
    return box


def to_supervision(
    tracks: Tracks, *, scene: Path | str | None = None, camera: str | None = None
) -> dict[int, sv.Detections]:
    """Return each frame's `Detections`, which are empty for a frame with nobody.

    Tracks on the floor need a `scene` and the name of a `camera`, whose pictures count from 1.
    """
    import supervision as sv

    if scene is not None:
        loaded = load_scene(scene)
        check_fit(tracks, loaded)
        sources = {source.name: source for source in loaded.sources}
        if camera not in sources:
            raise FileError(loaded.path, f"has no camera {camera!r}; it has {', '.join(sources)}")
        tracks = project_tracks(sources[camera], Trajectories.of(tracks))
    if tracks.box is None:
        raise FootfallError("these tracks have no boxes; give the scene and a camera's name")
    xyxy = np.cumsum(tracks.box.reshape(-1, 2, 2), 1).reshape(-1, 4)
    data = {"xy": tracks.xy, "observed": tracks.observed} | tracks.columns
    classes = data.pop("class", np.zeros(len(tracks), int))
    if classes.dtype.kind not in "iu":
        data["class_name"], classes = classes, np.unique(classes, return_inverse=True)[1]

    def detections(rows: slice) -> sv.Detections:
        return sv.Detections(
            xyxy[rows],
            confidence=tracks.score[rows],
            class_id=classes[rows],
            tracker_id=tracks.id[rows],
            data={name: column[rows] for name, column in data.items()},
        )

    frames = {
        int(tracks.frame[first]): detections(slice(first, last + 1))
        for first, last in zip(*runs(changes(tracks.frame)), strict=True)
    }
    return defaultdict(lambda: detections(slice(0)), frames)


def from_supervision(
    frames: Iterable[sv.Detections] | Mapping[int, sv.Detections],
) -> dict[str, Any]:
    """Return columns for `footfall.link`. Frames count from 1, unless a mapping numbers them."""
    import supervision as sv

    numbered = dict(frames) if isinstance(frames, Mapping) else dict(enumerate(frames, 1))
    if not all(isinstance(found, sv.Detections) for found in numbered.values()):
        raise FootfallError("from_supervision takes a supervision.Detections for each frame")
    # Masks are left behind, as merging them would hold every frame's in memory at once.
    parts = [
        sv.Detections(found.xyxy, None, found.confidence, found.class_id, data=found.data)
        for found in numbered.values()
    ]
    merged = sv.Detections.merge(parts)
    columns = {"frame": np.repeat(np.array(list(numbered), int), list(map(len, parts)))}
    columns |= dict(zip(("left", "top", "right", "bottom"), merged.xyxy.T, strict=True))
    optional = {"score": merged.confidence, "class": merged.class_id, **merged.data}
    return {name: values for name, values in optional.items() if values is not None} | columns
