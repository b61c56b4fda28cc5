"""Accuracy, flow error, time and memory of the default commands on PETS and Terrace.

A model that is already in the work folder is used as it is.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import shapely
from protocol import SEEDS, SPLITS, Run, parser

import footfall
from footfall.io.tracks import read_positions
from footfall.metrics.frames import best_matches
from footfall.scene import load_area

PETS_FPS, PETS_STEPS = 7, 795


def command(*arguments):
    """Run footfall as a user would, and return its seconds and its peak gigabytes."""
    start = time.perf_counter()
    words = [sys.executable, "-m", "footfall", *map(str, arguments)]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawn(words[0], words, os.environ, file_actions=quiet), 0)
    if status:
        sys.exit(f"failed: {' '.join(words)}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def by_frame_and_id(path, area=None):
    table, _ = read_positions(path)
    if area is not None:
        table = table[shapely.intersects_xy(area, *table.xy.T)]
    return dict(zip(zip(table.frame, table.id, strict=True), table.xy, strict=True))


def flow_errors(run):
    """Compare the network's move to the next step with the truth's mean over three frames.

    Returns the mean errors, in metres a frame, of that move, of its mean with the move from the
    step before, and of no motion.
    """
    found, places = run.detections(), by_frame_and_id(run.truth)
    truth, area, errors = read_positions(run.truth)[0], load_area(run.scene), []
    for step, frame in enumerate(np.round(found.times * PETS_FPS)):
        people = truth[(truth.frame == frame) & shapely.intersects_xy(area, *truth.xy.T)]
        rows = np.flatnonzero((found.step == step) & (found.score >= 0.3))
        distance = np.linalg.norm(people.xy[:, None] - found.xy[rows], axis=2)
        for person, match in zip(*best_matches(distance / 0.5), strict=True):
            first, last = ((frame + n, people.id[person]) for n in (-1, 2))
            if first in places and last in places:
                ahead, behind = found.ahead[rows[match]], found.behind[rows[match]]
                guesses = np.array([ahead, (ahead + behind) / 2, (0, 0)]) / PETS_FPS
                errors.append(np.linalg.norm(guesses - (places[last] - places[first]) / 3, axis=1))
    return np.mean(errors, 0)


def walking_speed(path, area):
    """Return the mean metres covered in one second."""
    places = by_frame_and_id(path, area)
    spans = ((xy, places.get((frame + PETS_FPS, who))) for (frame, who), xy in places.items())
    return np.mean([np.linalg.norm(end - start) for start, end in spans if end is not None])


def measure(run, tools):
    split, output = SPLITS[run.name], run.model.with_suffix("")
    figures = {}
    if not run.model.exists():
        cost = command(
            "train", run.scene, "-o", run.model, "--frames", f":{split}", "--seed", run.seed
        )
        figures["train, s"], figures["train, GB"] = cost
    command("track", run.scene, "-o", output, "--model", run.model, "--frames", f"{split}:")
    scores = footfall.evaluate(output / "tracks.csv", run.truth, scene=run.scene)
    figures |= {"MOTA": scores.mota, "IDF1": scores.idf1, "HOTA": scores.hota}
    if tools:
        scorer = [
            sys.executable,
            tools / "score_ground.py",
            output / "tracks.csv",
            run.truth,
            run.scene,
        ]
        theirs = json.loads(subprocess.check_output(scorer))["0.5 m"]
        figures |= {
            f"{name.upper()}, independent scorer": theirs[name] for name in ("mota", "idf1")
        }
    if run.name == "pets2009":
        ahead, both, still = flow_errors(run)
        ours, true = (
            walking_speed(p, load_area(run.scene)) for p in (output / "tracks.csv", run.truth)
        )
        figures |= {"flow error / no motion's": ahead / still, "the same, both ways": both / still}
        figures["walking speed / truth's"] = ours / true
        seconds, gigabytes = command(
            "track", run.scene, "-o", run.work / "whole", "--model", run.model
        )
        figures |= {"track, frames a second": PETS_STEPS / seconds, "track, GB": gigabytes}
        if tools:
            step = float(
                subprocess.check_output([sys.executable, tools / "paper_yardstick.py", "2"])
            )
            figures["track / published network"] = PETS_STEPS / seconds * step
    return figures


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--tools", type=Path, help="has score_ground.py and paper_yardstick.py")
    options = arguments.parse_args()
    print("| scene | figure | median | seeds 0, 1, 2 |\n|---|---|--:|---|")
    for name in SPLITS:
        seeds = [measure(Run(options.data, options.work, name, s), options.tools) for s in SEEDS]
        for figure in seeds[0]:
            values = [figures[figure] for figures in seeds if figure in figures]
            listed = ", ".join(f"{value:.3g}" for value in values)
            print(f"| {name} | {figure} | {np.median(values):.3g} | {listed} |", flush=True)


if __name__ == "__main__":
    main()
