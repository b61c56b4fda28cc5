"""The paper's WILDTRACK protocol, Tables 1 and 2, on the official download."""

import argparse
from pathlib import Path

import numpy as np
from protocol import FLOOR_LINKERS, print_heading, print_medians

import footfall
from footfall.core.tracks import Positions
from footfall.flownet.inference.detector import detect
from footfall.flownet.model.file import Model
from footfall.io.tracks import read_positions
from footfall.linking import make_tracks
from footfall.metrics import score_ground
from footfall.scene import load_scene

TRAINING_SHARE = 0.9
"""360 of the 400 annotated frames."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with Image_subsets/")
    parser.add_argument("--work", type=Path, default=Path("out"), help="where the model is kept")
    parser.add_argument("--preset", default="fast", choices=["fast", "paper"])
    parser.add_argument("--steps", type=int, help="replaces the length of the schedule")
    options = parser.parse_args()

    path = options.work / "wildtrack.toml"
    if not path.exists():
        footfall.init(options.data, path)
    truth, frames = read_positions(options.work / "wildtrack-truth.csv")
    training, test = np.split(frames, [round(TRAINING_SHARE * len(frames))])
    print(f"{len(training)} frames to train, {len(test)} to test\n")
    model = options.work / f"wildtrack-{options.preset}-{options.steps or 'full'}.safetensors"
    if not model.exists():
        span = slice(test[0])
        footfall.train(path, model, frames=span, preset=options.preset, steps=options.steps)
    scene, trained = load_scene(path), Model.load(model)
    timeline = scene.during(slice(test[0], test[-1] + 1))
    found = detect(scene, trained, timeline.time, keep_maps=True)

    # Two-means has already chosen the people; the other decoding leaves that to the score.
    sure = (found.score >= 0.5) | (trained.network.settings.decoding == "two-means")
    people = Positions(timeline.frame[found.step].astype(int), np.arange(len(found)), found.xy)
    scores = score_ground(people[sure], truth, radius=0.5, frames=test, area=scene.area)
    print("| within 0.5 m | MODA | precision | recall |\n|---|--:|--:|--:|")
    print(f"| detections | {scores.moda:.1f} | {scores.precision:.1f} | {scores.recall:.1f} |\n")
    print_heading("within 1 m")
    for name, linker in FLOOR_LINKERS.items():
        tracks = make_tracks(found, timeline, linker, area=scene.area)
        print_medians(name, [score_ground(tracks, truth, radius=1, frames=test, area=scene.area)])


if __name__ == "__main__":
    main()
