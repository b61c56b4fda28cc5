"""Search the box linker's settings on one half of the videos, and score them on the other.

python benchmarks/tune.py DATA [--all]

The search starts from the same plain guess for each half. No video, in any set or moved copy, is in
both halves. Each of its steps tries two opposite changes on a fresh retake of one sequence (SPSA),
so that no setting can fit one lucky link. With --all it uses every video, and only prints settings.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from footfall.linking.intake import as_detections, steps_of
from footfall.linking.joins import Tolls
from footfall.linking.survey import Priors, surveyed
from footfall.linking.tracklets import Round
from sequences import MOVING, Sequence, load, pool, retaken
from testbed.street import detect, drive

from footfall.io.detections import detections_of
from footfall.io.table import Table
from footfall.linking import Overlap, Tracklets, make_tracks

DRIVES = (10, 6, 0.1, 0.3), (25, 5, 0.4, 0.5), (14, 1.3, 0.3, 0.4), (30, 1.3, 0.15, 0.25)
"""Simulated, since no video here is shot from a vehicle."""
ONE_HALF = {"MOT17-02", "MOT17-09", "ETH-Bahnhof", "TUD-Campus", "KITTI-17"}
WEIGHTS = {"MOT15": 0.38, "MOT17-DPM": 0.17, "MOT17-YOLOX": 0.45, "simulated": 0.1}
"""More for the sets on which other trackers come closer."""
GUESS = {  # A value, and the factor by which one step changes it.
    "even_flicker": (0.5, 1.13),
    "least_flicker": (0.03, 1.8),
    "perspective": (2.0, 1.4),
    "jitter": (1.2, 1.25),
    "lasting": (0.05, 2.0),
    "wander": (1.0, 1.7),
    "least_wander": (0.05, 1.7),
    "speed": (1.3, 1.3),
    "other_speeds": (1.0, 1.4),
    "persistence": (10.0, 1.7),
    "vanishing": (1.0, 1.5),
    "staying_hidden": (1.5, 1.4),
    "excused": (0.4, 1.3),
    "unsure": (0.1, 1.6),
    "pardon": (0.05, 2.0),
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
STEPS, PROBE, PACES = 4000, 0.6, (0.016, 0.004)


def link(sequence, settings):
    def own(names):
        return {name: settings[name] for name in names if name in settings}

    linker = replace(
        Tracklets(**own(vars(Tracklets()))),
        terms=[Overlap(penalties=(settings["by_iou"], settings["by_nesting"], 0.0))],
        sure=1 - settings["unsure"],
        tolls=Tolls(**own(Tolls._fields)),
        rounds=[
            Round(settings["first_gap"], 0.0, settings["first_keep"]),
            Round(settings["second_gap"], settings["pardon"], settings["second_keep"]),
            Round(settings["last_gap"], 0.0),
        ],
    )
    found = detections_of(Table.in_memory(sequence.rows))
    steps = steps_of(found, sequence.fps, None)
    detections = surveyed(as_detections(found, steps, None), Priors(**own(Priors._fields)))
    return make_tracks(detections, steps, linker)


def merit(sequence, tracks):
    scores = pool([sequence.compared(tracks)])
    return scores.hota / 2 + scores.mota / 4 + scores.idf1 / 4


def settings_at(place):
    start, factor = np.array(list(GUESS.values())).T
    values = dict(zip(GUESS, (start * factor**place).tolist(), strict=True))
    return values | {name: min(values[name], 0.9) for name in ("even_flicker", "border", "excused")}


def simulated(rng):
    fps, *motion = DRIVES[rng.integers(len(DRIVES))]
    truth = drive(seed := rng.integers(2**31), fps, *motion)
    rows = detect(truth, seed, jitter=0.03, missed=0.08, false=0.2)
    return Sequence("simulated", "", rows, truth, fps, None)


def search(sequences):
    rng, place, trail = np.random.default_rng(0), np.zeros(len(GUESS)), []
    shares = np.array(list(WEIGHTS.values()))
    # Videos from a moving camera are few, and are drawn twice as often.
    sequences = sequences + [s for s in sequences if s.video in MOVING]
    for pace in np.geomspace(*PACES, STEPS):
        group = rng.choice(list(WEIGHTS), p=shares / shares.sum())
        own = [s for s in sequences if s.group == group]
        take = retaken(own[rng.integers(len(own))], rng) if own else simulated(rng)
        change = rng.choice([-PROBE, PROBE], len(place))
        up, down = (merit(take, link(take, settings_at(place + way * change))) for way in (1, -1))
        place = place + pace * np.clip((up - down) / 2, -3, 3) * change / PROBE**2
        trail.append(place)
    mean = settings_at(np.mean(trail[STEPS // 2 :], 0))
    print(best := {name: round(value, 3) for name, value in mean.items()}, flush=True)
    return best


def main(data):
    sequences, compared = load(data, moved=True), defaultdict(list)
    real = [s for s in sequences if s.group in WEIGHTS]
    if "--all" in sys.argv:
        search(real)
        return
    for half in (True, False):
        best = search([s for s in real if (s.video in ONE_HALF) == half])
        for s in sequences:
            if (s.video in ONE_HALF) != half:
                for row in s.rows_in_a_table:
                    compared[row].append(s.compared(link(s, best)))
    for group, comparisons in sorted(compared.items()):
        scores = pool(comparisons)
        print(
            f"| {group} | {scores.hota:.1f} / {scores.mota:.1f} / {scores.idf1:.1f} |", flush=True
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
