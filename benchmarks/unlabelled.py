"""Tracking with no labels: from footage alone, from boxes alone, and from recalibrated cameras."""

import time
import tomllib

import numpy as np
import tomlkit
from headline import command
from protocol import SPLITS, parser

import footfall
from footfall.detectors.filtering import filter_boxes, without_still_figures
from footfall.fusion.fuse import fuse
from footfall.linking import Stitch, make_tracks
from footfall.scene import load_scene
from footfall.scene.coverage import points_within


def report(name, scene, output, truth, remark=""):
    wide, close = (
        footfall.evaluate(output / "tracks.csv", truth, scene=scene, radius=r) for r in (1, 0.5)
    )
    figures = " | ".join(f"{v:.1f}" for s in (wide, close) for v in (s.mota, s.idf1))
    print(f"| {name} | {figures} | {remark} |", flush=True)


def taught(name, scene, split, work, truth, seed):
    model, output = work / f"{name}-{seed}.safetensors", work / f"{name}-{seed}"
    remark = ""
    if not model.exists():
        cost = command("train", scene, "-o", model, "--frames", f":{split}", "--seed", seed)
        remark = "train: {:.0f} s, {:.1f} GB".format(*cost)
    command("track", scene, "-o", output, "--model", model, "--frames", f"{split}:")
    report(f"{name}, seed {seed}", scene, output, truth, remark)


def fused(name, scene, work, truth):
    footfall.track(scene, work / name)
    loaded, seconds = load_scene(scene, with_boxes=True), []
    for _ in range(3):
        start = time.perf_counter()
        views = without_still_figures(
            loaded, [filter_boxes(source, source.boxes) for source in loaded.sources]
        )
        make_tracks(fuse(loaded, views, loaded.timeline.time), loaded.timeline, Stitch())
        seconds.append(time.perf_counter() - start)
    whole, _ = command("track", scene, "-o", work / name)
    remark = (
        f"{len(loaded.timeline) / np.median(seconds):.0f} steps a second; command {whole:.1f} s"
    )
    report(name, scene, work / name, truth, remark)


def relocated(scene):
    """Return a scene's content, with paths that hold wherever it is written."""
    content = tomllib.loads(scene.read_text())
    for camera in content["camera"]:
        for key in {"source", "boxes", "calibration"} & camera.keys():
            paths = [str(scene.parent.resolve() / path) for path in np.atleast_1d(camera[key])]
            camera[key] = paths if key == "calibration" else paths[0]
    return content


def recalibrated(scene, folder, seed):
    """Calibrate each camera anew from six spots spread over its view, with a pixel of noise."""
    loaded, rng = load_scene(scene), np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "scene.toml").write_text(tomlkit.dumps(relocated(scene)))
    for source in loaded.sources:
        floor = points_within(loaded.area)
        floor = floor[source.camera.project(floor)[1]]
        spots = [rng.choice(floor)]
        while len(spots) < 6:  # Of a few spots, the one that is farthest from those so far.
            offered = rng.choice(floor, 8)
            spots.append(offered[np.linalg.norm(offered[:, None] - spots, axis=2).min(1).argmax()])
        pixels = source.camera.project(np.array(spots))[0] + rng.normal(0, 1, (6, 2))
        rows = np.hstack([pixels.clip(0, source.camera.size), spots])
        np.savetxt(folder / "points.csv", rows, "%.3f", ",", header="u,v,x,y", comments="")
        footfall.calibrate(path, source.name, points=folder / "points.csv")
    return path


def main():
    arguments = parser(__doc__)
    parts = ["boxes", *SPLITS, "recalibrated"]
    arguments.add_argument("--parts", nargs="+", default=parts, choices=parts)
    arguments.add_argument("--seeds", nargs="+", type=int, default=[0])
    options = arguments.parse_args()
    data, work = options.data, options.work
    print(
        "| scene | MOTA, 1 m | IDF1, 1 m | MOTA, 0.5 m | IDF1, 0.5 m | |\n|---|--:|--:|--:|--:|---|"
    )
    if "boxes" in options.parts:
        for name in (
            "pets2009/seven-views",
            "wildtrack/simulated",
            "pets2009/detr",
            "terrace/detr",
        ):
            scene = data / f"{name}.toml"
            fused(name.replace("/", "-"), scene, work, scene.with_name("truth.csv"))
    for seed in options.seeds:
        for name in SPLITS.keys() & options.parts:
            scene, truth = data / name / "unlabelled.toml", data / name / "truth.csv"
            taught(f"{name}-unlabelled", scene, SPLITS[name], work, truth, seed)
        if "recalibrated" in options.parts:
            truth, folder = data / "terrace/truth.csv", work / f"recalibrated-{seed}"
            scene = recalibrated(data / "terrace/detr.toml", folder, seed)
            footfall.track(scene, folder)
            report(f"terrace-detr, recalibrated, seed {seed}", scene, folder, truth)
            scene = recalibrated(data / "terrace/unlabelled.toml", folder, seed)
            taught("terrace-recalibrated", scene, SPLITS["terrace"], work, truth, seed)


if __name__ == "__main__":
    main()
