"""P of Eq. 4: reading the views' features at the cells of the floor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.flownet.model.encoder import STRIDE
from footfall.flownet.model.views import EncoderView
from footfall.geometry.grid import Grid

EXTRA_CUES = 4


class Projection(NamedTuple):
    """Bilinear taps, in a row for each cell that a view sees, so a camera costs what it covers.

    They read a table of every view's features, one view after another. The last row is blank.
    """

    taps: np.ndarray
    """(rows, heights, 4) indices into the table."""
    weights: np.ndarray
    cues: np.ndarray
    """(rows, heights + 4): the heights in view, a person's size, and the ray's direction."""
    view: np.ndarray
    """(rows,) the view of each."""
    slots: np.ndarray
    """(slots, grid rows, grid columns): the rows of each cell."""

    def masks(self, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From (views, frames) flags, return each row's flag, and each cell's 1 / views."""
        rows = np.append(present, 0 * present[:1], axis=0).astype(np.float32).T[:, self.view]
        return rows[..., None], 1 / np.maximum(rows[:, self.slots].sum(1, keepdims=True), 1)

    def seen(self, present: np.ndarray) -> np.ndarray:
        """Mark, for each frame, the cells that some present view sees."""
        return self.masks(present)[0][:, self.slots, 0].any(1)


def feature_shape(view: EncoderView) -> tuple[int, int]:
    """Return the rows and columns of a view's features."""
    width, height = view.camera.size
    return -(-height // STRIDE), -(-width // STRIDE)


def project(
    views: Sequence[EncoderView], grid: Grid, heights: np.ndarray, pooled: bool
) -> Projection:
    """Return the taps that read the features at `heights` metres above each cell.

    Stacked views have a slot each. Pooled ones take the first that is free.
    """
    floor = grid.centres().reshape(-1, 2)
    cells, taps, weights, cues = zip(*(_read(v, grid, floor, heights) for v in views), strict=True)
    starts = np.cumsum([0, *(np.prod(feature_shape(view)) for view in views)])
    taps = tuple(own + start for own, start in zip(taps, starts, strict=False))
    counts = list(map(len, cells))
    depth = np.bincount(np.concatenate(cells)).max(initial=1) if pooled else len(views)
    slots, free = np.full((depth, len(floor)), sum(counts)), np.zeros(len(floor), int)
    for number, own in enumerate(cells):
        slots[free[own] if pooled else number, own] = sum(counts[:number]) + np.arange(len(own))
        free[own] += 1
    rows = (
        np.concatenate([*part, np.zeros((1, *part[0].shape[1:]), part[0].dtype)])
        for part in (taps, weights, cues)
    )
    view = np.repeat(np.arange(len(views) + 1), [*counts, 1])
    return Projection(next(rows), next(rows), next(rows), view, slots.reshape(-1, *grid.shape))


def _read(
    view: EncoderView, grid: Grid, floor: np.ndarray, heights: np.ndarray
) -> tuple[np.ndarray, ...]:
    pixels, visible = view.project(floor[:, None], heights)
    cells = np.flatnonzero(visible.any(1))
    pixels, visible = pixels[cells], visible[cells]
    limit = np.array(feature_shape(view)[::-1]) - 1
    place = np.clip(pixels / STRIDE, 0, limit)
    low = place.astype(np.int64)
    high, (right, down) = np.minimum(low + 1, limit), np.moveaxis(place - low, -1, 0)
    taps = [y[..., 1] * (limit[0] + 1) + x[..., 0] for y in (low, high) for x in (low, high)]
    weights = [y * x * visible for y in (1 - down, down) for x in (1 - right, right)]
    rays = view.camera.rays(floor[cells])
    distance = np.linalg.norm(rays, axis=1)
    focal = np.sqrt(abs(np.linalg.det(view.camera.intrinsics)))
    steepness = -(rays @ view.camera.pose[:, 2]) / distance
    bearing = rays @ view.camera.pose[:, :2] @ grid.axes.T / (grid.cell * distance[:, None])
    cues = np.column_stack([visible, np.log(focal / distance / 40), 3 * steepness - 1, bearing])
    return cells, np.stack(taps, -1), np.stack(weights, -1, dtype="f4"), cues.astype("f4")
