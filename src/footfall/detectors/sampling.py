"""Boxes for a sample of a scene: its own where it has them, and else a detector's."""

from dataclasses import dataclass

import numpy as np

from footfall.core.body import HEIGHT
from footfall.core.progress import Progress
from footfall.core.timeline import Timeline, nearest, pictures_at
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.clips import choose_clips
from footfall.detectors.filtering import filter_boxes
from footfall.geometry.camera import Size
from footfall.scene import Scene
from footfall.scene.coverage import points_within
from footfall.scene.source import CameraSource

_PERSON_PIXELS = 90.0
_PICTURE_PIXELS = (576 * 432, 1280 * 720)


@dataclass(frozen=True)
class Budget:
    """How much footage a sample may hold."""

    pixels: float
    """What the detector is shown in all, which is what decides its time."""
    steps: tuple[int, int]
    """The fewest and the most."""
    clip_seconds: float


def box_steps(scene: Scene, timeline: Timeline, rate: float) -> np.ndarray:
    """Return the times to work at, which are those of the boxes if they skip pictures."""
    usable = np.ones(len(timeline), bool)
    for source in reversed(scene.sources):  # The first camera has the last word.
        if source.boxes is not None and len(times := source.boxes.times):
            between = (timeline.time > times[0]) & (timeline.time < times[-1])
            usable[between | (pictures_at(times, timeline.time) >= 0)] = False
            usable[nearest(timeline.time, times)] = True
    return timeline[usable].thinned(rate).time


def sample_boxes(
    scene: Scene,
    times: np.ndarray,
    budget: Budget,
    *,
    detector: str,
    device: str | None,
    progress: Progress,
) -> tuple[np.ndarray, list[ViewBoxes]]:
    """Return the times of the sample, and each camera's filtered boxes."""
    wanting = [(s, _detector_size(scene, s)) for s in scene.sources if s.boxes is None]
    pixels = sum(width * height for _, (width, height) in wanting)
    steps = int(np.clip(budget.pixels / max(pixels, 1), *budget.steps))
    times = choose_clips(scene, times, steps=steps, seconds=budget.clip_seconds, progress=progress)
    detected = []
    if wanting:
        from footfall.compute.device import choose_device
        from footfall.detectors.transformer import Detector, detect_boxes

        detected = detect_boxes(Detector(detector, choose_device(device)), wanting, times, progress)
    return times, [
        filter_boxes(source, detected.pop(0) if source.boxes is None else source.boxes)
        for source in scene.sources
    ]


def _detector_size(scene: Scene, source: CameraSource) -> Size:
    """Scale the picture until its people are large enough, within what detectors learnt on."""
    floor = points_within(scene.area)
    people = source.camera.resolution(floor[source.sees(floor)])[0] * HEIGHT
    scale = _PERSON_PIXELS / np.median(people) if len(people) else 0
    limits = np.sqrt(np.divide(_PICTURE_PIXELS, np.prod(source.camera.size)))
    width, height = np.ceil(np.multiply(source.camera.size, np.clip(scale, *limits)) / 16) * 16
    return int(width), int(height)
