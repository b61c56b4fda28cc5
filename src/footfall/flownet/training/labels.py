"""A scene's training pairs: from its own labels, or from pseudo-labels."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from footfall.core.progress import Progress
from footfall.core.timeline import Timeline
from footfall.detectors import AnyDetector
from footfall.errors import FileError, FootfallError, file_errors
from footfall.flownet.training.pairs import FramePairs, choose_pairs
from footfall.io.labels import read_labels
from footfall.scene import Scene

logger = logging.getLogger(__name__)


def labelled_pairs(scene: Scene, path: Path, timeline: Timeline, rate: float) -> FramePairs:
    """Pair the frames that the file `path` labels, 1 / `rate` seconds apart."""
    labels, following = read_labels(path), timeline.following(rate)
    with file_errors(path, FootfallError):
        pairs = choose_pairs(timeline, following, labels)
    if lacking := np.setdiff1d(list(labels), scene.timeline.frame).tolist():
        cause = "labelled frames that the footage lacks are not used"
        logger.warning("%s: %s: %d, from frame %d", path, cause, len(lacking), lacking[0])
    people = np.concatenate(pairs.people)
    if not (shapely.intersects_xy(scene.area, *people.T) & scene.sees(people)).any():
        raise FileError(path, "puts nobody where the cameras see the area; is it in metres?")
    return pairs


def self_taught_pairs(
    scene: Scene,
    span: Timeline,
    rate: float,
    detector: AnyDetector,
    device: str | None,
    progress: Progress,
    effort: float = 1.0,
) -> FramePairs:
    """Fuse and link the boxes of some clips, the scene's own or `detector`'s, as pseudo-labels.

    `effort` scales how many pixels the detector is shown.
    """
    from footfall.calibration.diagnosis import require_sound
    from footfall.detectors.filtering import without_still_figures
    from footfall.detectors.sampling import box_steps, sample_boxes
    from footfall.flownet.training.pseudo_labels import TEACHING, pseudo_labels
    from footfall.fusion.fuse import fuse

    times = box_steps(scene, span, rate)
    budget = replace(TEACHING, pixels=effort * TEACHING.pixels)
    times, views = sample_boxes(
        scene, times, budget, detector=detector, device=device, progress=progress
    )
    views = without_still_figures(scene, views)
    require_sound(scene, views)
    detections = fuse(scene, views, times, progress=progress)
    with file_errors(scene.path, FootfallError):
        return pseudo_labels(detections)
