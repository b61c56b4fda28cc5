"""Drawing augmented pairs of frames, with their labels."""

from dataclasses import dataclass

import numpy as np
import shapely
import torch
from numpy.random import Generator
from torch import Tensor

from footfall.flownet.model.encoder import STRIDE
from footfall.flownet.model.file import Model
from footfall.flownet.model.floor import border_cells, floor_grid
from footfall.flownet.model.projection import Projection, project
from footfall.flownet.model.views import EncoderView
from footfall.flownet.training.augment import depth_map, random_patch
from footfall.flownet.training.feature_cache import FeatureCache
from footfall.flownet.training.losses import label_map
from footfall.geometry.grid import Grid
from footfall.scene import Scene

_NEAR_LABEL = 0.5
_NEAR_IGNORED = 0.8
_PERSONAL_SPACE, _SIDE_BY_SIDE, _FAR = 0.5, 1.0, 1e3
_PASTES_TRIED = 32
_AROUND_A_PERSON = 0.75
"""The share of patches put where someone is. The rest learn the clutter where nobody goes."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A pair of frames."""

    grid: Grid
    inputs: list[Tensor]
    """Each view's two pictures, or their features if the encoder is frozen."""
    projections: list[Projection]
    present: Tensor
    labels: Tensor
    known: Tensor
    live: Tensor
    border: Tensor


class Sampler:
    """Draws training samples from a feature cache."""

    def __init__(self, scene: Scene, cache: FeatureCache, model: Model) -> None:
        self.cache, self.pairs, self.settings = cache, cache.pairs, cache.settings
        self.radius = model.network.radius
        self.grid = floor_grid(scene, self.settings, model.header.step_seconds)
        self.fine = Grid.covering(scene.tracked.buffer(0.5).bounds, self.grid.cell / 2)
        self.live = scene.live_cells(self.fine)
        self.inside = shapely.intersects_xy(scene.area, *np.moveaxis(self.fine.centres(), -1, 0))
        self.spots = self.fine.centres()[self.live & self.inside]
        people = self.pairs.people
        self.places = np.full((len(people), max(1, *map(len, people))), np.nan, np.complex128)
        for places, found in zip(self.places, people, strict=True):
            places[: len(found)] = found @ (1, 1j)

    def draw(self, index: int, rng: Generator) -> Sample:
        """Return pair `index` on a random patch of floor, augmented as the settings say."""
        settings, pair, device = self.settings, self.pairs.pairs[index], self.cache.device
        pasted, meetings = self._pair_to_paste(pair, rng)
        present = self.cache.present[:, pair]
        views = [self._with_pasted(camera, pair, pasted, rng) for camera in range(len(present))]
        frames = np.append(pair, pasted).reshape(-1, 2).T
        people, ignored = (
            [np.concatenate([places[frame] for frame in side]) for side in frames]
            for places in (self.pairs.people, self.pairs.ignored)
        )

        grid, heights = self.grid, np.array(settings.heights)
        if settings.crop:
            crowd = meetings if len(meetings) else people[0]
            crowd = crowd if len(crowd) and rng.random() < _AROUND_A_PERSON else self.spots
            grid = random_patch(grid, rng.choice(crowd), settings.crop, rng, settings.augment)
        if settings.augment:
            heights = heights * np.exp(rng.uniform(-0.07, 0.07))
            kept = rng.random(len(present)) >= settings.view_dropout
            present &= kept[:, None] | ~kept.any()
        projections = [project(view, grid, heights, device) for view, _ in views]

        live, inside = (self.fine.look_up(m, grid.centres()) for m in (self.live, self.inside))
        visible = np.zeros((2, live.size), bool)
        for projection, found in zip(projections, present, strict=True):
            visible[:, projection.cells.cpu().numpy()] |= found[:, None]
        labels = np.stack([label_map(side, grid, settings.label_spread) for side in people])
        near, unsure = (
            np.stack([label_map(side, grid, reach) for side in places]) > np.exp(-0.5)
            for places, reach in ((people, _NEAR_LABEL), (ignored, _NEAR_IGNORED))
        )
        # Outside the area a label says where someone is, but not that nobody else is found.
        known = (near | inside & ~unsure) & live & visible.reshape(near.shape)
        known &= self.pairs.labelled[pair, None, None]
        inputs = [values.to(device).permute(0, 3, 1, 2) for _, values in views]
        maps = present, labels[:, None], known[:, None], live, border_cells(live, self.radius)
        tensors = (torch.tensor(values, dtype=torch.float32, device=device) for values in maps)
        return Sample(grid, inputs, projections, *tensors)

    def _pair_to_paste(self, pair: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        """Choose the pair for copy-paste augmentation, if any, and return where people meet.

        Footage has few people side by side, which is where they are hardest to count. So of the
        pairs that are tried, the one that comes closest is taken.
        """
        nobody = pair[:0], np.empty((0, 2))
        if not self.settings.augment or rng.random() >= self.settings.crowding:
            return nobody
        others = rng.permuted(rng.choice(self.pairs.pairs, _PASTES_TRIED), axis=1)
        own, pasted = self.places[pair], self.places[others]
        apart = np.nan_to_num(np.abs(pasted[..., None] - own[:, None]), nan=_FAR)
        nearest = apart.min((1, 2, 3))
        usable = (nearest > _PERSONAL_SPACE) & self.pairs.labelled[pair].all()
        usable &= self.pairs.labelled[others].all(1) & self.cache.present[:, others].all((0, 2))
        if not usable.any():
            return nobody
        best = np.flatnonzero(usable)[np.argmin(nearest[usable])]
        met = own[0, apart[best, 0].min(0) < _SIDE_BY_SIDE]
        return others[best], np.column_stack([met.real, met.imag])

    def _with_pasted(
        self, camera: int, pair: np.ndarray, pasted: np.ndarray, rng: Generator
    ) -> tuple[EncoderView, Tensor]:
        """Return a camera's two frames, with copy-pasted people wherever they are in front."""
        view, values = self.cache.draw(camera, np.append(pair, pasted), rng)
        stride, people = 1 if self.settings.train_encoder else STRIDE, self.pairs.people
        shape = values.shape[1], values.shape[2]
        for side, frame in enumerate(pasted):
            own, other = (depth_map(view, people[n], stride, shape) for n in (pair[side], frame))
            nearer = torch.from_numpy(other < own)
            values[side][nearer] = values[2 + side][nearer]
        return view, values[:2]
