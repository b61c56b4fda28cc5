"""Still images as footage."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from pathlib import Path

import cv2
import numpy as np

from footfall.core.named_times import DateOrder, named_times
from footfall.core.timeline import usual_period
from footfall.errors import FileError, file_errors
from footfall.geometry.camera import Size
from footfall.video.starts import of_names

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}


class Images:
    """Image files, named by their times, or else numbered by the last number in each name."""

    rate: float | None = None
    unevenness = 0.0

    def __init__(self, files: Sequence[Path], zone: tzinfo | None, order: DateOrder | None) -> None:
        files = sorted(files, key=lambda file: by_number(str(file)))
        readings = named_times([file.absolute() for file in files], order)
        named = [of_names(r, np.zeros(len(files)), zone) for r in readings if all(r.times)]
        self.timestamps: np.ndarray | None = None
        self.starts: tuple[datetime, ...] = ()
        if named and np.ptp(named[0].seconds) > 0:
            by_time = np.argsort(named[0].seconds, kind="stable")
            self.timestamps = _spread(named[0].seconds[by_time], named[0].resolution)
            self.files = [files[n] for n in by_time]
            self.starts = tuple(one.dates[0] for one in named)
            steps = np.round(np.diff(self.timestamps) / usual_period(self.timestamps))
            self.numbers = np.append(0, np.cumsum(np.maximum(steps, 1))).astype(np.int64)
        else:
            self.files, self.numbers = _by_last_number(files)
        self.named = bool(self.starts)
        first = next((image for image in map(decode_image, self.files) if image is not None), None)
        if first is None:
            raise FileError(self.files[0], "is not a readable image")
        self.size: Size = (first.shape[1], first.shape[0])

    def retime(self, fps: float | None) -> None:
        """Put frame n at n / `fps` seconds. Images that are named by their times keep those."""
        if not self.starts:
            self.timestamps = self.numbers / fps if fps else None

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield RGB pictures of `size` at increasing positions; None for a damaged one."""
        for position in positions:
            image = decode_image(self.files[position])
            if image is not None:
                # When it enlarges, INTER_AREA is close to the nearest pixel.
                way = cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR
                image = cv2.resize(image, size, interpolation=way)
                image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
            yield image


def decode_image(file: Path) -> np.ndarray | None:
    """Return an image's BGR bytes, or None if it is damaged."""
    with file_errors(file):
        content = np.fromfile(file, np.uint8)
    return cv2.imdecode(content, cv2.IMREAD_COLOR) if len(content) else None


def by_number(name: str) -> str:
    """A key that sorts numbers by value, so that part10 comes after part9."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), name)


def _by_last_number(files: Sequence[Path]) -> tuple[list[Path], np.ndarray]:
    numbered: dict[int, Path] = {}
    for file in files:
        digits = re.findall(r"[0-9]+", file.stem)
        if not digits or int(digits[-1]) > 2**53:
            raise FileError(file, "has no frame number at the end of its name")
        if (other := numbered.setdefault(int(digits[-1]), file)) != file:
            raise FileError(file, f"has the same frame number as {other.name}")
    return [numbered[number] for number in sorted(numbered)], np.array(sorted(numbered))


def _spread(seconds: np.ndarray, resolution: float) -> np.ndarray:
    """Return seconds from the first, with images that share a time spaced evenly after it."""
    _, first, group, size = np.unique(seconds, True, True, True)
    crowd = np.maximum(size, np.median(size))  # The last second is seldom full.
    within = (np.arange(len(seconds)) - first[group]) / crowd[group]
    return np.round(seconds - seconds[0], 6) + within * resolution
