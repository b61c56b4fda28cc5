"""A simulated crowd, as the flow network would report it."""

import numpy as np

from footfall.core.detections import Appearance, Detections, FloorMaps
from footfall.core.tracks import Positions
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


def playground(fps, *, walkers=10, runners=3, seconds=60, side=16, seed=0):
    """Return detections with no velocities, and the truth. Runners go at 2.8 to 5.6 m/s."""
    rng, steps, faster = np.random.default_rng(seed), round(seconds * fps), 3.5
    slow = walk((side, side), walkers, steps, fps, rng)
    parts = [(slow.frame, slow.id, slow.xy)]
    if runners:  # Walkers on a smaller floor, enlarged and sped up.
        fast = walk((side / 2, side / 2), runners, steps, fps * 2 / faster, rng)
        parts.append((fast.frame, fast.id + 1000, 2 * fast.xy))
    crowd = Positions(*map(np.concatenate, zip(*parts, strict=True)))
    crowd = crowd[((crowd.xy > 0) & (crowd.xy < side)).all(1)]
    crowd = crowd[np.argsort(crowd.frame, kind="stable")]
    seen = crowd[rng.random(len(crowd)) > 0.07]
    xy, score = seen.xy + rng.normal(0, 0.08, seen.xy.shape), rng.uniform(0.6, 1, len(seen))
    inside = np.minimum(seen.xy, side - seen.xy).min(1)
    return Detections.at(np.arange(steps) / fps, seen.frame, xy, score, inside=inside), crowd
