"""Tiles: parts of a picture, enlarged by perspective until their people are large enough."""

from itertools import product
from typing import NamedTuple

import numpy as np

from footfall.core.config.teacher import TilingConfig
from footfall.core.view_boxes import ViewBoxes
from footfall.geometry.camera import Size
from footfall.scene import Scene
from footfall.scene.coverage import people_bounds, person_pixels, points_within
from footfall.scene.source import CameraSource

_WHOLE_PIXELS = (576 * 432, 1024 * 576)
_MOST_SCALE = 4.0
_CUT, _CLEAR = 3.0, 24.0
"""Pixels from a tile's inner edge within which a box is cut, and beyond which it is unaffected."""


class Tile(NamedTuple):
    """A camera's picture is resized to `scaled`, and then cut to `window` if there is one."""

    source: CameraSource
    scaled: Size
    window: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom."""

    @property
    def edges(self) -> np.ndarray:
        """The window, in the scaled picture's pixels."""
        return np.array(self.window or (0, 0, *self.scaled))

    @property
    def scale(self) -> np.ndarray:
        """The tile's pixels to one of the camera's, for each of a box's edges."""
        return np.tile(np.divide(self.scaled, self.source.camera.size), 2)

    @property
    def pixels(self) -> int:
        """How many the detector is shown."""
        return int(np.prod(self.edges[2:] - self.edges[:2]))

    def cut(self, picture: np.ndarray) -> np.ndarray:
        """Take a picture of the size `scaled`."""
        left, top, right, bottom = self.edges
        return picture[top:bottom, left:right]


def whole_picture(source: CameraSource) -> Tile:
    """Return all of a picture, at a size that detectors learnt on. It needs no calibration."""
    pixels = np.prod(source.camera.size)
    return Tile(source, _scaled(source, np.sqrt(np.clip(1.5 * pixels, *_WHOLE_PIXELS) / pixels)))


def plan_bands(scene: Scene, source: CameraSource, config: TilingConfig) -> list[list[Tile]]:
    """Return the tiles of each band of the floor on which people are small, the farthest first."""
    area, tracked = (points_within(floor) for floor in (scene.area, scene.tracked))
    area, tracked = area[source.sees(area)], tracked[source.sees(tracked)]
    if not len(area):
        return []
    sizes, whole = person_pixels(source.camera, tracked), whole_picture(source).scale[0]
    smallest, largest = np.quantile(person_pixels(source.camera, area), (0.02, 1))
    smallest = max(smallest, config.person / _MOST_SCALE)
    while True:
        bands, low, above = [], smallest, 0.0
        while low < largest and (scale := config.person / low) > config.least_gain * whole:
            high = min(low * config.band, config.person / whole)
            if len(floor := tracked[(sizes >= above) & (sizes < high)]):
                bands.append(_tiles(source, floor, scale, high * scale, config))
            low = above = low * config.band
        if sum(tile.pixels for band in bands for tile in band) <= config.most_pixels:
            return bands
        smallest *= 1.1


def _tiles(
    source: CameraSource, floor: np.ndarray, scale: float, tallest: float, config: TilingConfig
) -> list[Tile]:
    """Cover the people on some floor with tiles that overlap by a person, so each is in one."""
    scaled = _scaled(source, scale)
    bounds = people_bounds(source.camera, floor) * scaled / source.camera.size
    lows, highs = np.maximum(bounds[0] - _CLEAR, 0), np.minimum(bounds[1] + _CLEAR, scaled)
    spans = []
    # The floor's image is seldom a tile tall, so a taller tile saves a second row.
    sides, overlaps = (config.side, 1.25 * config.side), (0.55 * tallest, 1.15 * tallest)
    for low, high, side, overlap in zip(lows, highs, sides, overlaps, strict=True):
        count = max(int(np.ceil((high - low - overlap) / (side - overlap))), 1)
        length = min(int(np.ceil(((high - low - overlap) / count + overlap) / 16)) * 16, int(high))
        starts = np.linspace(low, high - length, count + 1 if count == 1 else count)[-count:]
        spans.append([(int(start), int(start) + length) for start in starts])
    return [Tile(source, scaled, (x[0], y[0], x[1], y[1])) for x, y in product(*spans)]


def _scaled(source: CameraSource, scale: float) -> Size:
    width, height = np.ceil(np.multiply(source.camera.size, scale) / 16) * 16
    return int(width), int(height)


def merge_tiles(tiles: list[Tile], found: list[ViewBoxes], config: TilingConfig) -> ViewBoxes:
    """Keep each box only from the tile that shows its place best. NMS is left to do."""
    parts = []
    for number, boxes in enumerate(found):
        fitness = np.array([_fitness(tile, boxes.edges, config) for tile in tiles])
        parts.append(boxes[fitness.argmax(0) == number].at(found[0].times)[0])
    step, edges, score = map(
        np.concatenate, zip(*((part.step, part.edges, part.score) for part in parts), strict=True)
    )
    return ViewBoxes(found[0].times, step, edges, score)[np.argsort(step, kind="stable")]


def _fitness(tile: Tile, edges: np.ndarray, config: TilingConfig) -> np.ndarray:
    """Return how well a tile shows each box: 0 if it cuts it, up to 1 if large and well inside."""
    edges, window = edges * tile.scale, tile.edges
    inner = window != (0, 0, *tile.scaled)
    clearance = ((edges - window) * (1, 1, -1, -1)).min(1, where=inner, initial=np.inf)
    size = np.minimum((edges[:, 3] - edges[:, 1]) / config.ample, 1)
    # Between equals, the larger scale wins.
    return (clearance > _CUT) * (size**2 * np.minimum(clearance / _CLEAR, 1) + 1e-6 * tile.scale[0])
