"""What the tracking benchmarks share: the scenes, their split, and the trained models."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import footfall
from footfall.flownet.inference.detector import detect
from footfall.flownet.model.file import Model
from footfall.io.tracks import read_positions
from footfall.linking import LINKERS, Tracklets, make_tracks
from footfall.metrics import score_ground
from footfall.scene import load_scene

SPLITS = {"pets2009": 397, "terrace": 2500}
"""Training uses the frames before this one, and scoring the rest."""
SEEDS = (0, 1, 2)
FLOOR_LINKERS = {name: own for name, own in LINKERS.items() if not isinstance(own, Tracklets)}


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with pets2009/ and terrace/")
    parser.add_argument("--work", type=Path, default=Path("out"), help="where models are kept")
    return parser


@dataclass(frozen=True)
class Run:
    data: Path
    work: Path
    name: str
    seed: int
    variant: str = "default"

    @property
    def scene(self):
        return self.data / self.name / "labelled.toml"

    @property
    def truth(self):
        return self.data / self.name / "truth.csv"

    @property
    def model(self):
        return self.work / f"{self.name}-{self.variant}-{self.seed}.safetensors"

    def trained(self, preset="fast", stop=None):
        """Return the file of a model of the first half, or of the frames before `stop`."""
        if not self.model.exists():
            frames = slice(stop or SPLITS[self.name])
            footfall.train(self.scene, self.model, frames=frames, preset=preset, seed=self.seed)
        return self.model

    def detections(self, preset="fast", keep_maps=False, span=None):
        """Detect in the second half, or a `span`, with a model of the frames before it."""
        span = span or slice(SPLITS[self.name], None)
        self.trained(preset, span.start)
        scene, model = load_scene(self.scene), Model.load(self.model)
        return detect(scene, model, scene.during(span).thinned(model.rate).time, None, keep_maps)

    def scores(self, detections, linker):
        scene, (truth, frames) = load_scene(self.scene), read_positions(self.truth)
        timeline = scene.during(slice(SPLITS[self.name], None))
        tracks = make_tracks(detections, timeline, linker, area=scene.area)
        return score_ground(tracks, truth, frames=frames, area=scene.area)


def print_heading(first):
    print(f"| {first} | MOTA | MOTA range | MOTP, m | IDF1 | IDP | IDR | ML | MT | MODA |")
    print("|---|" + "--:|" * 9)


def print_medians(label, seeds):
    def median(name, digits=1):
        return f"{np.median([getattr(scores, name) for scores in seeds]):.{digits}f}"

    span = f"{min(s.mota for s in seeds):.1f} to {max(s.mota for s in seeds):.1f}"
    cells = [label, median("mota"), span, median("motp", 3), *map(median, ("idf1", "idp", "idr"))]
    cells += [median("mostly_lost", 0), median("mostly_tracked", 0), median("moda")]
    print(f"| {' | '.join(cells)} |", flush=True)
