"""From a step's occupancy and flow to people."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from footfall.flownet.inference.basins import people_by_mass
from footfall.flownet.model.flow import moves, neighbourhood
from footfall.flownet.settings import Settings

_FAINTEST = 0.06
_PAPER_TOP = 200
_PAPER_LEAST_CONTRAST = 0.05
_AROUND = moves(1)


@dataclass(frozen=True, eq=False)
class Peaks:
    """The people in one occupancy map."""

    cells: np.ndarray
    """(n, 2) whole cells."""
    place: np.ndarray
    """(n, 2) in cells, with fractions."""
    score: np.ndarray


def find_peaks(occupancy: np.ndarray, settings: Settings, cell: float) -> Peaks:
    """Find the people in an occupancy map with cells of `cell` metres.

    They are counted by mass, unless motion reweighting has inflated it. Then local maxima are
    refined within their cells, and scored by their 3 x 3 mass over that of a label. The paper keeps
    the upper two-means cluster of the maxima, in whole cells.
    """
    if settings.decoding == "sub-cell" and not settings.motion_weight:
        whole = 2 * np.pi * (settings.label_spread / cell) ** 2 or 1.0
        found = people_by_mass(occupancy, whole)
        cells, split = found[:, :2].round().astype(int), found[:, 3] > 1
        place = np.where(split[:, None], found[:, :2], _summits(occupancy, cells))
        return Peaks(cells, place, np.minimum(found[:, 2] - settings.split_doubt * split, 1))
    highest = cv2.dilate(occupancy, np.ones((3, 3), np.uint8))
    least = 0 if settings.decoding == "two-means" else _FAINTEST
    cells = np.argwhere((occupancy >= highest) & (occupancy > least))
    # Of equal neighbours only the first is a peak.
    earlier = _around(occupancy, cells)[:, :4].max(1, initial=0)
    cells = cells[earlier < occupancy[tuple(cells.T)]]
    height = occupancy[tuple(cells.T)]
    if settings.decoding == "two-means":
        top = np.argsort(-height, kind="stable")[:_PAPER_TOP]
        kept = top[: upper_cluster(height[top])]
        return Peaks(cells[kept], cells[kept].astype(float), np.minimum(height[kept], 1))
    whole = np.exp(-0.5 * (np.arange(-1, 2) * cell / max(settings.label_spread, 1e-3)) ** 2).sum()
    score = _around(occupancy, cells).sum(1) / whole**2
    return Peaks(cells, _summits(occupancy, cells), np.minimum(score, 1))


def _summits(occupancy: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Refine local maxima by a parabola through the logarithm, which is exact for a bell."""
    window = _around(occupancy, cells).reshape(-1, 3, 3)
    profile = np.log(np.stack([window.sum(2), window.sum(1)], 1) + 1e-6)
    low, middle, high = np.moveaxis(profile, -1, 0)
    shift = (high - low) / np.maximum(2 * (2 * middle - low - high), 1e-3)
    return cells + shift.clip(-0.75, 0.75)


def upper_cluster(descending: np.ndarray) -> int:
    """Split scores by two-means, exactly, and return how many are in the upper cluster."""
    if len(descending) < 2:
        return int((descending > _PAPER_LEAST_CONTRAST).sum())
    count = np.arange(1, len(descending))
    total = np.cumsum(descending, dtype=float)
    contrast = total[:-1] / count - (total[-1] - total[:-1]) / count[::-1]
    best = np.argmax(count * count[::-1] * contrast**2)
    return int(count[best]) if contrast[best] > _PAPER_LEAST_CONTRAST else 0


def displacement(
    flow: Callable[[np.ndarray], np.ndarray],
    peaks: Peaks,
    shape: tuple[int, int],
    settings: Settings,
    radius: int,
) -> np.ndarray:
    """Return each person's move in cells. `flow` gives that from any flat cells of the grid."""
    cells = np.ravel_multi_index(tuple(peaks.cells.T), shape)
    if settings.decoding == "two-means":
        return moves(radius)[flow(cells).argmax(1)].astype(float)
    around = neighbourhood(shape, 1)
    shares = (flow(around.ends[cells]) * around.on_grid[cells, :, None]).sum(1)
    return shares @ moves(radius) / np.maximum(shares.sum(1, keepdims=True), 1e-9)


def _around(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return the values at the nine cells around each, with 0 off the grid."""
    near = cells[:, None] + _AROUND
    held = np.clip(near, 0, np.array(values.shape[:2]) - 1)
    found = values[held[..., 0], held[..., 1]]
    found[(held != near).any(2)] = 0
    return found
