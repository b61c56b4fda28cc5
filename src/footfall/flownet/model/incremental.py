"""Encoding one view's pictures, step after step, in the way that suits the device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from threading import Semaphore

import numpy as np
import torch
from torch import Tensor

from footfall.compute.device import mixed_precision
from footfall.flownet.model.changes import Changes
from footfall.flownet.model.encoder import STRIDE, Encoder, as_tensor
from footfall.flownet.model.patches import Kernel, LayerInput, cut
from footfall.flownet.model.quantised import QuantisedEncoder
from footfall.flownet.settings import Settings

REFRESH = 128
"""The last step of every run this long is encoded whole, so that nothing before it matters."""

Job = Callable[[], Tensor]
Eye = Callable[[Sequence[np.ndarray]], Job]
"""Takes a view's next RGB pictures. Jobs must be started in order, and may run side by side."""
NewEye = Callable[[int], Eye]
"""Takes the step at which the eye starts."""


def last_refresh(step: int) -> int:
    """Return the step from which an eye must look, to see `step` as an eye from step 0 would."""
    return max((step + 1) // REFRESH * REFRESH - 1, 0)


def ready_eyes(encoder: Encoder, settings: Settings, device: torch.device) -> NewEye:
    """Use the fastest form of an encoder whose batch norms are folded."""
    on_x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    in_patches = not any(side % STRIDE for side in settings.picture_size or ())
    if on_x86 and in_patches and not settings.train_encoder:
        return partial(IncrementalEncoder, QuantisedEncoder(encoder))
    return lambda _: in_floats(encoder, device)


def in_floats(encoder: Encoder, device: torch.device) -> Eye:
    def encode(pictures: Sequence[np.ndarray]) -> Tensor:
        with mixed_precision(device):
            return encoder(as_tensor(np.stack(pictures), device))

    return lambda pictures: partial(encode, pictures)


class IncrementalEncoder:
    """Keeps every layer's input, and works only on the patches that have changed."""

    def __init__(self, encoder: QuantisedEncoder, first: int) -> None:
        self._encoder, self._first, self._steps = encoder, first, count(first)
        self._changes, self._inputs = Changes(), dict[int, LayerInput]()
        self._turns = _Turns(None)

    def __call__(self, pictures: Sequence[np.ndarray]) -> Job:
        jobs = [self._next(picture) for picture in pictures]
        return lambda: self._encoder.features(np.concatenate([job() for job in jobs]))

    def _next(self, picture: np.ndarray) -> Callable[[], np.ndarray]:
        step = next(self._steps)
        self._turns = _Turns(None if step == self._first else self._turns.passed)
        return partial(
            self._encode, picture, step in (self._first, last_refresh(step)), self._turns
        )

    def _encode(self, picture: np.ndarray, afresh: bool, turns: _Turns) -> np.ndarray:
        layers = count()

        def windows(values: np.ndarray, kernel: Kernel, whole: bool = False) -> np.ndarray:
            with turns.next():
                if (layer := next(layers)) not in self._inputs:
                    side = STRIDE * values.shape[1] // len(picture)
                    self._inputs[layer] = LayerInput(values, side, kernel)
                self._inputs[layer].write(stale, values)
                return self._inputs[layer].read(None if whole else stale)

        with turns:
            with turns.next():
                stale = self._changes.stale(picture, afresh)
            found = self._encoder(cut(picture, STRIDE, stale), windows)
            return windows(found, Kernel(1), whole=True)


class _Turns:
    """Keeps a step behind the one before it at each layer, while both are under way."""

    def __init__(self, earlier: Semaphore | None) -> None:
        self._earlier, self.passed = earlier, Semaphore(0)

    @contextmanager
    def next(self) -> Iterator[None]:
        if self._earlier:
            self._earlier.acquire()
        yield
        self.passed.release()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.passed.release(100)  # After an error, the next step must not wait for ever.
