"""The network's work on each frame set, done again only where the pictures have changed."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from footfall.compute.runtime import gpu
from footfall.flownet.inference.changes import ChangeDetector, Region
from footfall.flownet.model.encoder import encode
from footfall.flownet.model.file import Model
from footfall.flownet.model.frame_sets import FrameSet
from footfall.flownet.model.projection import feature_shape, project
from footfall.flownet.model.views import Framing
from footfall.geometry.grid import Grid

REFRESH = 128
"""The last step of every run this long is encoded whole, so that nothing before it matters."""


def last_refresh(step: int) -> int:
    """Return the step to start encoding at, for the features at `step` of a start at step 0."""
    return max((step + 1) // REFRESH * REFRESH - 1, 0)


class Frame(NamedTuple):
    """A frame set, and what the network made of it."""

    frame_set: FrameSet
    floor: np.ndarray
    """(1, rows, columns, channels). The same array as the frame's before, if nothing changed."""


type _Stale = tuple[FrameSet, list[tuple[int, Region, np.ndarray]]]
"""For each region of a frame set: its band, and its pixels or their features."""


class Floors:
    """A model's layers, compiled for some cameras and a grid."""

    def __init__(
        self, model: Model, framings: Sequence[Framing], grid: Grid, device: str | None
    ) -> None:
        network, settings, floats = model.network, model.header.settings, np.float32
        self.bands = [(n, band) for n, framing in enumerate(framings) for band in framing.bands]
        views = [band.view for _, band in self.bands]
        self.shapes, self.channels = list(map(feature_shape, views)), network.features()
        projection = project(views, grid, np.array(settings.heights), network.pooled)
        self._projection = projection
        runtime = _runtime(model, device)
        self._encode = runtime(
            lambda ops, pictures: encode(ops, settings, pictures), ((1, -1, -1, 3), np.uint8)
        )
        self._describe = runtime(
            lambda ops, table, *masks: network.describe(ops, table, projection, *masks),
            ((1, int(np.prod(self.shapes, 1).sum()), self.channels), floats),
            ((1, len(projection.view), 1), floats),
            ((1, *grid.shape, 1), floats),
        )
        self._compiled = cache(
            lambda shape: runtime(
                lambda ops, one, other: network.compare(ops, one, other, grid.shape),
                *[(shape, floats)] * 2,
            )
        )

    def compare(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Run `FlowNetwork.compare` on two frames' floors."""
        return self._compiled(first.shape)(first, second)

    def frames(self, sets: Iterator[FrameSet], first: int, work: Callable) -> Iterator[Frame]:
        """Yield the floor of each frame set, from the step `first` on. `work` is some `map`."""
        encoded = work(self._encoded, self._stale(sets, first))
        floor = np.empty(0)
        for frame_set, found in work(self._floor, self._inputs(encoded)):
            yield Frame(frame_set, floor := floor if found is None else found)

    def _stale(self, sets: Iterator[FrameSet], first: int) -> Iterator[_Stale]:
        changes = [ChangeDetector() for _ in self.bands]
        for step, frame_set in enumerate(sets, first):
            parts, refresh = [], step in (first, last_refresh(step))
            for number, (camera, band) in enumerate(self.bands):
                picture = band.cut(frame_set.pictures[camera])
                regions = changes[number].stale(picture, refresh)
                parts += [(number, region, region.cut(picture)) for region in regions]
            yield frame_set, parts

    def _encoded(self, stale: _Stale) -> _Stale:
        frame_set, parts = stale
        return frame_set, [(*part[:2], self._encode(part[2][None])[0]) for part in parts]

    def _inputs(self, encoded: Iterator[_Stale]) -> Iterator[tuple[FrameSet, list[np.ndarray]]]:
        """Yield each frame set's table of features and its masks, unless they are as before."""
        sizes = np.prod(self.shapes, 1)
        table = np.zeros((1, sizes.sum(), self.channels), np.float32)
        views = np.split(table[0], np.cumsum(sizes)[:-1])
        present, cameras = np.empty(0, bool), [camera for camera, _ in self.bands]
        for frame_set, parts in encoded:
            for band, region, features in parts:
                region.renew(views[band].reshape(*self.shapes[band], -1), features)
            if others := not np.array_equal(present, frame_set.present):
                present = frame_set.present
                rows, share = self._projection.masks(present[cameras, None])
                masks = [rows, np.moveaxis(share, 1, -1)]
            yield frame_set, [table.copy(), *masks] if parts or others else []

    def _floor(self, job: tuple[FrameSet, list[np.ndarray]]) -> tuple[FrameSet, np.ndarray | None]:
        frame_set, inputs = job
        return frame_set, self._describe(*inputs) if inputs else None


def _runtime(model: Model, device: str | None) -> Callable[..., Callable[..., np.ndarray]]:
    if place := gpu(device):
        from footfall.flownet.model.in_torch import TorchOps

        return TorchOps(model.weights, place).compile
    from footfall.flownet.model.in_openvino import OpenVinoOps

    return OpenVinoOps(model.weights).compile
