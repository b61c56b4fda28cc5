"""A view as points on its edges, which outlast any change of light and show nobody."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

from footfall.geometry.camera import Size

TILE = 16
"""The side, in a look's pixels, of the squares in which edges are compared."""
REACH = 6
"""A look is padded by this many pixels, so that its edges can be sought so far away."""
_LOOK_PIXELS = 192 * 144
_POINTS_A_TILE = 16
_FAINTEST = 10
"""Of Sobel's response, which is 8 times the levels a pixel."""
_LEVELS = np.round(255 * np.log1p(np.arange(256) / 64) / np.log1p(255 / 64)).astype(np.uint8)
"""Near to logarithms, so that an edge in the shade counts as one in the sun does."""
_SOFTENING, _LEAST_BEND, _LEAST_DETAIL = 1.5, 0.1, 16
_ACROSS_LESS_ALONG = np.tile(np.array([1, -1], np.float32) / _POINTS_A_TILE, _POINTS_A_TILE)
NEIGHBOURS = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])
_PROBES = np.vstack([NEIGHBOURS, [(5, 2), (-2, 5), (-5, -2), (2, -5)]])


def look_size(size: Size) -> Size:
    """Return the size at which a camera of this size is looked at: whole tiles, and few."""
    scale = min(np.sqrt(_LOOK_PIXELS / np.prod(size)), 1)
    width, height = (max(round(side * scale / TILE), 2) * TILE for side in size)
    return width, height


def picture_size(size: Size) -> Size:
    """Return a size to decode a camera's pictures at, with about the grain that a network gets."""
    width, height = look_size(size)
    scale = min(max(size[0] // width, 2), 4)
    return scale * width, scale * height


def reduced(picture: np.ndarray, size: Size) -> np.ndarray:
    """Return an RGB picture as grey levels of `size`."""
    grey, (width, height) = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), size
    # Halving averages, and is far quicker than averaging over areas of any other size.
    while grey.shape[1] > 3.5 * width:
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    return cv2.LUT(cv2.resize(cv2.resize(grey, (2 * width, 2 * height)), size), _LEVELS)


def padded(picture: np.ndarray, margin: int) -> np.ndarray:
    """Return a picture with zeros all around it."""
    return cv2.copyMakeBorder(picture, margin, margin, margin, margin, cv2.BORDER_CONSTANT)


def gradients(look: np.ndarray) -> np.ndarray:
    """Return Sobel's response as complex numbers, x + iy, with `REACH` zeros all around."""
    both = padded(cv2.merge(cv2.spatialGradient(look)), REACH)
    return both.astype(np.float32).view(np.complex64)[..., 0]


def has_detail(look: np.ndarray) -> bool:
    """Say whether a look has edges in more than a few tiles, and not only noise or shading."""
    soft = cv2.GaussianBlur(look, (7, 7), _SOFTENING)
    bends = cv2.Laplacian(soft, cv2.CV_16S, ksize=5), cv2.Laplacian(look, cv2.CV_16S)
    excess = np.abs(bends[0]) - 3 * np.abs(bends[1]) // 2  # Of noise, both are about as strong.
    tiles = cv2.resize(excess, None, None, 1 / TILE, 1 / TILE, cv2.INTER_AREA)
    return bool((tiles > _LEAST_DETAIL).mean() > 0.1)


class Comparison(NamedTuple):
    """A look held against a view's edges, tile by tile."""

    match: np.ndarray
    """How much better the edges fit where they are than some way off: up to 1, and 0 by chance."""
    strength: np.ndarray
    """The look's mean gradient on the edges."""
    sharpness: np.ndarray
    """The factor by which softening the look weakens them, less 1."""
    slippage: float
    """About how many pixels the edges have moved, up to 1."""


@dataclass(frozen=True, eq=False)
class Edges:
    """The strongest few edge pixels of each tile that has enough."""

    size: Size
    points: np.ndarray
    """(tiles, points, 2): column and row."""
    normals: np.ndarray
    """(tiles, points): the angle across each edge, in radians from 0 to pi."""

    @classmethod
    def of(cls, look: np.ndarray, usable: np.ndarray) -> Self:
        """Find the edges of a look, where it is `usable`."""
        gradient = gradients(look)[REACH:-REACH, REACH:-REACH]
        thin = cv2.Canny(look, _FAINTEST, _FAINTEST, L2gradient=True) > 0
        clear = cv2.erode(usable.view(np.uint8), np.ones((5, 5), np.uint8), borderValue=0)
        strength, (rows, columns) = np.abs(gradient) * thin * clear, look.shape
        tiles = np.arange(look.size).reshape(rows // TILE, TILE, -1, TILE).swapaxes(1, 2)
        index = tiles.reshape(-1, TILE**2)
        order = np.argsort(-strength.take(index), kind="stable")[:, :_POINTS_A_TILE]
        index = np.take_along_axis(index, order, 1)
        index = index[strength.take(index[:, -1]) > 0]
        points = np.stack(np.divmod(index, columns)[::-1], -1)
        return cls((columns, rows), points, np.angle(gradient.take(index)) % np.pi)

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def centres(self) -> np.ndarray:
        """(tiles, 2): the middle of each tile's points."""
        return self.points.mean(1)

    @cached_property
    def _turns(self) -> np.ndarray:
        return np.exp(-1j * self.normals).astype(np.complex64)

    @cached_property
    def _halves(self) -> np.ndarray:
        side = self.centres > np.median(self.centres, 0)
        return np.hstack([side, ~side]).astype(np.float32)

    @cached_property
    def _index(self) -> np.ndarray:
        return self._flat(self.points + REACH)

    def _flat(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[..., 1] * (self.size[0] + 2 * REACH) + pixels[..., 0]

    def support(self, gradient: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Return (shifts, tiles): the gradient across the edges less that along them.

        The edges are first moved by (n, 2) pixels. Which side is brighter does not matter, as it
        may change in infrared.
        """
        turned = gradient.take(self._index + self._flat(shifts)[:, None, None]) * self._turns
        return np.abs(turned.view(np.float32)) @ _ACROSS_LESS_ALONG

    def compare(self, look: np.ndarray) -> Comparison:
        """Hold a look against these edges."""
        gradient = gradients(look)
        found, support = gradient.take(self._index), self.support(gradient, _PROBES)
        soft = gradients(cv2.GaussianBlur(look, (7, 7), _SOFTENING)).take(self._index)
        # Along the softened gradient, to which noise adds nothing on average.
        sharpness = np.vecdot(soft, found).real / (np.vecdot(soft, soft).real + 1) - 1
        strength = np.abs(found).mean(1)
        support /= np.maximum(np.abs(support).max(0), strength) + 1
        # Each half of the picture apart, as a turn or a zoom moves them in opposite ways.
        middle, *around = support[:5] @ self._halves
        low, high = np.array(around[::2]), np.array(around[1::2])
        least = _LEAST_BEND * len(self) / 2
        slips = np.hypot(*(high - low) / np.maximum(2 * (2 * middle - low - high), least))
        return Comparison(
            support[0] - support[5:].mean(0), strength, sharpness, min(slips.max(), 1)
        )
