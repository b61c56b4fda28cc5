"""Search the box linker's settings on one half of the videos, and score them on the other.

python benchmarks/tune.py DATA

An evolution strategy starts from the same plain guess for each half. No video, in any set or moved
copy, is in both halves. A last search uses all the videos.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from sequences import Sequence, load, pool

from footfall.formats.detections import detections_of
from footfall.formats.sheet import Sheet
from footfall.linking import Overlap, Tracklets, make_tracks
from footfall.linking.intake import as_detections, steps_of
from footfall.linking.joins import Tolls
from footfall.linking.survey import Priors, surveyed
from footfall.linking.tracklets import Round

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from oracles.street import detect, drive

DRIVES = (10, 6, 0.1, 0.3), (25, 5, 0.4, 0.5), (14, 1.3, 0.3, 0.4), (30, 1.3, 0.15, 0.25)
"""Simulated, since no video here is shot from a vehicle."""
ONE_HALF = {"MOT17-02", "MOT17-09", "ETH-Bahnhof", "TUD-Campus", "KITTI-17"}
WEIGHTS = {"MOT15": 0.38, "MOT17-DPM": 0.17, "MOT17-YOLOX": 0.45, "simulated": 0.2}
"""More for the sets on which other trackers come closer."""
GUESS = {  # A value, and the factor by which one step changes it.
    "even_flicker": (0.5, 1.13),
    "least_flicker": (0.03, 1.8),
    "perspective": (2.0, 1.4),
    "jitter": (1.5, 1.25),
    "wander": (1.0, 1.7),
    "least_wander": (0.05, 1.7),
    "speed": (1.3, 1.3),
    "other_speeds": (1.0, 1.4),
    "persistence": (10.0, 1.7),
    "vanishing": (1.0, 1.5),
    "staying_hidden": (1.5, 1.4),
    "excused": (0.4, 1.3),
    "usual": (0.3, 2.5),
    "ragged": (1.0, 2.5),
    "outlier": (8.0, 1.7),
    "entry": (1.5, 1.4),
    "border": (0.5, 1.15),
    "looks_a_second": (15.0, 1.4),
    "kink": (12.0, 1.4),
    "covered": (0.5, 1.3),
    "by_iou": (4.0, 1.8),
    "by_nesting": (4.0, 1.8),
    "first_gap": (0.3, 1.4),
    "second_gap": (1.0, 1.3),
    "last_gap": (3.0, 1.25),
    "first_keep": (0.3, 1.4),
    "second_keep": (0.6, 1.25),
}
GENERATIONS, PAIRS = 24, 6


def link(sequence, settings):
    def own(names):
        return {name: settings[name] for name in names if name in settings}

    linker = replace(
        Tracklets(**own(vars(Tracklets()))),
        terms=[Overlap(penalties=(settings["by_iou"], settings["by_nesting"], 0.0))],
        tolls=Tolls(**own(Tolls._fields)),
        rounds=[
            Round(settings["first_gap"], 0.0, settings["first_keep"]),
            Round(settings["second_gap"], 0.0, settings["second_keep"]),
            Round(settings["last_gap"], 0.0),
        ],
    )
    found = detections_of(Sheet.in_memory(sequence.rows))
    steps = steps_of(found, sequence.fps, None)
    detections = surveyed(as_detections(found, steps, None), Priors(**own(Priors._fields)))
    return make_tracks(detections, steps, linker)


def merit(sequence, tracks):
    scores = pool([sequence.compared(tracks)])
    return scores.hota / 2 + scores.mota / 4 + scores.idf1 / 4


def search(sequences):
    for seed, (fps, *motion) in enumerate(DRIVES):
        truth = drive(seed, fps, *motion)
        rows = detect(truth, seed, jitter=0.03, missed=0.08, false=0.2)
        sequences = [*sequences, Sequence("simulated", "", rows, truth, fps, None)]
    start, factor = np.array(list(GUESS.values())).T
    detector = [sequence.group.partition(",")[0] for sequence in sequences]
    weights = [WEIGHTS[name] / detector.count(name) for name in detector]
    rng, place, trail = np.random.default_rng(0), np.zeros(len(start)), []
    pull = np.log(PAIRS + 0.5) - np.log(np.arange(PAIRS) + 1)

    def settings(place):
        values = dict(zip(GUESS, (start * factor**place).tolist(), strict=True))
        return values | {
            name: min(values[name], 0.9) for name in ("even_flicker", "border", "excused")
        }

    for generation in range(GENERATIONS):
        size, moves = 0.7 - 0.35 * generation / GENERATIONS, rng.normal(size=(PAIRS, len(start)))
        moves = np.concatenate([moves, -moves])
        trials = (settings(place + size * move) for move in moves)
        merits = [
            np.dot(weights, [merit(s, link(s, trial)) for s in sequences]) for trial in trials
        ]
        ranked = moves[np.argsort(merits)]
        place = place + size / 2 * pull @ (ranked[::-1] - ranked)[:PAIRS] / pull.sum()
        trail.append(place)
    return settings(np.mean(trail[-GENERATIONS // 5 :], 0))


def main(data):
    sequences, compared = load(data, moved=True), defaultdict(list)
    for half in (True, False):
        best = search([s for s in sequences if (s.video in ONE_HALF) == half])
        print({name: round(value, 3) for name, value in best.items()}, flush=True)
        for s in sequences:
            if (s.video in ONE_HALF) != half:
                compared[s.group].append(s.compared(link(s, best)))
    for group, comparisons in sorted(compared.items()):
        scores = pool(comparisons)
        print(
            f"| {group} | {scores.hota:.1f} / {scores.mota:.1f} / {scores.idf1:.1f} |", flush=True
        )
    print({name: round(value, 3) for name, value in search(sequences).items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
