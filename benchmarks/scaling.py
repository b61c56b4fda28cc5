"""Time and memory of each linker on a simulated crowd, and on one ten times as long."""

import time
import tracemalloc

import numpy as np

from footfall.detections import Appearance, Detections, FloorMaps
from footfall.linking import KSP, LINKERS, make_tracks
from footfall.scene.clock import Timeline
from footfall.scene.grid import Grid
from footfall.simulation.crowd import walk

FPS, SIDE, PEOPLE = 8, 12, 20


def noisy_crowd(steps):
    """Detections with jitter, a tenth of them missed, and the maps that a network would give."""
    rng = np.random.default_rng(0)
    crowd = walk((SIDE, SIDE), PEOPLE, steps, FPS, rng)
    velocity = (np.roll(crowd.xy, -PEOPLE, 0) - crowd.xy) * FPS
    inside = np.minimum(crowd.xy, SIDE - crowd.xy).min(1)
    kept = (inside > 0.5) & (rng.random(len(crowd)) > 0.1) & (crowd.frame < steps - 1)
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
    return Detections(
        np.arange(steps) / FPS, crowd.frame, xy, rng.uniform(0.6, 1, count), ahead, behind,
        inside[kept] - 0.5, appearance=Appearance(looks, np.ones((count, 3))), maps=maps,
    )  # fmt: skip


def measure(detections, linker):
    line = Timeline(detections.times, np.arange(len(detections.times), dtype=float))
    seconds = []
    for _ in range(2 if isinstance(linker, KSP) else 4):
        start = time.perf_counter()
        make_tracks(detections, line, linker)
        seconds.append(time.perf_counter() - start)
    tracemalloc.start()
    make_tracks(detections, line, linker)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([min(seconds), peak / 1e6])


def main():
    crowds = noisy_crowd(2_000), noisy_crowd(20_000)
    print(
        "| linker | 2,000 steps | 20,000 steps | time ratio | memory ratio |\n|---|--:|--:|--:|--:|"
    )
    for name, linker in LINKERS.items():
        short, long = (measure(crowd, linker) for crowd in crowds)
        sizes = " | ".join(f"{seconds:.2f} s, {peak:.0f} MB" for seconds, peak in (short, long))
        print(
            f"| {name} | {sizes} | {long[0] / short[0]:.1f} | {long[1] / short[1]:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
