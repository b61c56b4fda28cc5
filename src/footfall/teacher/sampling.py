"""Boxes for a sample of a scene: its own where it has them, and else a detector's."""

from dataclasses import dataclass

import numpy as np

from footfall.progress import Progress
from footfall.scene import Scene
from footfall.scene.boxes import ViewBoxes
from footfall.scene.camera import PERSON_HEIGHT, Size
from footfall.scene.clock import Timeline, nearest, pictures_at
from footfall.scene.coverage import points_within
from footfall.scene.feed import Feed
from footfall.teacher.clips import choose_clips
from footfall.teacher.sifting import sift

_PERSON_PIXELS = 90.0
_PICTURE_PIXELS = (576 * 432, 1280 * 720)


@dataclass(frozen=True)
class Budget:
    pixels: float
    """What the detector is shown in all, which is what decides its time."""
    steps: tuple[int, int]
    """The fewest and the most."""
    clip_seconds: float


def box_steps(scene: Scene, timeline: Timeline, rate: float) -> np.ndarray:
    """Return the times to work at, which are those of the boxes if they skip pictures."""
    usable = np.ones(len(timeline), bool)
    for feed in reversed(scene.feeds):  # The first camera has the last word.
        if feed.boxes is not None and len(feed.boxes.times):
            covered = pictures_at(feed.boxes.times, timeline.time) >= 0
            covered |= (timeline.time > feed.boxes.times[0]) & (
                timeline.time < feed.boxes.times[-1]
            )
            usable[covered] = False
            usable[nearest(timeline.time, feed.boxes.times)] = True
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
    """Return the times of the sample, and each camera's sifted boxes."""
    wanting = [(feed, _detector_size(scene, feed)) for feed in scene.feeds if feed.boxes is None]
    pixels = sum(width * height for _, (width, height) in wanting)
    steps = int(np.clip(budget.pixels / max(pixels, 1), *budget.steps))
    times = choose_clips(scene, times, steps=steps, seconds=budget.clip_seconds, progress=progress)
    detected = []
    if wanting:
        from footfall.flownet.device import choose_device
        from footfall.teacher.detector import Detector, detect_boxes

        detected = detect_boxes(Detector(detector, choose_device(device)), wanting, times, progress)
    return times, [
        sift(feed, detected.pop(0) if feed.boxes is None else feed.boxes) for feed in scene.feeds
    ]


def _detector_size(scene: Scene, feed: Feed) -> Size:
    """Scale the picture until its people are large enough, within what detectors learnt on."""
    floor = points_within(scene.area)
    people = feed.camera.resolution(floor[feed.sees(floor)])[0] * PERSON_HEIGHT
    scale = _PERSON_PIXELS / np.median(people) if len(people) else 0
    limits = np.sqrt(np.divide(_PICTURE_PIXELS, np.prod(feed.camera.size)))
    width, height = np.ceil(np.multiply(feed.camera.size, np.clip(scale, *limits)) / 16) * 16
    return int(width), int(height)
