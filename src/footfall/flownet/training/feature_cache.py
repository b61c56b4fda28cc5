"""The labelled frames, held in memory in the form that training reads fastest."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from footfall.compute.workers import Workers
from footfall.core.progress import Progress
from footfall.flownet.model.encoder import CHANNELS, STRIDE, Encoder
from footfall.flownet.model.incremental import NewEye, ready_eyes
from footfall.flownet.model.views import FrameSet, View, frame_views, read_frame_sets
from footfall.flownet.settings import Settings
from footfall.flownet.training.augment import Look, random_look
from footfall.flownet.training.pairs import Pairs
from footfall.scene import Scene

_MOST_LOOKS = 4


class FeatureCache:
    """A frozen encoder runs here, once, on a few looks of each frame; else the pictures are kept.

    If the labelled frames do not fit `settings.memory`, an even sample of them is used.
    """

    def __init__(
        self,
        scene: Scene,
        pairs: Pairs,
        settings: Settings,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.device = settings, device
        self.framings = frame_views(scene, settings)
        bytes_a_pixel = 3 if settings.train_encoder else 2 * CHANNELS / STRIDE**2
        pixels = sum(framing.view.usable.size for framing in self.framings)
        room = int(settings.memory / pixels / bytes_a_pixel)
        self.pairs = pairs.at_most(room)
        looks = min(room // len(self.pairs.times), _MOST_LOOKS)
        varied = range(1, looks if settings.augment and not settings.train_encoder else 1)
        self.looks: list[list[Look | None]] = [
            [None, *(random_look(framing.view, rng, mirrored=look % 2 == 1) for look in varied)]
            for framing in self.framings
        ]
        self.present = np.zeros((len(self.framings), len(self.pairs.times)), bool)
        self._kept: dict[tuple[int, int], Tensor] = {}

    def fill(self, encoder: Encoder, progress: Progress) -> None:
        count, moments = len(self.pairs.times), read_frame_sets(self.framings, self.pairs.times)
        new_eye = ready_eyes(encoder, self.settings, self.device)
        with Workers(self.device) as workers:
            for index, (present, kept) in enumerate(
                workers.map(partial(self._prepare, new_eye), moments)
            ):
                self.present[:, index] = present
                for key, values in kept.items():
                    if index == 0:
                        self._kept[key] = values.new_empty(count, *values.shape)
                    # By NumPy, as torch would wake threads that spin on the workers' cores.
                    self._kept[key].view(torch.uint8).numpy()[index] = values.view(
                        torch.uint8
                    ).numpy()
                progress("Reading labelled frames", index + 1, count)

    @torch.no_grad()
    def _prepare(
        self, new_eye: NewEye, moment: FrameSet
    ) -> tuple[np.ndarray, dict[tuple[int, int], Tensor]]:
        kept = {}
        for camera, picture in enumerate(moment.pictures):
            for number, look in enumerate(self.looks[camera]):
                if self.settings.train_encoder:
                    kept[camera, number] = torch.from_numpy(picture)
                    continue
                features = new_eye(0)([look(picture) if look else picture])()
                kept[camera, number] = features[0].permute(1, 2, 0).bfloat16().contiguous().cpu()
        return moment.present, kept

    def show(
        self, camera: int, moments: np.ndarray, rng: np.random.Generator
    ) -> tuple[View, Tensor]:
        """Return one random look at some moments, and its (n, height, width, channels) values."""
        number = int(rng.integers(len(self.looks[camera])))
        view, look = self.framings[camera].view, self.looks[camera][number]
        values = self._kept[camera, number].index_select(0, torch.from_numpy(moments))
        if self.settings.train_encoder and self.settings.augment:
            look = random_look(view, rng, mirrored=False)
            values = torch.from_numpy(np.stack([look(picture) for picture in values.numpy()]))
        return look.view if look else view, values
