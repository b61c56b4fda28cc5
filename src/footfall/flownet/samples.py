"""The labelled frames, held in memory, and the augmented samples drawn from them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely
import torch
from torch import Tensor

from footfall.flownet.augment import Look, depth_map, random_look, random_patch
from footfall.flownet.device import mixed_precision
from footfall.flownet.encoder import CHANNELS, STRIDE, Encoder, as_tensor
from footfall.flownet.floor import border_cells, floor_grid, live_cells
from footfall.flownet.losses import label_map
from footfall.flownet.model import Model
from footfall.flownet.pairs import Pairs
from footfall.flownet.projection import Projection, project
from footfall.flownet.views import Moment, View, frame_views, read_moments
from footfall.flownet.workers import Workers
from footfall.progress import Progress
from footfall.scene import Scene
from footfall.scene.grid import Grid

_MOST_LOOKS = 4
_NEAR_LABEL = 0.5
_PERSONAL_SPACE = 0.55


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
    """A frozen encoder runs here, once, on a few looks of each frame; else pictures are kept."""

    def __init__(self, scene: Scene, pairs: Pairs, model: Model, device: torch.device) -> None:
        self.scene, self.device, self.radius = scene, device, model.network.radius
        self.settings = settings = model.network.settings
        self.framings = frame_views(scene, settings)
        self.grid = floor_grid(scene, settings, model.step_seconds)
        self.fine = Grid.covering(scene.tracked.buffer(0.5).bounds, self.grid.cell / 2)
        self.live = live_cells(scene, self.fine)
        self.inside = shapely.intersects_xy(scene.area, *np.moveaxis(self.fine.centres(), -1, 0))
        self.spots = self.fine.centres()[self.live & self.inside]
        pixels = sum(framing.view.usable.size for framing in self.framings)
        room = int(settings.memory / pixels / (3 if settings.train_encoder else 2 * CHANNELS / STRIDE**2))
        self.pairs = pairs.at_most(room)
        varied = settings.augment and not settings.train_encoder
        self.look_count = min(max(room // len(self.pairs.times), 1), _MOST_LOOKS) if varied else 1

    def load(self, encoder: Encoder, rng: np.random.Generator, progress: Progress) -> None:
        count = len(self.pairs.times)
        self.looks: list[list[Look | None]] = [
            [None] + [random_look(f.view, rng, look % 2 == 1) for look in range(1, self.look_count)]
            for f in self.framings
        ]
        self.stores: dict[tuple[int, int], Tensor] = {}
        self.present = np.zeros((len(self.framings), count), bool)
        with Workers(self.device) as workers:
            moments = read_moments(self.framings, self.pairs.times)
            for index, (present, kept) in enumerate(workers.map(partial(self._keep, encoder), moments)):
                self.present[:, index] = present
                for key, values in kept.items():
                    if index == 0:
                        self.stores[key] = values.new_empty(count, *values.shape)
                    self.stores[key].view(torch.uint8).numpy()[index] = values.view(torch.uint8).numpy()
                progress("Reading labelled frames", index + 1, count)

    @torch.no_grad()
    def _keep(self, encoder: Encoder, moment: Moment) -> tuple[np.ndarray, dict[tuple[int, int], Tensor]]:
        kept = {}
        for view, picture in enumerate(moment.pictures):
            for number, look in enumerate(self.looks[view]):
                if self.settings.train_encoder:
                    kept[view, number] = torch.from_numpy(picture)
                    continue
                with mixed_precision(self.device):
                    features = encoder(as_tensor((look(picture) if look else picture)[None], self.device))
                kept[view, number] = features[0].permute(1, 2, 0).bfloat16().contiguous().cpu()
        return moment.present, kept

    def draw(self, index: int, rng: np.random.Generator) -> Sample:
        settings, pair = self.settings, self.pairs.pairs[index]
        people = [self.pairs.people[moment] for moment in pair]
        guests = self._guests(pair, rng)
        shown = [self._show(view, pair, guests, rng) for view in range(len(self.framings))]
        if guests is not None:
            people = [np.concatenate([self._people(a), self._people(b)]) for a, b in zip(pair, guests, strict=True)]
        grid, heights = self.grid, np.array(settings.heights)
        present = self.present[:, pair].copy()
        if settings.augment and settings.crop:
            crowd = people[0] if people[0] is not None and len(people[0]) else self.spots
            around = rng.choice(crowd if rng.random() < 0.85 else self.spots)
            grid = random_patch(around, grid.cell, settings.crop, rng)
            heights = heights * np.exp(rng.uniform(-0.07, 0.07))
        if settings.augment:
            kept = rng.random(len(present)) >= settings.view_dropout
            present &= kept[:, None] | ~kept.any()
        centres = grid.centres()
        projections = [project(view, grid, heights, self.device) for view, _ in shown]
        seen = np.zeros((2, centres.size // 2), bool)
        for projection, there in zip(projections, present, strict=True):
            seen[:, projection.cells.cpu().numpy()] |= there[:, None]
        live = self.fine.look_up(self.live, centres)
        inside = self.fine.look_up(self.inside, centres)
        labels, known = np.zeros((2, 2, *grid.shape), np.float32)
        for side, positions in enumerate(people):
            if positions is not None:
                labels[side] = label_map(positions, grid, settings.label_spread)
                # Outside the area a label says where someone is, but not that nobody else is there.
                near = label_map(positions, grid, _NEAR_LABEL) > np.exp(-0.5)
                known[side] = (inside | near) & live & seen[side].reshape(grid.shape)
        inputs = [tensor for _, tensor in shown]
        border = border_cells(live, self.radius)
        return Sample(inputs, projections, present, grid, labels, known, live, border)

    def _people(self, moment: int) -> np.ndarray:
        people = self.pairs.people[moment]
        assert people is not None
        return people

    def _guests(self, pair: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
        """Sometimes choose another pair whose people fit in among this one's."""
        if not self.settings.augment or rng.random() >= self.settings.crowding:
            return None
        for other in self.pairs.pairs[rng.integers(len(self.pairs.pairs), size=12)]:
            other = other[:: rng.choice([-1, 1])]
            if any(self.pairs.people[moment] is None for moment in (*pair, *other)):
                continue
            gaps = (self._people(a)[:, None] - self._people(b) for a, b in zip(pair, other, strict=True))
            apart = all((np.linalg.norm(gap, axis=2) > _PERSONAL_SPACE).all() for gap in gaps)
            if apart and self.present[:, other].all():
                return other
        return None

    def _show(
        self, number: int, pair: np.ndarray, guests: np.ndarray | None, rng: np.random.Generator
    ) -> tuple[View, Tensor]:
        view, choice = self.framings[number].view, int(rng.integers(self.look_count))
        store, look = self.stores[number, choice], self.looks[number][choice]
        if self.settings.train_encoder:
            pictures = store.numpy()[pair]
            look = random_look(view, rng, mirrored=False) if self.settings.augment else None
            return look.view if look else view, as_tensor(np.stack(list(map(look, pictures))) if look else pictures, self.device)
        view, features = look.view if look else view, store.index_select(0, torch.from_numpy(pair))
        if guests is not None:
            shape = (store.shape[1], store.shape[2])
            for side in range(2):
                own, other = (depth_map(view, self._people(p[side]), STRIDE, shape) for p in (pair, guests))
                nearer = torch.from_numpy(other < own)
                features[side][nearer] = store[guests[side]][nearer]
        return view, features.to(self.device).permute(0, 3, 1, 2)
