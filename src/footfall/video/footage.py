"""A camera's pictures, indexed up front and decoded as a stream."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from footfall.errors import FileError, FootfallError, file_errors, is_address
from footfall.geometry.camera import Size
from footfall.video.files import Videos

_IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}


class Footage(Protocol):
    """One camera's pictures."""

    files: list[Path]
    size: Size
    numbers: np.ndarray
    """Each picture's frame number, increasing."""
    timestamps: np.ndarray | None
    """Each picture's seconds from the first, if the files say."""

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield RGB pictures of `size` at increasing positions; None for a damaged one."""


def open_footage(sources: Sequence[str], folder: Path) -> Footage:
    """Open videos, images or a folder of images, named by paths or globs relative to `folder`."""
    files = [file for source in sources for file in _expand(source, folder)]
    if all(file.suffix.lower() in _IMAGE_SUFFIXES for file in files):
        return Images(files)
    return Videos(files)


def _expand(source: str, folder: Path) -> list[Path]:
    if is_address(source):
        raise FootfallError("a source is a stream, and this needs recorded footage")
    path = folder / Path(source).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        if not (files := numbered_images(path)):
            raise FileError(path, "holds no numbered images; for videos, use a glob such as *.mp4")
        return files
    matches = glob.glob(str(Path(source).expanduser()), root_dir=folder)  # noqa: PTH207
    if not matches:
        raise FileError(path, "No such file or directory")
    return [folder / match for match in sorted(matches, key=by_number)]


def numbered_images(folder: Path) -> list[Path]:
    """Return the images in a folder that have a number in their names."""
    with file_errors(folder):
        files = [file for file in folder.iterdir() if file.suffix.lower() in _IMAGE_SUFFIXES]
    return [file for file in files if not file.name.startswith(".") and _digits(file.stem)]


def by_number(name: str) -> str:
    """A key that sorts numbers by value, so that part10 comes after part9."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), name)


def _digits(name: str) -> list[str]:
    return re.findall(r"[0-9]+", name)


class Images:
    """Image files, each numbered by the last number in its name."""

    def __init__(self, files: Sequence[Path]) -> None:
        numbered: dict[int, Path] = {}
        for file in sorted(files):
            digits = _digits(file.stem)
            if not digits or int(digits[-1]) > 2**53:
                raise FileError(file, "has no frame number at the end of its name")
            if (other := numbered.setdefault(int(digits[-1]), file)) != file:
                raise FileError(file, f"has the same frame number as {other.name}")
        self.numbers = np.array(sorted(numbered))
        self.files = [numbered[number] for number in self.numbers]
        self.timestamps: np.ndarray | None = None
        first = next((image for image in map(decode_image, self.files) if image is not None), None)
        if first is None:
            raise FileError(self.files[0], "is not a readable image")
        self.size: Size = (first.shape[1], first.shape[0])

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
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
