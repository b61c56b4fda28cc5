"""The labelled frames, held in memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from footfall.core.progress import Progress
from footfall.flownet.model.frame_sets import read_frame_sets
from footfall.flownet.model.views import Framing, frame_views
from footfall.flownet.settings import Settings
from footfall.flownet.training.pairs import FramePairs
from footfall.scene import Scene


@dataclass(frozen=True, eq=False)
class Pictures:
    """Each camera's picture of each frame of some pairs."""

    pairs: FramePairs
    framings: list[Framing]
    frames: list[np.ndarray]
    """By camera: (frames, height, width, 3) RGB bytes."""
    present: np.ndarray
    """(cameras, frames)."""

    @classmethod
    def read(cls, scene: Scene, pairs: FramePairs, settings: Settings, progress: Progress) -> Self:
        """Decode the frames, or an even sample of them if they do not fit `settings.memory`."""
        framings = frame_views(scene, settings)
        shapes = [(*framing.view.usable.shape, 3) for framing in framings]
        pairs = pairs.at_most(int(settings.memory / np.prod(shapes, 1).sum()))
        frames = [np.empty((len(pairs.times), *shape), np.uint8) for shape in shapes]
        present = np.zeros((len(framings), len(pairs.times)), bool)
        for index, found in enumerate(read_frame_sets(framings, pairs.times)):
            present[:, index] = found.present
            for own, picture in zip(frames, found.pictures, strict=True):
                own[index] = picture
            progress("Reading labelled frames", index + 1, len(pairs.times))
        return cls(pairs, framings, frames, present)
