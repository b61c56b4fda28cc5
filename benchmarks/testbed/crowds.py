"""A simulated crowd, as the flow network would report it."""

import numpy as np

from footfall.core.detections import Appearance, Detections, FloorMaps
from footfall.geometry.grid import Grid
from footfall.simulation.crowd import walk

FPS, SIDE = 8, 12


def noisy_crowd(steps, people=20):
    """Return detections with jitter, a tenth missed, and a network's maps; and the truth."""
    rng = np.random.default_rng(0)
    crowd = walk((SIDE, SIDE), people, steps, FPS, rng)
    velocity = (np.roll(crowd.xy, -people, 0) - crowd.xy) * FPS
    inside = np.minimum(crowd.xy, SIDE - crowd.xy).min(1)
    kept = (inside > 0.5) & (rng.random(len(crowd)) > 0.1) & (crowd.frame < steps - 1)
    truth = crowd[inside > 0.5]
    crowd, velocity, count = crowd[kept], velocity[kept], kept.sum()
    xy = crowd.xy + rng.normal(0, 0.08, (count, 2))
    looks = rng.normal(size=(crowd.id.max() + 1, 1, 21))[crowd.id] + rng.normal(
        0, 2, (count, 3, 21)
    )
    grid = Grid.covering((0, 0, SIDE, SIDE), 0.4)
    depth = np.minimum(grid.centres(), SIDE - grid.centres()).min(2)
    flow = np.zeros((steps, *grid.shape, 3, 3), np.float16)
    maps = FloorMaps(grid, np.zeros(flow.shape[:3], np.float32), flow, depth)
    cells = np.round(grid.to_cells(xy)).astype(int)
    move = np.round(grid.to_cells(xy + velocity / FPS)).astype(int) - cells
    maps.flow[crowd.frame, *cells.T, *(move.clip(-1, 1) + 1).T] = 1
    ahead, behind = velocity + rng.normal(0, 0.3, (2, count, 2))
    detections = Detections(
        np.arange(steps) / FPS, crowd.frame, xy, rng.uniform(0.6, 1, count), ahead, behind,
        inside[kept] - 0.5, appearance=Appearance(looks, np.ones((count, 3))), maps=maps,
    )  # fmt: skip
    return detections, truth
