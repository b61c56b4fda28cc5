"""Each command, and its function, on a simulated minute at 8 fps and on ten times as much.

The boxes are of 15 people under four cameras. The footage is of 8 people under three, and the
longer one is the minute played ten times over. Training takes 500 steps, to show its other costs.
"""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from headline import command
from testbed import boxed

import footfall
from footfall.jobs.demo import MARKS
from footfall.scene import load_scene
from footfall.simulation import simulate

MINUTES, FRAMES = (1, 10), 480


def on_boxes(folder, minutes):
    """Yield each command's label, its function and arguments, and its options."""
    scene = boxed.square(folder, cameras=4, people=15, floor=(16, 12), seconds=60 * minutes, seed=7)
    scene.write_text(scene.read_text() + MARKS)
    out, on_scene = folder / "out", {"scene": scene}
    yield "track, from boxes", footfall.track, [scene], {"output": out}
    yield "check", footfall.check, [scene], {"output": folder / "check"}
    yield "link", footfall.link, [folder / "0.csv"], {"output": out / "boxes.txt", "fps": 8}
    yield "eval", footfall.evaluate, [out / "tracks.csv", folder / "truth.csv"], on_scene
    yield "report", footfall.write_report, [out], {"output": out / "page.html"} | on_scene
    yield "count", footfall.count, [out], {"output": out / "counts.csv"} | on_scene
    yield "export", footfall.export, [out], {"output": out / "a.parquet", "to": "parquet"}
    floor = np.random.default_rng(0).uniform(4, 10, (10 * minutes, 2))
    rows = np.hstack([load_scene(scene).sources[0].camera.project(floor)[0], floor])
    np.savetxt(folder / "points.csv", rows, "%.2f", ",", header="u,v,x,y", comments="")
    sized = boxed.edited(scene, lambda content: content["camera"][0].update(boxes_size=boxed.SIZE))
    yield "calibrate", footfall.calibrate, [sized, "cam0"], {"points": folder / "points.csv"}


def on_footage(folder, minutes):
    scene = simulate(folder, frames=FRAMES, labelled=FRAMES, seed=7)
    for video in list(folder.glob("videos/*.mp4")):
        video.with_suffix("").mkdir()
        for part in range(minutes):
            shutil.copy(video, video.with_suffix("") / f"{part}.mp4")
        video.unlink()
    scene.write_text(scene.read_text().replace(".mp4", "/*.mp4"))
    labels = pl.read_csv(folder / "labels.csv")
    parts = (labels.with_columns(pl.col("frame") + FRAMES * part) for part in range(minutes))
    pl.concat(parts).write_csv(folder / "labels.csv")
    model, out = folder / "model", folder / "out"
    yield "init", footfall.init, [folder / "videos"], {"output": folder / "new.toml"}
    yield "train", footfall.train, [scene], {"output": model, "steps": 500}
    yield "track, from footage", footfall.track, [scene], {"output": out, "model": model}
    yield "render", footfall.render, [out], {"output": out / "a.mp4", "scene": scene}


def measure(label, function, arguments, options):
    name = label.split(",")[0]
    whole, _ = command(name, *arguments, *(f"--{k}={v}" for k, v in options.items()))
    if name == "init":  # It overwrites nothing.
        options["output"].unlink()
    start = time.perf_counter()
    function(*arguments, **options)
    return whole, time.perf_counter() - start


def main():
    print("| seconds | a minute: command | function | ten minutes: command | function |")
    print(f"|---|--:|--:|--:|--:|\n| --help | {command('--help')[0]:.2f} | | | |")
    # A first pass over the boxes loads the libraries, and is not counted.
    for jobs, sizes in ((on_boxes, (1, *MINUTES)), (on_footage, MINUTES)):
        times = {}
        for minutes in sizes:
            with tempfile.TemporaryDirectory() as folder:
                for job in jobs(Path(folder), minutes):
                    times.setdefault(job[0], []).extend(measure(*job))
        for label, row in times.items():
            print(f"| {label} | " + " | ".join(f"{v:.2f}" for v in row[-4:]) + " |", flush=True)


if __name__ == "__main__":
    main()
