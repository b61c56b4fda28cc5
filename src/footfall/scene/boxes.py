"""A camera's file of boxes, tied to its frames."""

import logging
from pathlib import Path

import numpy as np

from footfall.core.timeline import every_step, frame_stride
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError
from footfall.geometry.camera import Size
from footfall.io.view_boxes import BoxFile
from footfall.video.footage import Footage

logger = logging.getLogger(__name__)


def frames_of_boxes(path: Path, boxes: BoxFile, alike: list[BoxFile]) -> np.ndarray:
    """Return the frame numbers of a camera with no footage, among those `alike` in their rate."""
    # A camera that saw few people has too few gaps to show the step by itself.
    all_listed = [theirs.listed for theirs in alike]
    listed = boxes.listed if len(boxes.listed) else np.append(np.concatenate(all_listed), 0)[:1]
    return every_step(path, listed, frame_stride(*all_listed))


def on_the_clock(
    path: Path,
    boxes: BoxFile,
    numbers: np.ndarray,
    times: np.ndarray,
    footage: Footage | None,
    size: Size | None,
) -> ViewBoxes:
    """Give boxes their frames' times, and scale them from pictures of `size` to the footage."""
    first = 1 if footage and boxes.counts_pictures else None
    # Frames within a gap show that the detector counted the pictures that it was shown.
    if footage and first is None and (footage.rate or footage.starts):
        counted = boxes.listed.max(initial=0) <= len(numbers)
        first = 0 if counted and not np.isin(boxes.listed, numbers).all() else None

    def find(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if first is not None:
            return frames - first, (frames >= first) & (frames < len(numbers) + first)
        return np.searchsorted(numbers, frames), np.isin(frames, numbers)

    (position, known), (listed, there) = find(boxes.frame), find(boxes.listed)
    if not known.all():
        lacking = np.unique(boxes.frame[~known])
        cause = f"has frames that the footage lacks: {len(lacking)}, from frame {lacking[0]}"
        if not known.any():
            raise FileError(path, cause)
        logger.warning("%s: %s; they are not used", path, cause)
    edges = boxes.edges * (np.tile(np.divide(footage.size, size), 2) if footage and size else 1.0)
    # Sorted in full, so that the order of the rows cannot change the result.
    order = np.lexsort((*edges.T, -boxes.score, position))
    order = order[known[order]]
    # A detector may have run on every n-th picture, or on a part of the footage.
    frames = np.arange(len(numbers))
    if footage or not len(order):
        frames = every_step(path, listed[there])
    index = np.searchsorted(frames, position[order])
    return ViewBoxes(times[frames], index, edges[order], boxes.score[order])
