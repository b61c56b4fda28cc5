"""A run of the network over a scene's footage, described so that any process can do a part."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from footfall.core.detections import Detections
from footfall.errors import FileError, file_errors
from footfall.scene import Scene, load_scene

if TYPE_CHECKING:
    from footfall.flownet.inference.detector import FlowDetector
    from footfall.flownet.model.file import Model

CHUNK_STEPS = 128


def load_model(path: Path, cameras: list[str]) -> Model:
    from footfall.flownet.model.file import Model

    model = Model.load(path)
    if not model.network.pooled and set(model.cameras) != set(cameras):
        raise FileError(path, f"is a model for exactly the cameras {', '.join(model.cameras)}")
    return model


def file_digest(path: Path) -> str:
    with file_errors(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class InferenceSpec(NamedTuple):
    """What to watch, in plain values and absolute paths."""

    scene: Path
    sources: tuple[tuple[str, str], ...]
    frames: tuple[int | None, int | None]
    rate: float
    model: Path
    device: str | None
    keep_maps: bool

    def open(self) -> InferenceRun:
        return InferenceRun(self, load_scene(self.scene, sources=dict(self.sources)))


@dataclass(frozen=True, eq=False)
class InferenceRun:
    order: InferenceSpec
    scene: Scene

    @cached_property
    def times(self) -> np.ndarray:
        return self.scene.during(slice(*self.order.frames)).thinned(self.order.rate).time

    @cached_property
    def digest(self) -> str:
        order = self.order
        choices = order.frames, order.rate, order.device, order.keep_maps, CHUNK_STEPS
        return self.scene.digest(file_digest(order.model), *choices)

    @cached_property
    def watcher(self) -> FlowDetector:
        from footfall.compute.device import choose_device
        from footfall.flownet.inference.detector import FlowDetector

        model = load_model(self.order.model, [source.name for source in self.scene.sources])
        return FlowDetector(
            self.scene, model, choose_device(self.order.device), self.order.keep_maps
        )

    @property
    def count(self) -> int:
        return -(-len(self.times) // CHUNK_STEPS)

    def chunks(self, first: int, stop: int | None = None) -> Iterator[Detections]:
        """Yield the chunks with these numbers; with no `stop`, up to the last."""
        last = min((stop or self.count) * CHUNK_STEPS, len(self.times))
        return self.watcher.chunks(self.times, first * CHUNK_STEPS, last, CHUNK_STEPS)
