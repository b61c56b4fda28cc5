"""Encoding one view's pictures, step after step, in the way that suits the device."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from threading import Semaphore

import numpy as np
import torch
from torch import Tensor

from footfall.compute.device import mixed_precision
from footfall.flownet.model.changes import ChangeDetector
from footfall.flownet.model.encoder import STRIDE, Encoder, as_tensor
from footfall.flownet.model.patches import Kernel, LayerInput, cut, whole_windows
from footfall.flownet.model.quantised import QuantisedEncoder
from footfall.flownet.settings import Settings

REFRESH = 128
"""The last step of every run this long is encoded whole, so that nothing before it matters."""
_ALL_LAYERS = 100

Job = Callable[[], Tensor]
ViewEncoder = Callable[[Sequence[np.ndarray]], Job]
"""Takes a view's next RGB pictures. Jobs must be started in order, and may run side by side."""
EncoderFactory = Callable[[int], ViewEncoder]
"""Takes the step at which the encoder starts."""


def last_refresh(step: int) -> int:
    """Return the step to start encoding at, for the features at `step` of a start at step 0."""
    return max((step + 1) // REFRESH * REFRESH - 1, 0)


def encoder_factory(encoder: Encoder, settings: Settings, device: torch.device) -> EncoderFactory:
    """Use the fastest form of an encoder whose batch norms are folded."""
    if _in_integers(settings, device):
        return partial(IncrementalEncoder, QuantisedEncoder(encoder))
    return lambda _: float_encoder(encoder, device)


def still_encoder(
    encoder: Encoder, settings: Settings, device: torch.device
) -> Callable[[np.ndarray], Tensor]:
    """The same, for (n, height, width, 3) pictures that have no steps before them."""
    if not _in_integers(settings, device):
        return lambda pictures: float_encoder(encoder, device)(list(pictures))()
    quantised = QuantisedEncoder(encoder)

    def encode(pictures: np.ndarray) -> Tensor:
        # As one tall picture: each is then the other's padding.
        values = quantised(pictures.reshape(1, -1, *pictures.shape[2:]), whole_windows)
        return quantised.features(values.reshape(len(pictures), -1, *values.shape[2:]))

    return encode


def _in_integers(settings: Settings, device: torch.device) -> bool:
    on_x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    in_patches = not any(side % STRIDE for side in settings.picture_size or ())
    return on_x86 and in_patches and not settings.train_encoder


def float_encoder(encoder: Encoder, device: torch.device) -> ViewEncoder:
    """Encode every picture whole, in the device's fastest floats."""

    def encode(pictures: Sequence[np.ndarray]) -> Tensor:
        with mixed_precision(device):
            return encoder(as_tensor(np.stack(pictures), device))

    return lambda pictures: partial(encode, pictures)


class IncrementalEncoder:
    """Keeps every layer's input, and works only on the patches that have changed."""

    def __init__(self, encoder: QuantisedEncoder, first: int) -> None:
        self._encoder, self._first, self._steps = encoder, first, count(first)
        self._changes, self._inputs = ChangeDetector(), dict[int, LayerInput]()
        self._latest = Semaphore(_ALL_LAYERS)

    def __call__(self, pictures: Sequence[np.ndarray]) -> Job:
        jobs = []
        for picture in pictures:
            step, ahead, self._latest = next(self._steps), self._latest, Semaphore(0)
            refresh = step in (self._first, last_refresh(step))
            jobs.append(partial(self._encode, picture, refresh, ahead, self._latest))
        return lambda: self._encoder.features(np.concatenate([job() for job in jobs]))

    def _encode(
        self, picture: np.ndarray, refresh: bool, ahead: Semaphore, done: Semaphore
    ) -> np.ndarray:
        """A step releases `done` after each layer, and waits at each for the step `ahead` of it."""
        layers = count()

        def windows(values: np.ndarray, kernel: Kernel, whole: bool = False) -> np.ndarray:
            ahead.acquire()
            if (layer := next(layers)) not in self._inputs:
                side = STRIDE * values.shape[1] // len(picture)
                self._inputs[layer] = LayerInput(values, side, kernel)
            self._inputs[layer].write(stale, values)
            found = self._inputs[layer].read(None if whole else stale)
            done.release()
            return found

        try:
            ahead.acquire()
            stale = self._changes.stale(picture, refresh)
            done.release()
            return windows(self._encoder(cut(picture, STRIDE, stale), windows), Kernel(1), True)
        finally:
            done.release(_ALL_LAYERS)  # After an error, the next step must not wait for ever.
