"""Augmentation. Whatever moves a picture moves its camera too, so the geometry stays true."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from footfall.flownet.model.views import EncoderView
from footfall.geometry.grid import Grid

_ROUNDING = np.array([64, 32])
"""Crops keep to a few sizes, as each one compiles kernels of its own."""
_CONTEXT = 12
"""Pixels kept around those that are read."""


@dataclass(frozen=True, eq=False)
class Crop:
    """A part of a view, perhaps zoomed and mirrored."""

    view: EncoderView
    affine: np.ndarray

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        size = self.view.camera.size
        return cv2.warpAffine(picture, self.affine[:2], size, borderMode=cv2.BORDER_REPLICATE)


def random_crop(view: EncoderView, read: np.ndarray | None, rng: Generator, varied: bool) -> Crop:
    """Return a crop that holds the (n, 2) pixels `read`; with none, one of the view's size."""
    size, zoom, shift = np.array(view.camera.size), np.ones(2), np.zeros(2)
    if varied and rng.random() > 0.25:  # The rest are as sharp as tracking has them.
        zoom = np.exp(rng.uniform(-0.12, 0.16) + rng.uniform(-0.06, 0.06, 2))
    if read is None:
        shift = rng.uniform(size=2) * size * (1 - zoom)
    else:
        low = np.maximum(read.min(0) - _CONTEXT, 0) * zoom
        span = np.minimum(read.max(0) + _CONTEXT, size) * zoom - low
        size = np.ceil(span / _ROUNDING).astype(int) * _ROUNDING
        # A crop ends where the picture does, as the encoder treats an edge in a way of its own.
        spare = np.array(view.camera.size) * zoom - size
        start = np.clip(low - rng.uniform(size=2) * (size - span), *np.sort([0 * spare, spare], 0))
        shift = -np.round(start)
    affine = np.array([[zoom[0], 0, shift[0]], [0, zoom[1], shift[1]], [0, 0, 1]])
    if varied and read is not None and rng.random() < 0.5:
        affine = np.array([[-1, 0, size[0] - 1], [0, 1, 0], [0, 0, 1]]) @ affine
    return Crop(view.warped(affine, (int(size[0]), int(size[1]))), affine)


def relit(picture: np.ndarray, rng: Generator, strongly: bool) -> np.ndarray:
    """Change the gain, tint and gamma; if `strongly`, as night, lamps or a poor camera would."""
    gain, tint, gamma = (1.4, 0.35, 0.6) if strongly else (0.3, 0.08, 0.3)
    if strongly and rng.random() < 0.4:
        # An infrared picture weighs the colours in its own way.
        weights = np.tile(rng.dirichlet((3, 3, 1.5)), (3, 1))
        picture, tint = cv2.transform(picture, weights), 0.0
    if strongly and rng.random() < 0.4:
        picture = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.5, 1.3))
    levels = np.linspace(0, 1, 256)[:, None, None] ** np.exp(rng.uniform(-gamma, gamma))
    levels = levels * np.exp(rng.uniform(-gain, 0.2) + rng.uniform(-tint, tint, 3))
    picture = cv2.LUT(picture, np.clip(255 * levels, 0, 255).astype(np.uint8))
    if strongly and rng.random() < 0.6:
        noise = rng.integers(-128, 128, picture.shape, np.int8)
        picture = cv2.addWeighted(picture, 1, noise, rng.uniform(0.02, 0.12), 0, dtype=cv2.CV_8U)
    if strongly and rng.random() < 0.3:
        quality = int(rng.integers(12, 60))
        _, packed = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return picture


def sunlit(pictures: np.ndarray, rng: Generator) -> np.ndarray:
    """Shade a random polygon and brighten the rest, alike in (n, height, width, 3) pictures."""
    corners = rng.uniform(-0.3, 1.3, (4, 2)) * pictures.shape[2:0:-1]
    shade = cv2.fillPoly(np.zeros(pictures.shape[1:3], np.uint8), [corners.astype(np.int32)], (1,))
    dark, bright = rng.uniform(0.35, 0.8), rng.uniform(1, 1.5)
    lit = [cv2.convertScaleAbs(picture, alpha=bright) for picture in pictures]
    for own, picture in zip(lit, pictures, strict=True):
        cv2.copyTo(cv2.convertScaleAbs(picture, alpha=dark), shade, own)
    return np.stack(lit)


def random_patch(grid: Grid, around: np.ndarray, side: int, rng: Generator, turn: float) -> Grid:
    """Return a square patch that holds `around`: turned up to `turn` degrees, or of whole cells."""
    cells = grid.to_cells(around) + rng.uniform(-0.3, 0.3, 2) * side
    if not turn:
        return Grid(grid.to_metres(cells.round() + (side - 1) % 2 / 2), grid.axes, (side, side))
    angle = np.radians(rng.uniform(-turn, turn))
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return Grid(grid.to_metres(cells), axes @ grid.axes, (side, side))
