"""`Tracker` beside offline tracking, what embeddings add, and what an update costs."""

import tempfile
import time
from pathlib import Path

import numpy as np
from protocol import parser
from testbed.boxed import square
from testbed.feeds import fed, updates, with_vectors

import footfall

SCENES = {"cmc/fairmot": 0.5, "cmc/rcnn": 0.5, "pets2009/seven-views": 1.0}
"""With the metres within which people match."""


def accuracy(data):
    print("| MOTA / IDF1 | offline | `lag=1` | `lag=0` |\n|---|---|---|---|")
    for name, radius in SCENES.items():
        scene = footfall.load_scene(data / f"{name}.toml", with_boxes=True)
        variants = {name: scene}
        if scene.sources[0].boxes.vectors is not None:
            shuffle = np.random.default_rng(0).permutation
            variants[f"{name}, no embeddings"] = with_vectors(scene, lambda _: None)
            variants[f"{name}, shuffled"] = with_vectors(
                scene, lambda source, shuffle=shuffle: shuffle(source.boxes.vectors)
            )
        for label, own in variants.items():
            found = [footfall.link(footfall.fuse(own), scene=own)]
            found += [fed(footfall.Tracker(own, lag), updates(own)) for lag in (1, 0)]
            truth = scene.path.with_name("truth.csv")
            scores = (footfall.evaluate(t, truth, scene=own, radius=radius) for t in found)
            cells = " | ".join(f"{s.mota:.1f} / {s.idf1:.1f}" for s in scores)
            print(f"| {label}, within {radius:g} m | {cells} |", flush=True)


def cost(seconds, hours, quiet):
    """Time fifteen simulated people under four cameras, on a new tracker and one `hours` old.

    The two take turns, so that a busy machine slows them alike. Each of those hours begins with
    ten seconds of the people, and then has an empty frame every `quiet` seconds.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = square(Path(folder), cameras=4, people=15, seconds=seconds, floor=(14, 10))
        scene = footfall.load_scene(path, with_boxes=True)
    feed, old = updates(scene), footfall.Tracker(scene)
    nobody = {name: boxes[:0] for name, boxes in feed[0][1].items()}
    fed(footfall.Tracker(scene), feed[:80])
    for hour in range(hours):
        first = 80 * hour % (len(feed) - 79)
        for step, (_, boxes) in enumerate(feed[first : first + 80]):
            old.update(3600 * hour + step / 8, boxes)
        for second in np.arange(10, 3600, quiet):
            old.update(3600 * hour + second, nobody)
    trackers = {"new": footfall.Tracker(scene)} | ({f"after {hours} h": old} if hours else {})
    spent = {name: [] for name in trackers}
    for moment, boxes in feed:
        for name, tracker in trackers.items():
            start = time.process_time()
            tracker.update(3600 * hours + moment, boxes)
            spent[name].append(1e3 * (time.process_time() - start))
    print("| `lag=1` | mean ms of CPU | median | longest |\n|---|--:|--:|--:|")
    for name, own in spent.items():
        print(f"| {name} |", " | ".join(f"{f(own):.1f}" for f in (np.mean, np.median, np.max)), "|")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=["accuracy", "cost"])
    arguments.add_argument("--seconds", type=int, default=60, help="that are timed")
    arguments.add_argument("--hours", type=int, default=24, help="that come before those")
    arguments.add_argument("--quiet", type=float, default=30, help="seconds between empty frames")
    options = arguments.parse_args()
    if options.part == "accuracy":
        accuracy(options.data)
    else:
        cost(options.seconds, options.hours, options.quiet)


if __name__ == "__main__":
    main()
