"""From a detector's output to `Detections`."""

import logging
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from footfall.core.body import HEIGHT
from footfall.core.boxes import feet
from footfall.core.detections import Appearance, Detections
from footfall.core.jit import kernel
from footfall.core.timeline import every_step
from footfall.errors import FileError
from footfall.io.detections import DetectorOutput

if TYPE_CHECKING:
    from footfall.geometry.camera import Camera

logger = logging.getLogger(__name__)
_MOST_IN_A_FRAME = 5000
_PERIODS = 1e-4, 10.0
"""Seconds between steps. A time column beyond these is in other units."""
_FARTHEST = 500.0
"""Metres from the camera beyond which feet are as good as on the horizon."""


class Steps(NamedTuple):
    time: np.ndarray
    """Seconds since `start`, so that a late start costs no precision."""
    frame: np.ndarray
    start: float = 0.0


def steps_of(found: DetectorOutput, fps: float | None, stated: float | None) -> Steps:
    """Time the frames by `fps`, else by the time column, else by the sequence's `stated` rate."""
    if not len(found.frame):
        return Steps(np.empty(0), found.frame)
    frames = every_step(found.source, found.frames)
    if fps is None and found.times is not None:
        times = np.interp(frames, found.frames, found.times - found.times[0])
        period = np.median(np.diff(times)) if len(times) > 1 else 1
        if not _PERIODS[0] <= period <= _PERIODS[1]:
            raise FileError(
                found.source,
                f"its time column steps by {period:.3g}; give it in seconds, or give --fps",
            )
        return Steps(times, frames, found.times[0])
    if not (fps := fps or stated):
        raise FileError(
            found.source,
            "has no frame rate; give --fps, a time column or the sequence's seqinfo.ini",
        )
    return Steps((frames - frames[0]) / fps, frames, frames[0] / fps)


def as_detections(found: DetectorOutput, steps: Steps, camera: Camera | None) -> Detections:
    """Sort the rows, so that the order in which they came cannot change the tracks."""
    box, step = found.box, np.searchsorted(steps.frame, found.frame)
    if (most := np.bincount(step).max(initial=0)) > _MOST_IN_A_FRAME:
        raise FileError(
            found.source, f"has {most:,} rows in one frame; the limit is {_MOST_IN_A_FRAME:,}"
        )
    xy = found.xy if box is None else feet(box)
    assert xy is not None
    rows = np.argsort(_order_keys(step, xy, found.score.astype(float)))
    inside = _depth(xy if box is None else box)
    if camera is not None:
        xy = camera.to_floor(xy)
        below = camera.position
        standing = np.hypot(*(xy - (0 if below is None else below[:2])).T) < (
            math.inf if below is None else _FARTHEST
        )
        if not standing.all():
            logger.warning(
                "%s: left out %d boxes above the horizon", found.source, (~standing).sum()
            )
        rows = rows[standing[rows]]
    unknown, looks = np.full((len(rows), 2), np.nan), None
    if found.vectors is not None:
        looks = Appearance(
            found.vectors[rows, None].astype(np.float32), np.ones((len(rows), 1), np.float32)
        )
    return Detections(
        *(
            steps.time,
            step[rows],
            xy.take(rows, 0),
            found.score[rows],
            unknown,
            unknown,
            inside[rows],
        ),
        appearance=looks,
        box=None if box is None else box.take(rows, 0),
        camera=camera,
        kind=_kinds(found.columns, rows),
        columns={name: column[rows] for name, column in found.columns.items()},
    )


@kernel
def _order_keys(step: np.ndarray, xy: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Sorting by one key is several times faster than by four, and it seldom leaves a tie."""
    keys = step.astype(np.float64)
    for weight, values in ((0.4, xy[:, 0].copy()), (1e-4, xy[:, 1].copy()), (1e-6, score)):
        least, most = _span(values, values)
        for i, value in enumerate(values):
            keys[i] += weight * (value - least) / (most - least + 1e-300)
    return keys


def _kinds(columns: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray | None:
    """Number the classes of each layer."""
    kind = None
    for name in sorted(columns.keys() & {"class", "layer"}):
        labels = columns[name][rows]
        _, own = np.unique(
            np.strings.lower(labels.astype(str)) if labels.dtype == object else labels,
            return_inverse=True,
        )
        kind = own if kind is None else np.unique(kind * len(rows) + own, return_inverse=True)[1]
    return kind


@kernel
def _depth(places: np.ndarray) -> np.ndarray:
    """Return the metres by which each point, or box's centre, is inside the extent of them all."""
    depth, boxed = np.full(len(places), np.inf), places.shape[1] == 4
    for axis in range(2):
        low = places[:, axis].copy()
        high = low + places[:, axis + 2] if boxed else low
        least, most = _span(low, high)
        for i in range(len(low)):
            centre, metres = (low[i] + high[i]) / 2, HEIGHT / places[i, 3] if boxed else 1
            depth[i] = min(depth[i], (centre - least) * metres, (most - centre) * metres)
    return depth


@kernel
def _span(low: np.ndarray, high: np.ndarray) -> tuple[float, float]:
    least, most = np.inf, -np.inf
    for i in range(len(low)):
        least, most = min(least, low[i]), max(most, high[i])
    return least, most
