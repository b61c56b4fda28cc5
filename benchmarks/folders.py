"""Recorders' folders: the time to index a day of files, and the demo's footage cut into files.

The day's files are hard links to a few tiny videos, so the disk's share is not measured.
"""

import argparse
import logging
import time
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import av
import tomlkit
from testbed.recorder import SIZE, record, write_scene
from unlabelled import relocated

import footfall
from footfall.scene import load_scene
from footfall.video.writer import write_video

FPS, MINUTES, CAMERAS = 25, 1440, 4
LENGTHS = {"all 60 s": (60,), "58 to 62 s": (62, 58, 60, 62, 58)}
FILES = {"overlap by 2 s": (12, 10), "miss 3 s": (8, 11)}
MORNING, NIGHT = datetime(2026, 3, 2, 9), datetime(2026, 3, 2, 23, 58, 50)
CUTS = [(c, name, began) for c, began in ((1, MORNING), (0, NIGHT)) for name in FILES]


def day_of_files(folder, suffix, lengths):
    videos = {n: record(folder / f"{n}{suffix}", [0] * n * FPS) for n in set(lengths)}
    for camera in range(CAMERAS):
        (folder / f"c{camera}").mkdir()
        start = datetime(2026, 3, 2)
        for minute in range(MINUTES):
            seconds = lengths[minute % len(lengths)]
            (folder / f"c{camera}/{start:%Y%m%d_%H%M%S}{suffix}").hardlink_to(videos[seconds])
            start += timedelta(seconds=seconds)
    return write_scene(folder, *(f"c{camera}" for camera in range(CAMERAS)))


def index():
    print("| files | lengths | index, s | CPU, s | opened to index | opened to read 10 s at noon |")
    print("|---|---|--:|--:|--:|--:|")
    for suffix in (".mp4", ".ts"):
        for name, lengths in LENGTHS.items():
            with TemporaryDirectory() as folder:
                path, opened, real = day_of_files(Path(folder), suffix, lengths), set(), av.open

                def counted(file, *more, opened=opened, real=real, **options):
                    opened.add(file)
                    return real(file, *more, **options)

                with patch("av.open", counted):
                    began = time.perf_counter(), time.process_time()
                    scene = load_scene(path)
                    wall, cpu = time.perf_counter() - began[0], time.process_time() - began[1]
                    indexed, noon = len(opened), 12 * 3600 * FPS
                    opened.clear()
                    times = scene.during(slice(noon, noon + 10 * FPS)).time
                    for source in scene.sources:
                        assert all(one is not None for one in source.read(times, SIZE))
            print(f"| {suffix} | {name} | {wall:.1f} | {cpu:.1f} | {indexed} | {len(opened)} |")


def cut(source, folder, began, length, step):
    """Write files of `length` seconds that begin `step` seconds apart, named by their times."""
    folder.mkdir()
    for second in range(0, int(source.times[-1]) + 1, step):
        times = source.times[(source.times >= second) & (source.times < second + length)]
        path = folder / f"{began + timedelta(seconds=second):%Y-%m-%d_%H-%M-%S}.mp4"
        write_video(path, source.read(times, source.camera.size), source.camera.size, source.fps)


def cuts(demo):
    """Track the demo's last 40 s with its own model, one camera being cut into files."""
    scene, model, frames = demo / "scene.toml", demo / "model.safetensors", slice(400, None)
    print("| cut camera | its files | begin at | MOTA | IDF1 |\n|---|---|---|--:|--:|")
    for camera, name, began in CUTS:
        with TemporaryDirectory() as folder:
            content, path = relocated(scene), Path(folder, "scene.toml")
            del content["labels"]
            cut(load_scene(scene).sources[camera], Path(folder, "cut"), began, *FILES[name])
            content["camera"][camera]["source"] = "cut"
            path.write_text(tomlkit.dumps(content))
            tracks = footfall.track(path, Path(folder, "out"), model=model, frames=frames)
            scores = footfall.evaluate(tracks, demo / "truth.csv", scene=path)
        print(f"| {camera + 1} | {name} | {began:%T} | {scores.mota:.1f} | {scores.idf1:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--demo", type=Path, help="cut the footage in a folder of footfall demo")
    logging.disable()
    cuts(demo) if (demo := parser.parse_args().demo) else index()
