"""Boxes for a sample of a scene: its own where it has them, and else a detector's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from footfall.core.config.fusion import FusionConfig
from footfall.core.config.teacher import TilingConfig
from footfall.core.progress import Progress, silent
from footfall.core.timeline import MOST_STEPS, Timeline, nearest, pictures_at
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors import AnyDetector
from footfall.detectors.clips import choose_clips
from footfall.detectors.filtering import filter_boxes
from footfall.detectors.reuse import Detect, detect_or_reuse
from footfall.detectors.tiles import Tile, merge_tiles, plan_bands, whole_picture
from footfall.scene import Scene
from footfall.scene.source import CameraSource

_SURE = 0.8


@dataclass(frozen=True)
class Budget:
    """How much footage a sample may hold."""

    pixels: float
    """What the detector is shown in all, which is what decides its time."""
    steps: tuple[int, int]
    """The fewest and the most."""
    clip_seconds: float
    tiling: TilingConfig | None = None
    """With none, the detector sees only whole pictures."""


EVERY_STEP = Budget(np.inf, (0, MOST_STEPS), np.inf, TilingConfig())


def box_steps(scene: Scene, timeline: Timeline, rate: float) -> np.ndarray:
    """Return the times to work at, which are those of the boxes if they skip pictures."""
    usable = np.ones(len(timeline), bool)
    for source in reversed(scene.sources):  # The first camera has the last word.
        if source.boxes is not None and len(times := source.boxes.times):
            between = (timeline.time > times[0]) & (timeline.time < times[-1])
            usable[between | (pictures_at(times, timeline.time) >= 0)] = False
            usable[nearest(timeline.time, times)] = True
    return timeline[usable].thinned(rate).time


def load_detector(detector: AnyDetector, device: str | None) -> Detect:
    """Return `detect_boxes` with this detector. Only here is torch imported."""
    from footfall.compute.device import choose_device
    from footfall.detectors.running import detect_boxes, open_detector

    place = choose_device(device)
    return partial(detect_boxes, open_detector(detector, place), place)


def sample_boxes(
    scene: Scene,
    times: np.ndarray,
    budget: Budget,
    *,
    detector: AnyDetector,
    device: str | None,
    progress: Progress,
    config: FusionConfig = FusionConfig(),
) -> tuple[np.ndarray, list[ViewBoxes]]:
    """Return the times of the sample, and each camera's filtered boxes."""
    wanting = [[whole_picture(source)] for source in scene.sources if source.boxes is None]

    def chosen() -> np.ndarray:
        pixels = sum(tile.pixels for tiles in wanting for tile in tiles)
        steps = int(np.clip(budget.pixels / max(pixels, 1), *budget.steps))
        seconds = budget.clip_seconds
        return choose_clips(scene, times, steps=steps, seconds=seconds, progress=progress)

    sample, detected = chosen(), []
    if wanting:
        detect = load_detector(detector, device)
        if budget.tiling:
            probes = sample[
                np.unique(np.linspace(0, len(sample) - 1, budget.tiling.probes, dtype=int))
            ]
            probe = partial(detect, times=probes, progress=silent)
            for done, tiles in enumerate(wanting, 1):
                tiles += _useful_tiles(scene, tiles[0], probe, budget.tiling)
                progress("Trying tiles", done, len(wanting))
            sample = chosen() if any(len(tiles) > 1 for tiles in wanting) else sample
        every = [tile for tiles in wanting for tile in tiles]
        found = iter(detect_or_reuse(detect, every, sample, progress))
        detected = [
            merge_tiles(tiles, list(islice(found, len(tiles))), budget.tiling or TilingConfig())
            for tiles in wanting
        ]
    return sample, [
        filter_boxes(source, detected.pop(0) if source.boxes is None else source.boxes, config)
        for source in scene.sources
    ]


def _useful_tiles(
    scene: Scene, whole: Tile, probe: Callable[[list[Tile]], list[ViewBoxes]], config: TilingConfig
) -> list[Tile]:
    """Return the tiles of the bands that find people whom the whole picture does not show."""
    useful, (plain,) = [], probe([whole])
    people = _people(whole.source, plain)
    for band in plan_bands(scene, whole.source, config):
        merged = merge_tiles([whole, *band], [plain, *probe(band)], config)
        if _people(whole.source, merged) > (1 + config.least_found) * people + 1:
            useful += band
    return useful


def _people(source: CameraSource, boxes: ViewBoxes) -> int:
    return int((filter_boxes(source, boxes).score > _SURE).sum())
