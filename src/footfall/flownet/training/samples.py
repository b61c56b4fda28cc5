"""Drawing augmented pairs of frames, with their labels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator

from footfall.core.body import HEIGHT
from footfall.flownet.model.file import Model
from footfall.flownet.model.floor import border_cells, floor_grid
from footfall.flownet.model.projection import Projection, project
from footfall.flownet.model.views import Band
from footfall.flownet.training.augment import Crop, random_crop, random_patch, relit, sunlit
from footfall.flownet.training.clutter import cluttered
from footfall.flownet.training.losses import label_map
from footfall.flownet.training.mining import HardNegatives
from footfall.flownet.training.pasting import Paster
from footfall.flownet.training.pictures import Pictures
from footfall.geometry.grid import Grid
from footfall.scene import Scene

_NEAR_LABEL = 0.5
_NEAR_IGNORED = 0.8
_CLEAR = 1.5
"""Metres from everyone, beyond which occupancy is the background's doing."""
_BODY = np.linspace(0, HEIGHT, 4)
_AROUND_A_PERSON = 0.75
"""The share of patches put where someone is. The rest learn the clutter where nobody goes."""
_HARDER = 2.5
"""Those lose a view, or have quite another light, this many times as often."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A pair of frames."""

    grid: Grid
    pictures: list[np.ndarray]
    """Each view's two, as (2, height, width, 3) RGB bytes."""
    projection: Projection
    present: np.ndarray
    labels: np.ndarray
    known: np.ndarray
    live: np.ndarray
    border: np.ndarray
    clear: np.ndarray
    """The cells that are known to be far from everyone."""
    stress: np.ndarray
    """Each cell's weight in the loss on occupancy."""
    negatives: HardNegatives


class Sampler:
    """Draws training samples from the labelled frames."""

    def __init__(self, scene: Scene, pictures: Pictures, model: Model) -> None:
        self.pictures, self.pairs, self.settings = pictures, pictures.pairs, model.header.settings
        self.radius = model.network.radius
        self.grid = floor_grid(scene, self.settings, model.header.step_seconds)
        self.fine = Grid.covering(scene.tracked.buffer(0.5).bounds, self.grid.cell / 2)
        self.live = scene.live_cells(self.fine)
        self.inside = shapely.intersects_xy(scene.area, *np.moveaxis(self.fine.centres(), -1, 0))
        usable = self.fine.look_up(self.live & self.inside, self.grid.centres())
        self.negatives = [HardNegatives(self.grid, usable) for _ in range(len(scene.sources) + 1)]
        """With each camera away, and with none: one view can hide another's mistakes."""
        pastes = self.settings.augment and self.settings.crowding
        self.paster = Paster(pictures, self.settings) if pastes else None

    def draw(self, index: int, rng: Generator) -> Sample:
        """Return pair `index` on a random patch of floor, augmented as the settings say."""
        settings, pair = self.settings, self.pairs.pairs[index]
        people, ignored = ([of[n] for n in pair] for of in (self.pairs.people, self.pairs.ignored))
        grid, heights, present = (
            self.grid,
            np.array(settings.heights),
            self.pictures.present[:, pair],
        )
        peopled = len(people[0]) and rng.random() < _AROUND_A_PERSON
        harder = 1 if peopled else _HARDER
        if settings.augment:
            heights = heights * np.exp(rng.uniform(-0.07, 0.07))
            kept = rng.random(len(present)) >= harder * settings.view_dropout
            present &= kept[:, None] | ~kept.any()
        negatives = self.negatives[np.append(present.any(1), False).argmin()]
        if settings.crop:
            around = rng.choice(people[0]) if peopled else negatives.draw(rng)
            turn = settings.turn * settings.augment
            grid = random_patch(grid, around, settings.crop, rng, turn)
        floor = grid.centres()
        live, inside = (self.fine.look_up(mask, floor) for mask in (self.live, self.inside))
        pasted = np.empty((2, 0, 2))
        if self.paster and rng.random() < settings.crowding and self.pairs.labelled[pair].all():
            pasted = self.paster.place(index, floor[live], rng)
        views = self._crops(pair, pasted, floor, present, harder * settings.relighting, rng)
        cameras, crops, pictures = zip(*views, strict=True)
        projection = project([c.view for c in crops], grid, heights, settings.views == "pooled")
        present = present[list(cameras)]
        people = [np.concatenate(both) for both in zip(people, pasted, strict=True)]
        labels = np.stack([label_map(side, grid, settings.label_spread) for side in people])
        near, unsure = (
            np.stack([label_map(side, grid, reach) for side in places]) > np.exp(-0.5)
            for places, reach in ((people, _NEAR_LABEL), (ignored, _NEAR_IGNORED))
        )
        # Outside the area a label says where someone is, but not that nobody else is found.
        known = (near | inside & ~unsure) & live & projection.seen(present)
        known &= self.pairs.labelled[pair, None, None]
        maps = labels[:, None], known[:, None], live, border_cells(live, self.radius)
        clear = known.all(0) & (label_map(np.vstack(people + ignored), grid, _CLEAR) < np.exp(-0.5))
        stress = 1 + settings.mining_weight * negatives.excess(floor)
        return Sample(grid, list(pictures), projection, present, *maps, clear, stress, negatives)

    def _crops(
        self,
        pair: np.ndarray,
        pasted: np.ndarray,
        floor: np.ndarray,
        present: np.ndarray,
        relighting: float,
        rng: Generator,
    ) -> Iterator[tuple[int, Crop, np.ndarray]]:
        """Yield the camera, the crop and its two pictures, for each band that shows some floor."""
        settings, sparse = self.settings, floor[1::3, 1::3].reshape(-1, 1, 2)
        cropping = settings.crop and settings.views == "pooled" and not settings.train_encoder
        wanted: list[list[tuple[Band, np.ndarray | None]]] = []
        for framing, found in zip(self.pictures.framings, present, strict=True):
            read = [band.view.project(sparse, _BODY) for band in framing.bands]
            wanted.append([
                (band, pixels[visible] if cropping else None)
                for band, (pixels, visible) in zip(framing.bands, read, strict=True)
                if not cropping or (found.any() and visible.any())
            ])  # fmt: skip
        if not any(wanted):  # The layers need some view, even if it shows nothing of the patch.
            wanted[0].append((self.pictures.framings[0].bands[0], np.zeros((1, 2))))
        for camera, bands in enumerate(wanted):
            both = [self.pictures.frames[camera][frame] for frame in pair]
            if self.paster and pasted.size and bands:
                both = self.paster.paste(camera, pair, pasted, rng)
            if self.paster and bands and rng.random() < settings.clutter:
                pairs, framing = self.pairs, self.pictures.framings[camera]
                about = [*pasted, *(of[n] for of in (pairs.people, pairs.ignored) for n in pair)]
                empty, places = (
                    self.paster.donors[camera].backgrounds[pair[0]],
                    floor.reshape(-1, 2),
                )
                both = cluttered(both, empty, framing.view.camera, np.vstack(about), places, rng)
            strongly, light = rng.random() < relighting, rng.integers(2**32)
            for band, pixels in bands:
                crop = random_crop(band.view, pixels, rng, settings.augment)
                two = np.stack([crop(band.cut(picture)) for picture in both])
                if settings.augment and rng.random() < settings.clutter / 2:
                    two = sunlit(two, rng)
                tall = two.reshape(-1, *two.shape[2:])
                if settings.augment:
                    tall = relit(tall, np.random.default_rng(light), strongly)
                yield camera, crop, tall.reshape(2, -1, *tall.shape[1:])
