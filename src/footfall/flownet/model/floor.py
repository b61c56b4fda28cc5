"""The grid that the network works on."""

import math

import cv2
import numpy as np

from footfall.flownet.settings import Settings
from footfall.geometry.grid import Grid
from footfall.scene import Scene


def floor_grid(scene: Scene, settings: Settings, step_seconds: float) -> Grid:
    """Cover the tracked floor with cells of `settings.cell` metres, or with a fixed number."""
    if (side := settings.grid_side) is None:
        return Grid.covering(scene.tracked.bounds, settings.cell, max(settings.scales))
    low, high = np.reshape(scene.tracked.bounds, (2, 2))
    cell = max(settings.cell, (high - low).max() / side, settings.top_speed * step_seconds)
    return Grid((low + high) / 2, np.array([[0, cell], [cell, 0]]), (side, side))


def neighbourhood_radius(settings: Settings, step_seconds: float) -> int:
    """Return the cells that a person can cross in a step: ceil(top speed * step / cell)."""
    if not settings.flow:
        return 0
    if settings.grid_side is not None:
        return 1
    return math.ceil(settings.top_speed * step_seconds / settings.cell - 1e-6)


def border_cells(live: np.ndarray, radius: int) -> np.ndarray:
    """Mark the cells that can be reached in one step from somewhere that is not live."""
    reach = np.ones((2 * radius + 1,) * 2, np.uint8)
    inner = cv2.erode(live.view(np.uint8), reach, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return live & (inner == 0)
