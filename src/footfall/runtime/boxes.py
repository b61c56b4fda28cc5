"""A run on boxes: the scene's own, or a detector's at every step."""

from collections import deque
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from itertools import batched, islice

import numpy as np

from footfall.calibration.diagnosis import require_sound
from footfall.core.config.fusion import FusionConfig
from footfall.core.detections import Detections
from footfall.core.progress import Progress
from footfall.core.timeline import Timeline
from footfall.detectors import AnyDetector
from footfall.detectors.filtering import without_still_figures
from footfall.detectors.sampling import EVERY_STEP, box_steps, sample_boxes
from footfall.fusion.fuse import fuse
from footfall.health.boxes import absences, retimed, without_freezes
from footfall.health.corrections import Corrections, corrected_scene
from footfall.health.edges import picture_size
from footfall.health.monitor import evidence_for
from footfall.health.verdict import Evidence
from footfall.health.watch import Watch
from footfall.runtime.review import BLOCK, Review
from footfall.scene import Scene


def fuse_boxes(
    scene: Scene,
    timeline: Timeline,
    rate: float,
    config: FusionConfig,
    detector: AnyDetector,
    device: str | None,
    progress: Progress,
) -> tuple[Detections, Evidence]:
    """Find the people on the floor from sound cameras, and say what was wrong with the others."""
    times = box_steps(scene, timeline, rate)
    watch, filmed = Watch(scene, {}), [s.name for s in scene.sources if s.boxes is None]
    evidence = watch_pictures(watch, times, progress) if filmed else evidence_for(watch)
    evidence.sitting = 1  # Of a detector's still figures, the lifeless ones are dropped below.
    if filmed:
        evidence.faults = [fault for fault in evidence.faults if fault.camera in filmed]
        evidence.looks.forget(np.inf)  # With no detections yet, everyone was missed.
        scene = corrected_scene(scene, evidence.corrections)
    times, views = sample_boxes(
        scene, times, EVERY_STEP, detector=detector, device=device, progress=progress, config=config
    )
    views, frozen = without_freezes(scene, views)
    views = without_still_figures(scene, views)
    views, late, evidence.reasons = retimed(scene, views, require_sound(scene, views))
    absent = [f for s in scene.sources if s.name not in filmed for f in absences(s, times)]
    evidence.faults += absent + frozen + late
    found = fuse(scene, views, times, config, progress)
    blind = np.ones(len(times), bool)
    for source in scene.sources:
        away = np.zeros(len(times), bool)
        for fault in evidence.faults:
            if fault.camera == source.name and fault.left_out:
                away[slice(*times.searchsorted((fault.start, fault.end)))] = True
        blind &= away
    return replace(found, blind=blind), evidence


def watch_pictures(watch: Watch, times: np.ndarray, progress: Progress) -> Evidence:
    """Find the faults in the footage, and nobody. It is quick beside any detector."""
    review = Review(watch, times)
    deque(review.checked(partial(_readings, watch, times, progress)), 0)
    return review.evidence


def _readings(
    watch: Watch, times: np.ndarray, progress: Progress, corrections: Corrections, first: int
) -> Generator[Detections]:
    sources, gauges = watch.gauged(times, corrections)
    readers = [source.read(times[first:], picture_size(source.camera.size)) for source in sources]
    steps = zip(*readers, strict=True)
    for block in batched(times[first:], BLOCK, strict=False):
        deque(islice(steps, len(block)), 0)
        nobody = Detections.at(np.array(block), np.empty(0, int), np.empty((0, 2)), np.empty(0))
        progress("Checking cameras", first := first + len(block), len(times))
        yield replace(nobody, readings=gauges.readings(nobody))
