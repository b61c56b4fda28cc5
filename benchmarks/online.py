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


def cost(minutes, lag):
    """Play a minute of fifteen simulated people under four cameras forwards and backwards."""
    with tempfile.TemporaryDirectory() as folder:
        path = square(Path(folder), cameras=4, people=15, seconds=60, floor=(14, 10))
        scene = footfall.load_scene(path, with_boxes=True)
    feed = updates(scene)
    fed(tracker := footfall.Tracker(scene, lag), feed[:80])
    tracker.reset()
    for minute in range(minutes):
        spent = []
        for step, (_, boxes) in enumerate(feed[:: -1 if minute % 2 else 1]):
            start = time.process_time()
            tracker.update(60 * minute + step / 8, boxes)
            spent.append(1e3 * (time.process_time() - start))
        if minute in (0, minutes - 1):
            figures = (f"{f(spent):.1f}" for f in (np.mean, np.median, np.max))
            print(f"| {lag:g} | {minute + 1} |", " | ".join(figures), "|", flush=True)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=["accuracy", "cost"])
    arguments.add_argument("--minutes", type=int, default=3, help="1440 make a day")
    options = arguments.parse_args()
    if options.part == "accuracy":
        accuracy(options.data)
        return
    print("| lag | minute | mean ms of CPU | median | longest |\n|--:|--:|--:|--:|--:|")
    cost(options.minutes, 1)
    cost(1, 0)


if __name__ == "__main__":
    main()
