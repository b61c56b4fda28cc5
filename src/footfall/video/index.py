"""The headers of a camera's files, found by reading as little of them as will do."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from footfall.core.named_times import NamedTimes, epoch
from footfall.core.timeline import pictures_at
from footfall.geometry.camera import Size
from footfall.video.file import DamagedVideo, Video, read_header
from footfall.video.header import Header

MANY_FILES = 32
"""Of a camera with more, only the files whose pictures are asked for are read through."""
_READERS = 4


@dataclass(eq=False)
class Segment:
    """One of a camera's files. It has a `header` unless it is too damaged to give one."""

    path: Path
    header: Header | None = None
    damage: DamagedVideo | None = None
    video: Video | None = None

    def load(self, whole: bool, like: Header | None = None) -> None:
        """Find the header: from every packet if `whole`, and else as `read_header` does."""
        try:
            self.video = Video(self.path) if whole else None
            self.header = self.video.header if self.video else read_header(self.path, like)
        except DamagedVideo as damage:
            self.damage = damage

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield the pictures that the header promised at `positions`; None for one that is not."""
        assert self.header is not None
        given = 0
        try:
            video = self.video or Video(self.path)
            if video.header is not self.header:
                positions = pictures_at(video.header.offsets, self.header.offsets[positions])
            pictures = video.read(positions[positions >= 0], size)
            for position in positions:
                yield next(pictures) if position >= 0 else None
                given += 1
        except DamagedVideo:
            yield from [None] * (len(positions) - given)


def open_segments(files: list[Path], named: list[NamedTimes]) -> list[Segment]:
    """Give each file its header, or its damage. `named` are the readings of the files' names."""
    segments, many, like = [Segment(file) for file in files], len(files) > MANY_FILES, None
    if many and named and all(named[0].times):
        _assume_regular(segments, np.array([epoch(time) for time in named[0].times if time]))
    if many:
        like = _even_header([segment for segment in segments if not segment.header])
    waiting = [segment for segment in segments if not (segment.header or segment.damage)]
    # FFmpeg opens a file without Python's lock, and a disk or a file server takes several at once.
    with ThreadPoolExecutor(_READERS) as pool:
        list(pool.map(lambda segment: segment.load(not many, like), waiting))
    return segments


def _samples(segments: list[Segment]) -> list[Segment]:
    """Read through three files, of which none is the last, as that may still be open."""
    samples = [segments[n] for n in (0, len(segments) // 2, -2)] if len(segments) > 4 else []
    for sample in samples:
        sample.load(whole=True)
    return [sample for sample in samples if sample.header and sample.header.timed]


def _assume_regular(segments: list[Segment], seconds: np.ndarray) -> None:
    """Give a header, unopened, to each file that is named one usual step before the next.

    Three of them must first prove to be just that long. Any that is not is found out when it is
    read, and costs only its own missing pictures.
    """
    order = np.argsort(seconds, kind="stable")
    steps = np.diff(seconds[order])
    usual = float(np.median(steps))
    regular = [segments[n] for n in order[:-1][np.abs(steps - usual) < 0.002]]
    headers = [sample.header for sample in _samples(regular) if sample.header]
    alike = len(headers) > 1 and len({len(header.offsets) for header in headers}) == 1
    if alike and all(abs(header.length - usual) < header.period / 2 for header in headers):
        assumed = replace(headers[0], length=usual, first_stamp=np.nan, created=None)
        least = min(header.size for header in headers) / 10
        for segment in regular:
            if not segment.damage and segment.path.stat().st_size > least:
                segment.header, segment.video = assumed, None


def _even_header(segments: list[Segment]) -> Header | None:
    """Return a header whose rate, with each file's stated length, foretells three files' frames."""
    truths = {sample.path: sample.header for sample in _samples(segments) if sample.header}
    like = next(iter(truths.values()), None)
    for path, truth in truths.items():
        guess = read_header(path, like).offsets
        if len(guess) != len(truth.offsets) or np.abs(guess - truth.offsets).max() > truth.period:
            return None
    return like


def picture_size(segments: list[Segment]) -> Size:
    """Return the upright size of the first picture that can be decoded."""
    for segment in segments:
        if segment.header:
            try:
                return (segment.video or Video(segment.path)).upright[1]
            except DamagedVideo as damage:
                segment.damage = damage
    raise next(filter(None, (segment.damage for segment in segments)))
