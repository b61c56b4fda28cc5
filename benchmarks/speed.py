"""The whole `track --model` beside the fastest YOLO, an empty site, and the first picture.

The yardstick is a script that takes videos and prints its seconds. It runs in its own Python.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import tomlkit
from headline import command
from protocol import SPLITS, Run, parser
from unlabelled import relocated

import footfall
from footfall.flownet.model.file import Model
from footfall.simulation import simulate
from footfall.video.writer import write_video

FIRST_PICTURE = """
import sys, footfall
footfall.track(sys.argv[1], sys.argv[2], model=sys.argv[3], frames=slice(2))
"""


def played(scene, times, path):
    """Write a scene whose cameras play their files again and again, and return those files."""
    content = relocated(scene)
    cameras = [camera | {"source": [camera["source"]] * times} for camera in content["camera"]]
    content.pop("labels", None)
    path.write_text(tomlkit.dumps(content | {"camera": cameras}))
    return [file for camera in cameras for file in camera["source"]]


def race(options, name, scene, model, times, at_our_rate=False):
    files = played(scene, times, path := options.work / f"{name}-played.toml")
    loaded = footfall.load_scene(path)
    line, rate = loaded.timeline, Model.load(model).rate
    every = round(len(line) / len(line.thinned(rate))) if at_our_rate else 1
    theirs = [options.python, options.yardstick, "--every", str(every), *files]
    track = "track", path, "--model", model, "-o", options.work / f"{name}-played"
    command(*track, "--frames", ":64")  # Compiled code is cached after this.
    rounds = [
        (command(*track)[0], float(subprocess.check_output(theirs).split()[-1]))
        for _ in range(options.rounds)
    ]
    (ours, peer), ratios = np.median(rounds, 0), [peer / ours for ours, peer in rounds]
    cameras = len(loaded.sources) * np.ptp(line.time) / ours
    print(
        f"{name}: {ours:.1f} s against {peer:.1f} s; {np.median(ratios):.2f} times "
        f"({min(ratios):.2f} to {max(ratios):.2f}); as fast as {cameras:.0f} cameras film",
        flush=True,
    )


def pets(options):
    run = Run(options.data, options.work, "pets2009", 0)
    if not run.model.exists():
        command("train", run.scene, "-o", run.model, "--frames", f":{SPLITS[run.name]}")
    race(options, "pets", run.scene, run.model, 4)


def self_taught(options, name, *inputs):
    if not (model := options.work / f"{name}-0/model.safetensors").exists():
        command("track", *inputs, "-o", model.parent)
    return model


def crowd(options):
    scene = options.data / "pets2009-crowd/scene.toml"
    race(options, "crowd", scene, self_taught(options, "crowd", scene), 8)


def shop(options):
    model = self_taught(options, "shop", options.data / "retail/shop.mp4")
    race(options, "shop", model.with_name("scene.toml"), model, 16, at_our_rate=True)


def empty(options):
    """One simulated camera, with a minute of its empty floor played for `--minutes`."""
    size, fps, folder = (1280, 720), 15, options.work / "empty"
    scene, model, video = (folder / name for name in ("scene.toml", "model", "empty.mp4"))
    if not video.exists():
        simulate(folder, frames=300, labelled=300, people=3, cameras=1, size=size, fps=fps)
        command("train", scene, "-o", model, "--steps", 400)
        (source,) = footfall.load_scene(scene).sources
        floor = np.median([picture.copy() for picture in source.read(source.times[::12], size)], 0)
        rng = np.random.default_rng(0)
        noisy = (floor + 3 * rng.standard_normal(floor.shape, "f4") for _ in range(60 * fps))
        write_video(video, (p.clip(0, 255).astype(np.uint8) for p in noisy), size, fps, g=2 * fps)
    content = relocated(scene)
    content["camera"][0]["source"] = str(video.resolve())
    (path := folder / "empty.toml").write_text(tomlkit.dumps(content))
    files, start = played(path, options.minutes, path), os.times()
    for file in files:
        with av.open(file) as container:
            sum(1 for _ in container.decode(video=0))
    command("track", path, "--model", model, "-o", folder / "out")
    spent = np.subtract(os.times(), start)
    decoding, ours = spent[:2].sum(), spent[2:4].sum()
    print(f"empty: {ours:.1f} s of CPU against {decoding:.1f} s; {ours / decoding:.2f} times")


def first(options):
    run = Run(options.data, options.work, "pets2009", 0)
    words = [sys.executable, "-c", FIRST_PICTURE, run.scene, options.work / "first", run.model]
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run(words, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    print(f"first: a whole run on two frames of PETS takes {np.median(seconds[1:]):.2f} s")


def main():
    parts, arguments = {f.__name__: f for f in (pets, crowd, shop, empty, first)}, parser(__doc__)
    arguments.add_argument("--yardstick", type=Path, help="detector_yardstick.py")
    arguments.add_argument("--python", default=sys.executable, help="the yardstick's interpreter")
    arguments.add_argument("--rounds", type=int, default=3)
    arguments.add_argument("--minutes", type=int, default=60, help="of the empty site")
    arguments.add_argument("--parts", nargs="+", default=parts, choices=parts)
    options = arguments.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
