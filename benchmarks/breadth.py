"""Each command that needs no network, and its function, on a simulated scene and one ten times
as long: 15 people under four cameras' boxes, at 8 fps. Training and footage are in headline.py.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from headline import command
from simulated import boxed

import footfall
from footfall.jobs.demo import MARKS
from footfall.scene import load_scene

SECONDS = (60, 600)


def jobs(folder, seconds):
    """Yield each command's name, its function and arguments, and its options."""
    scene = boxed.square(folder, cameras=4, people=15, floor=(16, 12), seconds=seconds, seed=7)
    scene.write_text(scene.read_text() + MARKS)
    out, on_scene = folder / "out", {"scene": scene}
    yield "track", footfall.track, [scene], {"output": out}
    yield "check", footfall.check, [scene], {"output": folder / "check"}
    yield "link", footfall.link, [folder / "0.csv"], {"output": out / "boxes.txt", "fps": 8}
    yield "eval", footfall.evaluate, [out / "tracks.csv", folder / "truth.csv"], on_scene
    yield "report", footfall.write_report, [out], {"output": out / "page.html"} | on_scene
    yield "count", footfall.count, [out], {"output": out / "counts.csv"} | on_scene
    yield "export", footfall.export, [out], {"output": out / "a.parquet", "to": "parquet"}
    floor = np.random.default_rng(0).uniform(4, 10, (seconds // 6, 2))
    rows = np.hstack([load_scene(scene).feeds[0].camera.project(floor)[0], floor])
    np.savetxt(folder / "points.csv", rows, "%.2f", ",", header="u,v,x,y", comments="")
    sized = boxed.edited(scene, lambda content: content["camera"][0].update(boxes_size=boxed.SIZE))
    yield "calibrate", footfall.calibrate, [sized, "cam0"], {"points": folder / "points.csv"}


def main():
    times = {}
    for seconds in SECONDS:
        with tempfile.TemporaryDirectory() as folder:
            for name, function, arguments, options in jobs(Path(folder), seconds):
                if name not in times:
                    function(*arguments, **options)  # Loads its libraries.
                whole, _ = command(name, *arguments, *(f"--{k}={v}" for k, v in options.items()))
                start = time.perf_counter()
                function(*arguments, **options)
                times.setdefault(name, []).extend([whole, time.perf_counter() - start])
    print("| seconds | a minute: command | function | ten minutes: command | function |")
    print("|---|--:|--:|--:|--:|")
    for name, row in times.items():
        print(f"| `{name}` | " + " | ".join(f"{value:.2f}" for value in row) + " |")
    print(f"| `--help` | {command('--help')[0]:.2f} | | | |")


if __name__ == "__main__":
    main()
