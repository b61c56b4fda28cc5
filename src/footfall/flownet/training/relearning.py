"""Checking a model against the teacher on unfamiliar footage, and teaching it more from that."""

import logging
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial.distance import cdist

from footfall.core.config.teacher import RelearningConfig
from footfall.core.progress import Progress
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.detectors import AnyDetector
from footfall.detectors.sampling import Budget, sample_boxes
from footfall.errors import FootfallError
from footfall.flownet.inference.detector import detect
from footfall.flownet.model.file import Model
from footfall.flownet.training.lessons import Lesson
from footfall.flownet.training.pairs import FramePairs
from footfall.flownet.training.pseudo_labels import TEACHING
from footfall.fusion.fuse import fuse
from footfall.metrics.frames import best_matches
from footfall.scene import Scene

logger = logging.getLogger(__name__)
_CONFIG = RelearningConfig()


def teacher_agreement(
    scene: Scene,
    tracks: Tracks,
    steps: Timeline,
    detector: AnyDetector,
    device: str | None,
    progress: Progress,
) -> float:
    """Return the F1 of tracks against the teacher's people, at a few of the `steps`."""
    budget = Budget(np.inf, (_CONFIG.moments,) * 2, 0.0)
    times, views = sample_boxes(
        scene, steps.time, budget, detector=detector, device=device, progress=progress
    )
    found, moments = fuse(scene, views, times), []
    for step, frame in enumerate(steps.frame[np.searchsorted(steps.time, times)]):
        own, sure = found.step == step, found.score > _CONFIG.sure
        # Its faintest boxes count in favour, as poor light makes the teacher doubt too.
        moments.append(
            (tracks.xy[tracks.frame == frame], found.xy[own & sure], found.xy[own & ~sure])
        )
    return _agreement(scene, moments)


def left_out(pairs: FramePairs) -> tuple[FramePairs, FramePairs]:
    """Split pairs into those to teach and those to judge by, which share no frame."""
    length = min(round(TEACHING.clip_seconds / pairs.step_seconds), len(pairs.pairs) // 12) or 1
    judged = np.arange(len(pairs.pairs)) // length % _CONFIG.left_out == _CONFIG.left_out // 2
    taught = ~np.isin(pairs.pairs, pairs.pairs[judged]).any(1)
    return pairs.subset(taught), pairs.subset(judged)


def label_agreement(scene: Scene, model: Model, pairs: FramePairs, device: str | None) -> float:
    """Return the F1 of a model's detections against the labels of some frames."""
    found = detect(scene, model, pairs.times, device)
    people = (found.xy[(found.step == n) & (found.score > 0.5)] for n in range(len(pairs.times)))
    return _agreement(scene, list(zip(people, pairs.people, pairs.ignored, strict=True)))


def teach_more(
    lesson: Lesson, model: Path, output: Path, seed: int, device: str | None, progress: Progress
) -> Model | None:
    """Teach the model in one file more, for the file `output`.

    Return the new one only if it is the better on clips that were left out of its training.
    """
    from footfall.flownet.training.teaching import teach

    if len(lesson.pairs.pairs) < _CONFIG.least_pairs:
        raise FootfallError("there is too little footage to learn from")
    taught, judged = left_out(lesson.pairs)
    lessons = [lesson._replace(pairs=taught)]
    new = teach(model, lessons, output, seed=seed, steps=None, device=device, progress=progress)
    before, after = (
        label_agreement(lesson.scene, own, judged, device) for own in (Model.load(model), new)
    )
    logger.info("On clips left out of training, F1 went from %.2f to %.2f", before, after)
    return new if after >= before + _CONFIG.least_gain else None


def _agreement(scene: Scene, moments: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> float:
    """Each moment has our positions, the true ones, and places where either answer is right."""
    right = wrong = 0
    for ours, true, doubtful in moments:
        rows, columns = best_matches(cdist(ours, true) / _CONFIG.radius)
        extra, missed = np.delete(ours, rows, 0), np.delete(true, columns, 0)
        extra = extra[cdist(extra, doubtful).min(1, initial=np.inf) > _CONFIG.radius]
        errors = np.concatenate([extra, missed])
        right += 2 * len(rows)
        wrong += int(shapely.intersects_xy(scene.area, *errors.T).sum())
    return right / (right + wrong) if wrong else 1.0
