"""The time to index a day of one-minute files from four cameras, and the files that are opened.

The files are hard links to a few tiny videos, so the disk's share of the time is not measured.
"""

import argparse
import logging
import time
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import av
from testbed.recorder import SIZE, record, write_scene

from footfall.scene import load_scene

FPS, MINUTES, CAMERAS = 25, 1440, 4
LENGTHS = {"all 60 s": (60,), "58 to 62 s": (62, 58, 60, 62, 58)}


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


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    logging.disable()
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


if __name__ == "__main__":
    main()
