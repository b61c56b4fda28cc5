"""Preprocessing: from a detector's output to `Detections`."""

import logging
import math
from typing import TYPE_CHECKING

import numpy as np

from footfall.core.body import HEIGHT, WIDTH
from footfall.core.boxes import feet
from footfall.core.cadence import covered_rows, examined_frames
from footfall.core.config.linking import PreprocessConfig
from footfall.core.detections import Appearance, Detections
from footfall.core.overlaps import suppressed
from footfall.core.recording import Recording
from footfall.core.timeline import Timeline, wall_clock
from footfall.errors import FileError
from footfall.io.detections import DetectorOutput
from footfall.io.frame_times import check_period

if TYPE_CHECKING:
    from footfall.geometry.camera import Camera

logger = logging.getLogger(__name__)
_MOST_IN_A_FRAME, _SAMPLED_ROWS = 5000, 8000
_FEW_ROWS = 10
_LONGEST_STEP = 2.0
"""Seconds in which people move too far to be told apart by where they were."""
_FARTHEST = 500.0
"""Metres from the camera beyond which feet are as good as on the horizon."""


def steps_of(
    found: DetectorOutput, fps: float | None, stated: float | None
) -> tuple[Timeline, Recording | None]:
    """Time the examined frames by `fps`, else the time column, else the file's or `stated` rate.

    The steps' times count from the first, so that a late start costs no precision. The
    recording's are the table's own.
    """
    rate = fps or (None if found.times is not None else found.fps or stated)
    if not len(found.frames) or (found.times is None and not rate):
        if not len(found.frame):
            return Timeline(np.empty(0), found.frame), None
        advice = "give --fps, a time column or the sequence's seqinfo.ini"
        raise FileError(found.source, f"has no frame rate; {advice}")
    frames, start = examined_frames(found.source, found.frames, found.frame), found.start
    if rate:
        listed, times = found.frames / rate, (frames - frames[0]) / rate
        if start and found.times is not None:
            start = wall_clock(start, found.times[0] - listed[0])
    else:
        assert found.times is not None
        listed, times = found.times, np.interp(frames, found.frames, found.times - found.times[0])
        check_period(found.source, times)
    ends = covered_rows(found.frames, listed, found.frame, found.numbered)
    return Timeline(times, frames), Recording(found.frames[ends], listed[ends], start)


def explain_no_tracks(found: DetectorOutput, steps: Timeline) -> None:
    """Say why detections gave no track, and refuse them if the fault is in their times."""
    count, listed = len(found.frame), np.unique(found.frame)
    if not count:
        return
    gave = f"its {count:,} detections gave no track"
    seconds = np.diff(np.interp(listed, steps.frame, steps.time))
    if len(listed) >= _FEW_ROWS and (gap := np.median(seconds)) > _LONGEST_STEP:
        cause = f"their frames are {gap:.3g} s apart, which is too long to follow anyone"
        raise FileError(found.source, f"{gave}: {cause}; is the frame rate right?")
    if count >= _FEW_ROWS and not found.numbered and len(listed) > 0.9 * count:
        cause = "each has a time of its own, so it is not known which were seen together"
        raise FileError(found.source, f"{gave}: {cause}; add a column frame")
    if len(listed) < _FEW_ROWS:
        cause = f"they are in only {len(listed)} frames"
    else:
        cause = "none goes on from frame to frame as a person would; check the units and --fps"
    logger.warning("%s: %s: %s. A --bias above 0 keeps more", found.source, gave, cause)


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
    columns = detections.step, box, detections.score, kind
    # A sample of the steps is enough to tell.
    sample = np.flatnonzero(detections.step % (2 * (count // _SAMPLED_ROWS) + 1) == 0)
    step, some, score, own = (column.take(sample, 0) for column in columns)
    if suppressed(step, some, score, own, config.nms_iou).sum() <= config.nms_share * len(step):
        return detections
    copy = suppressed(*columns, config.nms_iou)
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
