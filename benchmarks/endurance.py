"""Long footage, kills and live cameras, on PETS and Terrace. The live part needs mediamtx."""

import subprocess
import sys
import time
from contextlib import closing
from unittest.mock import patch

import numpy as np
from headline import PETS_FPS, PETS_STEPS, command
from protocol import SEEDS, SPLITS, Run, parser
from speed import played
from testbed import streams
from testbed.crowds import noisy_crowd

import footfall
from footfall.core.timeline import Timeline
from footfall.flownet.inference import floors
from footfall.flownet.inference.detector import detect
from footfall.flownet.model.file import Model
from footfall.io.memory_map import memory_mapped
from footfall.io.tracks import read_positions
from footfall.linking import Pipeline, Stitch
from footfall.linking.online import link_in_windows
from footfall.metrics import score_ground
from footfall.scene import load_scene


def pair(scores):
    return f"MOTA {scores.mota:.1f}, IDF1 {scores.idf1:.1f}"


def regions(run):
    """The same models as `track` runs them, and on whole pictures."""
    for name in SPLITS:
        for seed in SEEDS:
            run = Run(run.data, run.work, name, seed)
            changed = pair(run.scores(run.detections(), Stitch()))
            with patch.object(floors, "REFRESH", 1):
                whole = pair(run.scores(run.detections(), Stitch()))
            print(f"{name}, seed {seed}: {changed}; whole: {whole}", flush=True)


def memory(run):
    for repeats in (1, 10):
        played(run.scene, repeats, scene := run.work / "repeated.toml")
        seconds, peak = command("track", scene, "-o", run.work / "repeated", "--model", run.model)
        print(f"{repeats * PETS_STEPS} frames: {seconds:.1f} s, {peak:.2f} GB", flush=True)


def windows(run):
    def compare(name, detections, line, truth, frames, area):
        for label, changes in (("whole", {"window.length": np.inf}), ("in windows", {})):
            config = footfall.TrackerConfig().updated(changes)
            pieces = link_in_windows([detections], line, Pipeline(Stitch(), config, area))
            scores = score_ground(memory_mapped(pieces, run.work), truth, frames=frames, area=area)
            print(f"{name}, {label}: {pair(scores)}", flush=True)

    for name in SPLITS:
        run = Run(run.data, run.work, name, run.seed)
        scene = load_scene(run.scene)
        model = Model.load(run.model)
        found = detect(scene, model, scene.timeline.thinned(model.rate).time)
        compare(name, found, scene.timeline, *read_positions(run.truth), scene.area)
    found, truth = noisy_crowd(14_400)
    frames = np.arange(14_400)
    compare(
        "half an hour, simulated", found, Timeline(found.times, frames * 1.0), truth, frames, None
    )


def kills(run):
    """Kill the command 20 times, each at a random moment of the time that it had left."""
    options, rng = ["track", run.scene, "--model", run.model, "-o"], np.random.default_rng(0)
    seconds, _ = command(*options, run.work / "plain")
    plain, output = (run.work / "plain/tracks.csv").read_bytes(), run.work / "killed"
    table, killed, finished, kept = output / "tracks.csv", 0, 0, 0
    table.unlink(missing_ok=True)
    while killed < 20 or not table.exists():
        table.unlink(missing_ok=True)
        limit = rng.uniform(0, 0.6 * seconds) if killed < 20 else None
        try:
            words = [sys.executable, "-m", "footfall", *options, output]
            subprocess.run(words, timeout=limit, check=True, capture_output=True)
            finished += 1
        except subprocess.TimeoutExpired:
            killed += 1
        kept, before = len(list(output.glob("*/*/[0-9]*.zst"))), kept
        assert table.read_bytes() == plain if table.exists() else kept >= before
    print(f"{killed} kills; {finished} runs finished, each with the tracks of a plain run")


def live(run):
    scene, first = load_scene(run.scene), SPLITS[run.name] - 3 * PETS_FPS
    truth, frames = read_positions(run.truth)
    offline = footfall.track(
        run.scene, run.work / "plain", model=run.model, frames=slice(first, None)
    )
    print(f"offline: {pair(score_ground(offline, truth, frames=frames, area=scene.area))}")
    times = scene.timeline.time[first:]
    clips = [
        streams.as_camera_would(f, times, run.work / f"{f.name}.mp4", 7) for f in scene.sources
    ]
    for label, away in (("live", ()), ("live, first camera away 10 s", range(140, 210))):
        with streams.rtsp_server(run.work) as host:
            start, updates, delays, sources = time.time(), [], [], {}
            for source, clip, gone in zip(scene.sources, clips, (away, ()), strict=True):
                streams.replay(clip, f"rtsp://{host}/{source.name}", start, gone)
                sources[source.name] = (
                    f"rtsp://{streams.USER}:{streams.QUOTED}@{host}/{source.name}"
                )
            with closing(footfall.follow(run.scene, model=run.model, sources=sources)) as stream:
                for update in stream:
                    updates.append(update)
                    delays += list(time.time() - update.start.timestamp() - update.tracks.time)
                    if update.start.timestamp() + update.until > start + np.ptp(times) + 0.5:
                        break
        tracks = streams.joined(updates, start, PETS_FPS, first)
        seen = streams.joined(updates, start, PETS_FPS, first, observed=True).frame
        print(
            f"{label}: {pair(score_ground(tracks, truth, frames=frames, area=scene.area))}; "
            f"ran on {np.isin(frames, seen).mean():.1%} of frames; "
            f"rows came after {np.median(delays):.2f} s, at most {max(delays):.2f} s",
            flush=True,
        )


def main():
    parts = {part.__name__: part for part in (regions, memory, windows, kills, live)}
    arguments = parser(__doc__ + " It uses the models that headline.py leaves in --work.")
    arguments.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    for name in options.parts:
        parts[name](Run(options.data, options.work, "pets2009", options.seed))


if __name__ == "__main__":
    main()
