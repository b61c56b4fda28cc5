"""Drawing augmented pairs of frames, with their labels."""

from dataclasses import dataclass

import numpy as np
import shapely
import torch
from torch import Tensor

from footfall.flownet.model.encoder import STRIDE
from footfall.flownet.model.file import Model
from footfall.flownet.model.floor import border_cells, floor_grid
from footfall.flownet.model.projection import Projection, project
from footfall.flownet.model.views import View
from footfall.flownet.training.augment import depth_map, random_patch
from footfall.flownet.training.feature_cache import FeatureCache
from footfall.flownet.training.losses import label_map
from footfall.geometry.grid import Grid
from footfall.scene import Scene

_NEAR_LABEL = 0.5
_NEAR_DOUBT = 0.8
_PERSONAL_SPACE, _SIDE_BY_SIDE, _FAR = 0.5, 1.0, 1e3
_GUESTS_TRIED = 32
_AROUND_A_PERSON = 0.75
"""The share of patches put where someone is. The rest learn the clutter where nobody goes."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A pair of frames."""

    inputs: list[Tensor]
    """Each view's two pictures, or their features if the encoder is frozen."""
    projections: list[Projection]
    present: np.ndarray
    grid: Grid
    labels: np.ndarray
    known: np.ndarray
    live: np.ndarray
    border: np.ndarray


class Samples:
    def __init__(self, scene: Scene, store: FeatureCache, model: Model) -> None:
        self.store, self.pairs, self.settings = store, store.pairs, store.settings
        self.radius = model.network.radius
        self.grid = floor_grid(scene, self.settings, model.step_seconds)
        self.fine = Grid.covering(scene.tracked.buffer(0.5).bounds, self.grid.cell / 2)
        self.live = scene.live_cells(self.fine)
        self.inside = shapely.intersects_xy(scene.area, *np.moveaxis(self.fine.centres(), -1, 0))
        self.spots = self.fine.centres()[self.live & self.inside]
        people = self.pairs.people
        self.places = np.full((len(people), max(1, *map(len, people))), np.nan, np.complex128)
        for places, there in zip(self.places, people, strict=True):
            places[: len(there)] = there @ (1, 1j)

    def draw(self, index: int, rng: np.random.Generator) -> Sample:
        settings, pair, device = self.settings, self.pairs.pairs[index], self.store.device
        guests, meetings = self._guests(pair, rng)
        present = self.store.present[:, pair]
        shown = [self._show(camera, pair, guests, rng) for camera in range(len(present))]
        moments = np.append(pair, guests).reshape(-1, 2).T
        people, doubts = (
            [np.concatenate([places[moment] for moment in side]) for side in moments]
            for places in (self.pairs.people, self.pairs.doubts)
        )

        grid, heights = self.grid, np.array(settings.heights)
        if settings.crop:
            crowd = meetings if len(meetings) else people[0]
            crowd = crowd if len(crowd) and rng.random() < _AROUND_A_PERSON else self.spots
            grid = random_patch(
                grid, rng.choice(crowd), settings.crop, rng, turned=settings.augment
            )
        if settings.augment:
            heights = heights * np.exp(rng.uniform(-0.07, 0.07))
            kept = rng.random(len(present)) >= settings.view_dropout
            present &= kept[:, None] | ~kept.any()
        projections = [project(view, grid, heights, device) for view, _ in shown]

        live, inside = (
            self.fine.look_up(mask, grid.centres()) for mask in (self.live, self.inside)
        )
        seen = np.zeros((2, live.size), bool)
        for projection, there in zip(projections, present, strict=True):
            seen[:, projection.cells.cpu().numpy()] |= there[:, None]
        labels = np.stack([label_map(side, grid, settings.label_spread) for side in people])
        near, doubtful = (
            np.stack([label_map(side, grid, reach) for side in places]) > np.exp(-0.5)
            for places, reach in ((people, _NEAR_LABEL), (doubts, _NEAR_DOUBT))
        )
        # Outside the area a label says where someone is, but not that nobody else is there.
        known = (near | inside & ~doubtful) & live & seen.reshape(near.shape)
        known &= self.pairs.labelled[pair, None, None]
        inputs = [values.to(device).permute(0, 3, 1, 2) for _, values in shown]
        return Sample(
            inputs, projections, present, grid, labels, known, live, border_cells(live, self.radius)
        )

    def _guests(self, pair: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Sometimes return another pair whose people fit in among this one's, and where they meet.

        Footage has few people side by side, which is where they are hardest to count. So of the
        pairs that are tried, the one that comes closest is taken.
        """
        nobody = pair[:0], np.empty((0, 2))
        if not self.settings.augment or rng.random() >= self.settings.crowding:
            return nobody
        others = rng.permuted(rng.choice(self.pairs.pairs, _GUESTS_TRIED), axis=1)
        hosts, guests = self.places[pair], self.places[others]
        apart = np.nan_to_num(np.abs(guests[..., None] - hosts[:, None]), nan=_FAR)
        nearest = apart.min((1, 2, 3))
        usable = (nearest > _PERSONAL_SPACE) & self.pairs.labelled[pair].all()
        usable &= self.pairs.labelled[others].all(1) & self.store.present[:, others].all((0, 2))
        if not usable.any():
            return nobody
        best = np.flatnonzero(usable)[np.argmin(nearest[usable])]
        met = hosts[0, apart[best, 0].min(0) < _SIDE_BY_SIDE]
        return others[best], np.column_stack([met.real, met.imag])

    def _show(
        self, camera: int, pair: np.ndarray, guests: np.ndarray, rng: np.random.Generator
    ) -> tuple[View, Tensor]:
        """Return a camera's two frames, with the guests pasted wherever they would be in front."""
        view, values = self.store.show(camera, np.append(pair, guests), rng)
        stride, shape = (
            1 if self.settings.train_encoder else STRIDE,
            (values.shape[1], values.shape[2]),
        )
        for side, guest in enumerate(guests):
            own, other = (
                depth_map(view, self.pairs.people[m], stride, shape) for m in (pair[side], guest)
            )
            nearer = torch.from_numpy(other < own)
            values[side][nearer] = values[2 + side][nearer]
        return view, values[:2]
