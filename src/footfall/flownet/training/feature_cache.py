"""The labelled frames, held in memory in the form that training reads fastest."""

from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from footfall.compute.workers import Workers
from footfall.core.progress import Progress
from footfall.flownet.model.encoder import CHANNELS, STRIDE, Encoder
from footfall.flownet.model.incremental import EncoderFactory, encoder_factory
from footfall.flownet.model.views import EncoderView, FrameSet, frame_views, read_frame_sets
from footfall.flownet.settings import Settings
from footfall.flownet.training.augment import Augmentation, random_augmentation
from footfall.flownet.training.pairs import FramePairs
from footfall.scene import Scene

_MOST_VARIANTS = 4


class FeatureCache:
    """A frozen encoder runs here, once, on a few variants of each frame; else pictures are kept.

    If the labelled frames do not fit `settings.memory`, an even sample of them is used.
    """

    def __init__(
        self,
        scene: Scene,
        pairs: FramePairs,
        settings: Settings,
        device: torch.device,
        rng: Generator,
    ) -> None:
        self.settings, self.device = settings, device
        self.framings = frame_views(scene, settings)
        bytes_a_pixel = 3 if settings.train_encoder else 2 * CHANNELS / STRIDE**2
        pixels = sum(framing.view.usable.size for framing in self.framings)
        room = int(settings.memory / pixels / bytes_a_pixel)
        self.pairs = pairs.at_most(room)
        count = min(room // len(self.pairs.times), _MOST_VARIANTS)
        varied = range(1, count if settings.augment and not settings.train_encoder else 1)
        self.variants: list[list[Augmentation | None]] = [
            [None, *(random_augmentation(framing.view, rng, mirrored=n % 2 == 1) for n in varied)]
            for framing in self.framings
        ]
        self.present = np.zeros((len(self.framings), len(self.pairs.times)), bool)
        self._kept: dict[tuple[int, int], Tensor] = {}

    def fill(self, encoder: Encoder, progress: Progress) -> None:
        """Decode the frames, and keep the features of each variant of them."""
        times = self.pairs.times
        prepare = partial(self._prepare, encoder_factory(encoder, self.settings, self.device))
        with Workers(self.device) as workers:
            prepared = workers.map(prepare, read_frame_sets(self.framings, times))
            for index, (present, kept) in enumerate(prepared):
                self.present[:, index] = present
                for key, values in kept.items():
                    if index == 0:
                        self._kept[key] = values.new_empty(len(times), *values.shape)
                    # By NumPy, as torch would wake threads that spin on the workers' cores.
                    target = self._kept[key].view(torch.uint8).numpy()
                    target[index] = values.view(torch.uint8).numpy()
                progress("Reading labelled frames", index + 1, len(times))

    @torch.no_grad()
    def _prepare(self, new_encoder: EncoderFactory, frames: FrameSet) -> tuple[np.ndarray, dict]:
        kept = {}
        for camera, picture in enumerate(frames.pictures):
            for number, augment in enumerate(self.variants[camera]):
                if self.settings.train_encoder:
                    kept[camera, number] = torch.from_numpy(picture)
                    continue
                features = new_encoder(0)([augment(picture) if augment else picture])()
                kept[camera, number] = features[0].permute(1, 2, 0).bfloat16().contiguous().cpu()
        return frames.present, kept

    def draw(self, camera: int, frames: np.ndarray, rng: Generator) -> tuple[EncoderView, Tensor]:
        """Return a random variant's view, and the frames' (n, height, width, channels) in it."""
        number = int(rng.integers(len(self.variants[camera])))
        view, augment = self.framings[camera].view, self.variants[camera][number]
        values = self._kept[camera, number].index_select(0, torch.from_numpy(frames))
        if self.settings.train_encoder and self.settings.augment:
            augment = random_augmentation(view, rng, mirrored=False)
            values = torch.from_numpy(np.stack([augment(picture) for picture in values.numpy()]))
        return augment.view if augment else view, values
