"""Preprocessing: from a detector's output to `Detections`."""

import logging
import math
from typing import TYPE_CHECKING

import numpy as np

from footfall.core.body import HEIGHT, WIDTH
from footfall.core.boxes import feet
from footfall.core.config.linking import PreprocessConfig
from footfall.core.detections import Appearance, Detections
from footfall.core.overlaps import suppressed
from footfall.core.timeline import Timeline, every_step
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


def steps_of(
    found: DetectorOutput, fps: float | None, stated: float | None
) -> tuple[Timeline, float]:
    """Time the frames by `fps`, else by the time column, else by the sequence's `stated` rate.

    Times count from the first step, so that a late start costs no precision. Its own follows.
    """
    if not len(found.frame):
        return Timeline(np.empty(0), found.frame), 0.0
    frames = every_step(found.source, found.frames)
    if fps is None and found.times is not None:
        times = np.interp(frames, found.frames, found.times - found.times[0])
        period = np.median(np.diff(times)) if len(times) > 1 else 1
        if not _PERIODS[0] <= period <= _PERIODS[1]:
            raise FileError(
                found.source,
                f"its time column steps by {period:.3g}; give it in seconds, or give --fps",
            )
        return Timeline(times, frames), found.times[0]
    if not (fps := fps or stated):
        raise FileError(
            found.source,
            "has no frame rate; give --fps, a time column or the sequence's seqinfo.ini",
        )
    return Timeline((frames - frames[0]) / fps, frames), frames[0] / fps


def as_detections(found: DetectorOutput, steps: Timeline, camera: Camera | None) -> Detections:
    """Sort the rows, so that the order in which they came cannot change the tracks."""
    box, step = found.box, np.searchsorted(steps.frame, found.frame)
    if (most := np.bincount(step).max(initial=0)) > _MOST_IN_A_FRAME:
        raise FileError(
            found.source, f"has {most:,} rows in one frame; the limit is {_MOST_IN_A_FRAME:,}"
        )
    xy = found.xy if box is None else feet(box)
    assert xy is not None
    rows = np.argsort(_order_keys(step, xy, found.score))
    inside = _depth(xy, box)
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
    appearance = None
    if found.vectors is not None:
        appearance = Appearance(found.vectors[rows, None], np.ones((len(rows), 1)))
    return Detections.at(
        *(steps.time, step[rows], xy.take(rows, 0), found.score[rows]),
        inside=inside[rows],
        appearance=appearance,
        box=None if box is None else box.take(rows, 0),
        camera=camera,
        raw=True,
        kind=_kinds(found.columns, rows),
        columns={name: column[rows] for name, column in found.columns.items()},
    )


def without_copies(detections: Detections, config: PreprocessConfig) -> Detections:
    """Apply NMS to raw output that has had none, or whose rows are repeated."""
    box, count = detections.box, len(detections)
    if box is None:
        box = np.column_stack([detections.xy, np.full((count, 2), WIDTH / 2)])
    kind = np.zeros(count, np.int64) if detections.kind is None else detections.kind
    copy = suppressed(detections.step, box, detections.score, kind, config.nms_iou)
    if np.count_nonzero(copy) <= config.nms_share * count:
        return detections
    logger.info("Left out %d of %d detections, which repeat better ones", copy.sum(), count)
    return detections[~copy]


def _order_keys(step: np.ndarray, xy: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Sorting by one key is several times faster than by four, and it seldom leaves a tie."""
    values = np.array([xy[:, 0], xy[:, 1], score])
    values -= values.min(1, initial=np.inf, keepdims=True)
    return step + (0.4, 1e-4, 1e-6) / (values.max(1, initial=0) + 1e-300) @ values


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


def _depth(xy: np.ndarray, box: np.ndarray | None) -> np.ndarray:
    """Return the metres by which each point, or box's centre, is inside the extent of them all."""
    low, size = (xy.T.copy(), 0) if box is None else np.split(box.T.copy(), 2)
    least, most = low.min(1, initial=np.inf), (low + size).max(1, initial=-np.inf)
    centre = low + size / 2
    depth = np.minimum(centre - least[:, None], most[:, None] - centre).min(0)
    return depth if box is None else depth * HEIGHT / box[:, 3]
