"""P of Eq. 4: reading a view's features at the cells of the floor."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from footfall.flownet.model.encoder import STRIDE
from footfall.flownet.model.views import EncoderView
from footfall.geometry.grid import Grid


@dataclass(frozen=True, eq=False)
class Projection:
    """Bilinear taps, for the cells that the view sees only, so a camera costs what it covers."""

    cells: Tensor
    """(n,) flat indices into the grid."""
    taps: Tensor
    """(n * heights, 4) flat indices into the features."""
    weights: Tensor
    cues: Tensor
    """(n, heights + 4): the heights in view, a person's size, and the ray's direction."""

    def __call__(self, features: Tensor) -> Tensor:
        """Turn (frames, channels, height, width) into (n, frames, heights * channels)."""
        frames, channels = features.shape[:2]
        table = features.permute(2, 3, 0, 1).reshape(-1, frames * channels).float()
        sampled = embedding_bag(self.taps, table, per_sample_weights=self.weights, mode="sum")
        heights = self.cues.shape[1] - EXTRA_CUES
        sampled = sampled.view(len(self.cells), heights, frames, channels)
        return sampled.transpose(1, 2).flatten(2)


EXTRA_CUES = 4


def project(view: EncoderView, grid: Grid, heights: np.ndarray, device: torch.device) -> Projection:
    """Return the taps that read a view's features at `heights` metres above each cell."""
    floor = grid.centres().reshape(-1, 2)
    pixels, visible = view.project(floor[:, None], heights)
    cells = np.flatnonzero(visible.any(1))
    pixels, visible = pixels[cells], visible[cells]
    limit = -(-np.array(view.camera.size) // STRIDE) - 1
    place = np.clip(pixels.reshape(-1, 2) / STRIDE, 0, limit)
    low = place.astype(np.int64)
    high, (right, down) = np.minimum(low + 1, limit), (place - low).T
    taps = [y[:, 1] * (limit[0] + 1) + x[:, 0] for y in (low, high) for x in (low, high)]
    weights = [y * x * visible.ravel() for y in (1 - down, down) for x in (1 - right, right)]
    rays = view.camera.rays(floor[cells])
    distance = np.linalg.norm(rays, axis=1)
    focal = np.sqrt(abs(np.linalg.det(view.camera.intrinsics)))
    steepness = -(rays @ view.camera.pose[:, 2]) / distance
    bearing = rays @ view.camera.pose[:, :2] @ grid.axes.T / (grid.cell * distance[:, None])
    cues = np.column_stack([visible, np.log(focal / distance / 40), 3 * steepness - 1, bearing])
    arrays = cells, np.stack(taps, 1), np.stack(weights, 1, dtype="f4"), cues.astype("f4")
    return Projection(*(torch.from_numpy(array).to(device) for array in arrays))
