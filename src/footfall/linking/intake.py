"""From a detector's output to `Detections`."""

import logging
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from footfall.boxes import feet
from footfall.detections import Appearance, Detections
from footfall.errors import FileError
from footfall.formats.detections import DetectorOutput
from footfall.formats.sequence import every_step
from footfall.linking.survey import PERSON_HEIGHT

if TYPE_CHECKING:
    from footfall.scene.camera import Camera

logger = logging.getLogger(__name__)
_MOST_IN_A_FRAME = 5000
_FARTHEST = 500.0
"""Metres from the camera beyond which feet are as good as on the horizon."""


class Steps(NamedTuple):
    time: np.ndarray
    frame: np.ndarray


def steps_of(found: DetectorOutput, fps: float | None, stated: float | None) -> Steps:
    """Time the frames by `fps`, else by the time column, else by the sequence's `stated` rate."""
    if not len(found.frame):
        return Steps(np.empty(0), found.frame)
    frames = every_step(found.source, found.frames)
    if fps is None and found.times is not None:
        return Steps(np.interp(frames, found.frames, found.times), frames)
    if not (fps := fps or stated):
        raise FileError(
            found.source,
            "has no frame rate; give --fps, a time column or the sequence's seqinfo.ini",
        )
    return Steps(frames / fps, frames)


def as_detections(found: DetectorOutput, steps: Steps, camera: "Camera | None") -> Detections:
    """Sort the rows, so that their order cannot change the tracks, and drop exact repeats."""
    box, step = found.box, np.searchsorted(steps.frame, found.frame)
    if (most := np.bincount(step).max(initial=0)) > _MOST_IN_A_FRAME:
        raise FileError(
            found.source, f"has {most:,} rows in one frame; the limit is {_MOST_IN_A_FRAME:,}"
        )
    xy = found.xy if box is None else feet(box)
    assert xy is not None
    kind = None
    if "class" in found.columns:
        classes = found.columns["class"]
        kind = np.unique(
            classes.astype(str) if classes.dtype == object else classes, return_inverse=True
        )[1]
    low, across = xy[:, 0].min(initial=0), np.ptp(xy[:, 0]) + 1 if len(xy) else 1
    # One key sorts much faster than three, and these weights seldom leave a tie.
    mixed = xy[:, 0] - low + 1e-3 * (np.sin(xy[:, 1]) + np.sin(found.score) / 3 + 2)
    rows = np.argsort(
        step + mixed / (4 * across + np.abs(low) + xy[:, 0].max(initial=0)), kind="stable"
    )
    if box is None:
        inside = _depth(xy, 1.0, xy)
    else:
        corners = np.concatenate([box[:, :2], box[:, :2] + box[:, 2:]])
        inside = _depth(box[:, :2] + box[:, 2:] / 2, box[:, 3] / PERSON_HEIGHT, corners)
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
        *(steps.time, step[rows], xy[rows], found.score[rows], unknown, unknown, inside[rows]),
        appearance=looks,
        box=None if box is None else box[rows],
        camera=camera,
        kind=None if kind is None else kind[rows],
        columns={name: column[rows] for name, column in found.columns.items()},
    )


def _depth(xy: np.ndarray, metre: np.ndarray | float, extent: np.ndarray) -> np.ndarray:
    """Return the metres to the nearest side of the rectangle that holds `extent`."""
    depth = np.full(len(xy), np.inf)
    for own, all_ in zip(xy.T, extent.T, strict=True):
        depth = np.minimum(
            depth, np.minimum(own - all_.min(initial=np.inf), all_.max(initial=-np.inf) - own)
        )
    return depth / metre
