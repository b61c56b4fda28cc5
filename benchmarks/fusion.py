"""How the cost of fusion grows with the cameras, on simulated boxes.

    python benchmarks/fusion.py [SECONDS]

In the bays, each camera shares people with two others however many there are. In the hall they
stand in a row, so that of three only the middle one has a neighbour on both sides. Times are CPU
seconds, the least of a few turns.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from testbed.large import bays
from testbed.uncalibrated import chain

import footfall
from footfall.core.config.fusion import FusionConfig
from footfall.fusion.fuse import fuse
from footfall.fusion.online import OnlineFusion, Report
from footfall.io.tracks import read_positions
from footfall.metrics import score_ground

CAMERAS, TURNS, FPS = (3, 30), 3, 8


def online(scene):
    """Fuse three steps at a time, as `Tracker` does with a lag of a second."""
    fusion, times = OnlineFusion(scene, FusionConfig()), scene.timeline.time
    for batch in np.array_split(times, len(times) // 3):
        for view, source in enumerate(scene.sources):
            boxes = source.boxes
            for when, step in zip(batch, boxes.times.searchsorted(batch), strict=True):
                rows = slice(*boxes.step.searchsorted([step, step + 1]))
                none = np.empty((rows.stop - rows.start, 0))
                fusion.add(view, Report(when, boxes.edges[rows], boxes.score[rows], none))
        fusion.fuse(batch)


def alone(scene):
    fuse(scene, [source.boxes for source in scene.sources], scene.timeline.time)


def cpu_seconds(run, scene):
    start = time.process_time()
    run(scene)
    return time.process_time() - start


def scored(scene):
    truth, frames = read_positions(scene.path.with_name("truth.csv"))
    tracks = footfall.link(footfall.fuse(scene), scene=scene)
    scores = score_ground(tracks, truth, frames=frames, area=scene.area)
    return f"{scores.mota:.1f} / {scores.idf1:.1f}"


def main(seconds):
    print(f"| | {CAMERAS[0]} cameras | {CAMERAS[1]} cameras | ratio |\n|---|--:|--:|--:|")
    for name, site in {"bays": bays, "hall": chain}.items():
        with TemporaryDirectory() as few, TemporaryDirectory() as many:
            files = (
                site(Path(folder), cameras, seconds, FPS)
                for folder, cameras in zip((few, many), CAMERAS, strict=True)
            )
            scenes = [footfall.load_scene(file, with_boxes=True) for file in files]
            print(f"| {name}: MOTA / IDF1 within 0.5 m |", " | ".join(map(scored, scenes)), "| |")
            runs = {"`fuse`, with its checks": footfall.fuse, "fusion alone": alone}
            for label, run in (runs | {"frame by frame": online}).items():
                turns = [[cpu_seconds(run, scene) for scene in scenes] for _ in range(TURNS)]
                low, high = np.min(turns, 0)
                print(
                    f"| {name}: {label} | {low:.2f} | {high:.2f} | {high / low:.1f} |", flush=True
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 15)
