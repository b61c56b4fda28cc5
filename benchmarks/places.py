"""Real places, with no labels: a crowd, a mall, one camera alone, and a simulated café."""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from headline import command
from protocol import SPLITS, parser
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from testbed.cafe import SEATS, cafe

import footfall
from footfall.convert import read_tracks
from footfall.core.boxes import area, intersection
from footfall.io.tracks import read_positions
from footfall.metrics import score_ground
from footfall.viz.person_boxes import person_boxes

BINS = {
    "share hidden": (0, 0.1, 0.4, 0.7, 1.01),
    "metres from the camera": (0, 22, 27, 32, 99),
    "others within 1 m": (0, 1, 2, 3, 99),
}


def halves(frames):
    first = frames < (frames.min() + frames.max()) / 2
    return {"first half": frames[first], "second half": frames[~first], "whole": frames}


def recall_by_cause(scene, tracks, truth):
    """Print the recall within 1 m, split by occlusion, distance and crowding."""
    camera, rows = scene.sources[0].camera, []
    for frame in np.unique(truth.frame):
        xy = truth.xy[truth.frame == frame]
        far = cdist(xy, tracks.xy[tracks.frame == frame]) > 1
        found, pairs = np.zeros(len(xy)), linear_sum_assignment(far)
        found[pairs[0]] = ~far[pairs]
        box = person_boxes(camera, xy)[:, 2:]
        box[:, 2:] -= box[:, :2]
        distance = np.linalg.norm(xy - camera.position[:2], axis=1)
        cover = (
            intersection(box[:, None], box) / area(box[:, None]) * (distance < distance[:, None])
        )
        causes = 1 - (1 - cover).prod(1), distance, (cdist(xy, xy) < 1).sum(1) - 1
        rows.append(np.column_stack([found, *causes])[shapely.intersects_xy(scene.area, *xy.T)])
    found, *causes = np.concatenate(rows).T
    for (name, edges), values in zip(BINS.items(), causes, strict=True):
        bins = np.digitize(values, edges[1:])
        cells = [f"from {low}: {found[bins == n].mean():.0%}" for n, low in enumerate(edges[:-1])]
        print(f"recall by {name} | {' | '.join(cells)}")


def crowd(options, output, seed):
    path = options.data / "pets2009-crowd/scene.toml"
    command("track", path, "-o", output, "--seed", seed)
    scene, tracks = footfall.load_scene(path), read_tracks(output / "tracks.csv")
    truth, _ = read_positions(path.with_name("truth.csv"))
    for name, frames in halves(np.unique(truth.frame)).items():
        own = truth[np.isin(truth.frame, frames)]
        scores = score_ground(tracks, own, frames=frames, area=scene.area, radius=1)
        print(f"crowd, {name} | MOTA {scores.mota:.1f} | IDF1 {scores.idf1:.1f}")
    recall_by_cause(scene, tracks, truth)


def mall(options, output, seed):
    command("track", options.data / "mall/mall.mp4", "-o", output, "--seed", seed)
    scene = output / "scene.toml"
    command("export", output / "tracks.csv", "--to", "mot", "--scene", scene, "-o", output / "mot")
    sys.path.append(str(options.tools))
    boxes = np.loadtxt(next((output / "mot").glob("*.txt")), delimiter=",", ndmin=2)
    heads = pd.read_csv(options.data / "mall/heads.csv")
    for name, frames in halves(heads.frame.unique()).items():
        figures = import_module("score_heads").score(boxes, heads[heads.frame.isin(frames)])
        print(f"mall, {name} | {figures}")


def alone(options, output, seed):
    for scene in sorted(options.data.glob("terrace/only-*.toml")):
        model, split = output / f"{scene.stem}.safetensors", SPLITS["terrace"]
        if not model.exists():
            footfall.train(scene, model, frames=slice(split), seed=seed)
        tracks = footfall.track(scene, output / scene.stem, model=model, frames=slice(split, None))
        scores = footfall.evaluate(tracks, scene.with_name("truth.csv"), scene=scene, radius=1)
        print(
            f"terrace, {scene.stem} | MOTA {scores.mota:.1f} | IDF1 {scores.idf1:.1f}", flush=True
        )


def seated(options, output, seed):
    """The network is taught by a simulated detector's boxes, and then tracks the footage."""
    scene, truth = cafe(output / "site", seconds=600, seed=seed, boxes=True)
    if not (model := output / "model.safetensors").exists():
        footfall.train(scene, model, seed=seed)
    tracks, floor = footfall.track(scene, output, model=model), footfall.load_scene(scene).area
    occupancy = len(tracks) / shapely.intersects_xy(floor, *truth.xy.T).sum()
    stays = np.sort(np.bincount(tracks.id))[-len(SEATS) :] / len(np.unique(truth.frame))
    print(f"café | occupancy {occupancy:.1%} of the truth's | longest stays {stays.round(2)}")


def main():
    parts, arguments = {f.__name__: f for f in (crowd, mall, alone, seated)}, parser(__doc__)
    arguments.add_argument("--tools", type=Path, help="the folder with score_heads.py")
    arguments.add_argument("--parts", nargs="+", default=parts, choices=parts)
    arguments.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    options = arguments.parse_args()
    for seed in options.seeds:
        print(f"Seed {seed}")
        for name in options.parts:
            parts[name](options, options.work / f"{name}-{seed}", seed)


if __name__ == "__main__":
    main()
