"""Augmentation. Whatever moves a picture moves its camera too, so the geometry stays true."""

from dataclasses import dataclass

import cv2
import numpy as np

from footfall.core.body import HEIGHT, WIDTH
from footfall.flownet.model.views import EncoderView
from footfall.geometry.grid import Grid

_BODY_RADIUS = 0.6 * WIDTH


@dataclass(frozen=True, eq=False)
class Augmentation:
    """A view that is cropped, perhaps mirrored, and lit differently."""

    view: EncoderView
    affine: np.ndarray
    colours: np.ndarray
    """(256, 1, 3): a look-up table."""

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        size = self.view.camera.size
        moved = cv2.warpAffine(picture, self.affine[:2], size, borderMode=cv2.BORDER_REPLICATE)
        return cv2.LUT(moved, self.colours)


def random_augmentation(
    view: EncoderView, rng: np.random.Generator, mirrored: bool
) -> Augmentation:
    """Draw a zoom, a shift, a colour gain and a gamma."""
    size = view.camera.size
    zoom = np.exp(rng.uniform(-0.12, 0.2) + rng.uniform(-0.06, 0.06, 2))
    shift = rng.uniform(size=2) * size * (1 - zoom)
    affine = np.array([[zoom[0], 0, shift[0]], [0, zoom[1], shift[1]], [0, 0, 1]])
    if mirrored:
        affine = np.array([[-1, 0, size[0] - 1], [0, 1, 0], [0, 0, 1]]) @ affine
    usable = cv2.warpAffine(view.usable.view(np.uint8), affine[:2], size, flags=cv2.INTER_NEAREST)
    gain = np.exp(rng.uniform(-0.3, 0.2) + rng.uniform(-0.08, 0.08, 3))
    levels = np.linspace(0, 1, 256)[:, None, None] ** np.exp(rng.uniform(-0.3, 0.3))
    colours = np.clip(255 * levels * gain, 0, 255).astype(np.uint8)
    return Augmentation(EncoderView(view.camera.warped(affine, size), usable > 0), affine, colours)


def random_patch(
    grid: Grid, around: np.ndarray, side: int, rng: np.random.Generator, turned: bool
) -> Grid:
    """Return a square patch that holds `around`: turned and mirrored, or of whole cells."""
    cells = grid.to_cells(around) + rng.uniform(-0.3, 0.3, 2) * side
    if not turned:
        return Grid(grid.to_metres(cells.round() + (side - 1) % 2 / 2), grid.axes, (side, side))
    angle = rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    axes[0] *= rng.choice([-1, 1])
    return Grid(grid.to_metres(cells), axes * grid.cell, (side, side))


def depth_map(
    view: EncoderView, people: np.ndarray, stride: int, shape: tuple[int, int]
) -> np.ndarray:
    """Return the metres to the nearest person at each feature; infinite where there is none."""
    bearings = np.arange(8) * np.pi / 4
    around = _BODY_RADIUS * np.column_stack([np.cos(bearings), np.sin(bearings)])
    heights = np.array([0, HEIGHT / 2, HEIGHT + 0.1])
    pixels, visible = view.camera.project((people[:, None] + around)[:, :, None], heights)
    distances = np.linalg.norm(view.camera.rays(people), axis=1)
    depth = np.full(shape, np.inf, np.float32)
    for person in np.flatnonzero(visible.any((1, 2))):
        corners = pixels[person].reshape(-1, 2) / stride
        left, top = np.maximum(np.floor(corners.min(0)), 0).astype(int)
        right, bottom = np.ceil(corners.max(0)).astype(int) + 1
        box = depth[top:bottom, left:right]
        np.minimum(box, distances[person], out=box)
    return depth
