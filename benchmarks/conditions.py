"""Other light, faults and spoiled models: each run's MOTA at 1 m, its verdict and its faults.

Models are of the first half of PETS. All changes are simulated, but for the crowd's sun.
"""

import logging
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial, reduce
from pathlib import Path
from unittest.mock import patch

import numpy as np
from protocol import SEEDS, SPLITS, Run, parser
from testbed import mishaps
from testbed.mishaps import Mishap, blurred, covered, frozen, late, lit, turned

import footfall
from footfall.flownet.model.file import Model
from footfall.health.gauges import Gauge, Gauges
from footfall.health.watch import Watch
from footfall.runtime.review import Review

VIDEOS = ("unchanged", "grey", "night", "nudged", "late", "frozen", "black")
PLANTED = {
    "view 6 turned and zoomed from 80 s": [Mishap(1, 80, change=turned(0.05, 0.03, 3, 1.03))],
    "view 1 covered from 70 to 90 s": [Mishap(0, 70, 90, covered(0.7))],
    "view 1 blurred from 70 to 90 s": [Mishap(0, 70, 90, blurred())],
    "view 6 absent from 70 to 90 s": [Mishap(1, 70, 90, mishaps.gone)],
    "both frozen from 70 to 90 s": [frozen(n, 70, 90) for n in (0, 1)],
    "view 6 late by 2.5 s from 75 s": [late(1, 2.5, 75)],
    "view 6 late by 20 s": [late(1, 20)],
    "both dim and orange": [Mishap(n, change=lit((0.4, 0.25, 0.1), 5)) for n in (0, 1)],
}
BOXES = (
    "pets2009/detr", "pets2009/seven-views", "pets2009-crowd/detr", "terrace/detr", "cmc/fairmot",
    "cmc/rcnn", "wildtrack/simulated",
)  # fmt: skip
SECOND_HALF = slice(SPLITS["pets2009"], None)


class Table:
    """Prints a row for each run, and counts the verdicts that are wrong."""

    def __init__(self, options):
        self.options, self.counts = options, Counter()
        self.pets = options.data / "pets2009/labelled.toml"
        print("| run | MOTA | trust | measures | health.csv |\n|---|--:|---|---|---|")

    def row(self, name, scene, **choices):
        folder = self.options.work / "conditions" / "-".join(name.replace("/", " ").split())
        try:
            tracks = footfall.track(scene, folder, relearn=self.options.relearn, **choices)
        except footfall.FootfallError as error:
            print(f"| {name} | | refused | | {str(error).partition(': ')[2]} |", flush=True)
            return
        mota = footfall.evaluate(tracks, scene.with_name("truth.csv"), scene=scene, radius=1).mota
        health = tracks.recording.health
        trust = health.verdict.trust
        self.counts["runs"] += 1
        self.counts["wrong"] += (mota < 80 and trust == "good") or (mota > 95 and trust == "poor")
        measures = ", ".join(f"{key} {value:.2f}" for key, value in health.measures.items())
        rows = "; ".join(f"{f.camera} {f.state} {f.start:.1f}-{f.end:.1f}" for f in health.faults)
        print(f"| {name} | {mota:.1f} | {trust} | {measures} | {rows} |", flush=True)

    def second_half(self, name, model, **choices):
        self.row(f"{model.stem}, {name}", self.pets, model=model, frames=SECOND_HALF, **choices)


def videos(table, model):
    for name in VIDEOS:
        if not (folder := (table.options.videos or table.options.work) / name).exists():
            script = table.options.tools / "conditions.py"
            subprocess.run([sys.executable, script, name, folder], check=True)
        table.second_half(name, model, sources={f.stem: f for f in folder.glob("View_*.mp4")})


def crowd(table, model):
    table.row(f"{model.stem}, crowd", table.options.data / "pets2009-crowd/scene.toml", model=model)


def planted(table, model):
    def load(own, *path, **choices):
        scene = footfall.load_scene(*path, **choices)
        return reduce(lambda scene, mishap: mishap.planted(scene), own, scene)

    for name, own in PLANTED.items():
        with patch("footfall.jobs.track.load_scene", partial(load, own)):
            table.second_half(name, model)


def spoiled(table, model):
    """Each layer's weights get noise of a share of their spread. Footage cannot show this."""
    for seed, share in enumerate(table.options.noise):
        own, rng = Model.load(model), np.random.default_rng(seed)
        for name, values in own.weights.items():
            if values.ndim > 1:
                noise = rng.normal(0, share * values.std(), values.shape)
                own.weights[name] = (values + noise).astype(values.dtype)
        own.save(path := table.options.work / f"{model.stem}-spoiled.safetensors")
        table.second_half(f"noise {share}", path)


def cost(table, model):
    """Print the share of a run's CPU time that is spent inside the watch."""
    spent = []

    def timed(function):
        def call(*arguments, **named):
            start = time.thread_time()
            result = function(*arguments, **named)
            spent.append(time.thread_time() - start)
            return result

        return call

    parts = (Gauge, "read"), (Gauges, "readings"), (Review, "_review"), (Watch, "__init__")
    run = partial(footfall.track, table.pets, table.options.work / "cost", model=model)
    run(frames=slice(20))
    with ExitStack() as stack:
        for owner, name in parts:
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        start = time.process_time()
        run()
    whole, own = time.process_time() - start, sum(spent)
    print(f"Watching: {own:.2f} of {whole:.2f} s of CPU, so it adds {own / (whole - own):.1%}")


def boxes(table):
    for name in BOXES:
        frames = slice(SPLITS.get(name.partition("/")[0]), None)
        table.row(f"boxes, {name}", table.options.data / f"{name}.toml", frames=frames)


def main():
    parts = {part.__name__: part for part in (videos, crowd, planted, spoiled, cost)}
    arguments, names = parser(__doc__), [*parts, "boxes"]
    arguments.add_argument("--tools", type=Path, help="the folder with conditions.py")
    arguments.add_argument("--videos", type=Path, help="where its videos are kept; else in --work")
    arguments.add_argument("--models", nargs="+", type=Path, help="else three seeds are trained")
    arguments.add_argument("--parts", nargs="+", default=names, choices=names)
    arguments.add_argument("--noise", nargs="+", type=float, default=[0.2, 0.35, 0.5, 0.7, 1.0])
    arguments.add_argument("--no-relearn", dest="relearn", action="store_false")
    options = arguments.parse_args()
    logging.disable(logging.WARNING)
    options.work.mkdir(parents=True, exist_ok=True)
    table = Table(options)
    if "boxes" in options.parts:
        boxes(table)
    chosen = [parts[name] for name in options.parts if name in parts]
    seeds = (Run(options.data, options.work, "pets2009", seed) for seed in SEEDS)
    for model in (options.models or map(Run.trained, seeds)) if chosen else ():
        for part in chosen:
            part(table, model)
    print("{wrong} of {runs} are good under 80, or poor over 95".format_map(table.counts))


if __name__ == "__main__":
    main()
