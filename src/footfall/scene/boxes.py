"""A camera's file of boxes, tied to its frames."""

import logging
from pathlib import Path

import numpy as np

from footfall.core.cadence import covered_rows, examined_frames
from footfall.core.timeline import frame_stride, within_stretches
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError
from footfall.geometry.camera import Size
from footfall.io.boxes import in_fractions
from footfall.io.detections import DetectorOutput
from footfall.video.footage import Footage

logger = logging.getLogger(__name__)


def frames_of_boxes(path: Path, boxes: DetectorOutput, alike: list[DetectorOutput]) -> np.ndarray:
    """Return the frame numbers of a camera with no footage, among those `alike` in their rate."""
    # A camera that saw few people has too few gaps to show the step by itself.
    all_listed = [theirs.frames for theirs in alike]
    listed = boxes.frames if len(boxes.frames) else np.append(np.concatenate(all_listed), 0)[:1]
    return examined_frames(path, listed, boxes.frame, frame_stride(*all_listed))


def on_the_clock(
    path: Path,
    boxes: DetectorOutput,
    numbers: np.ndarray,
    times: np.ndarray,
    footage: Footage | None,
    size: Size | None,
) -> ViewBoxes:
    """Give boxes their frames' times, and scale them from pictures of `size` to the footage.

    Fractions of the picture become pixels, if the footage or `size` says how many it has.
    """
    first = 1 if footage and boxes.counts_pictures else None
    # Frames within a gap show that the detector counted the pictures that it was shown.
    if footage and first is None and (footage.rate or footage.starts):
        counted = boxes.frames.max(initial=0) <= len(numbers)
        first = 0 if counted and not np.isin(boxes.frames, numbers).all() else None

    def find(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if first is not None:
            return frames - first, (frames >= first) & (frames < len(numbers) + first)
        return np.searchsorted(numbers, frames), np.isin(frames, numbers)

    (position, known), (listed, there) = find(boxes.frame), find(boxes.frames)
    if not known.all():
        lacking = np.unique(boxes.frame[~known])
        cause = f"has frames that the footage lacks: {len(lacking)}, from frame {lacking[0]}"
        if not known.any():
            raise FileError(path, cause)
        logger.warning("%s: %s; they are not used", path, cause)
    shown = footage.size if footage else size
    given = (1, 1) if in_fractions(boxes.box) else size
    edges = np.cumsum(boxes.places.reshape(-1, 2, 2), 1).reshape(-1, 4)
    edges *= np.tile(np.divide(shown, given), 2) if shown and given else 1.0
    # Sorted in full, so that the order of the rows cannot change the result.
    order = np.lexsort((*edges.T, -boxes.score, position))
    order = order[known[order]]
    # A detector may have run on every n-th picture, or on a part of the footage.
    listed, position = listed[there], position[order]
    frames = np.arange(len(numbers))
    if footage or not len(order):
        frames = examined_frames(path, listed, position)
    if len(listed):  # It may also have been down for a while.
        up = listed[covered_rows(listed, times[listed], position)]
        frames = frames[within_stretches(frames, up)]
    index = np.searchsorted(frames, position)
    vectors = None if boxes.vectors is None else boxes.vectors[order].astype(np.float32)
    return ViewBoxes(times[frames], index, edges[order], boxes.score[order], vectors)
