"""Recording live cameras into videos that share one clock, which is the one that `Live` gives."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from footfall.core.progress import Progress
from footfall.errors import FootfallError
from footfall.io.files import atomic_write
from footfall.video.stream import Stream
from footfall.video.writer import write_video

logger = logging.getLogger(__name__)
_MOST_FPS = 10
_WAIT, _NEAR = 0.5, 0.5
"""Seconds: for a moment's picture to arrive, and by which it may be off that moment."""


def record_streams(
    files: dict[Stream, Path], seconds: float, stop: threading.Event, progress: Progress
) -> None:
    """Write each stream's next `seconds`, or those until `stop` is set, to its file."""
    for stream in files:
        if stream.size is None:
            raise FootfallError(f"camera {stream.name!r} does not answer: {stream.cause}")
        stream.play()
    start = time.monotonic()
    with ThreadPoolExecutor(len(files)) as pool:
        jobs = [pool.submit(_record, *pair, start, seconds, stop) for pair in files.items()]
        while not all(job.done() for job in jobs):
            progress("Recording", int(min(time.monotonic() - start, seconds)), math.ceil(seconds))
            if any(job.done() and job.exception() for job in jobs):
                stop.set()
            time.sleep(0.2)
    for job in jobs:
        job.result()


def _record(
    stream: Stream, path: Path, start: float, seconds: float, stop: threading.Event
) -> None:
    assert stream.size is not None
    size = stream.size[0] // 2 * 2, stream.size[1] // 2 * 2
    fps, missed = stream.fps / math.ceil(stream.fps / _MOST_FPS - 0.001), 0

    def pictures() -> Iterator[np.ndarray]:
        nonlocal missed
        for moment in start + np.arange(math.ceil(seconds * fps)) / fps:
            if stop.wait(moment + _WAIT - time.monotonic()) and moment > start:
                return
            nearest = min(stream.frames, key=lambda frame: abs(frame.wall - moment))
            if abs(nearest.wall - moment) <= _NEAR:
                yield stream.picture(nearest, size)
            elif stream.ended:
                return
            else:
                missed += 1
                yield np.zeros((*size[::-1], 3), np.uint8)

    with atomic_write(path) as scratch:
        write_video(scratch, pictures(), size, fps, crf=20)
    if missed:
        cause = "as it was away or this machine is too slow"
        logger.warning("camera %r: %.1f s are black, %s", stream.name, missed / fps, cause)
