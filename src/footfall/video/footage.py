"""A camera's pictures, indexed up front and decoded as a stream."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Protocol

import numpy as np

from footfall.core.named_times import DateOrder, is_date_folder
from footfall.errors import FileError, FootfallError, file_errors, is_address
from footfall.geometry.camera import Size
from footfall.video.images import IMAGE_SUFFIXES, Images, by_number
from footfall.video.segments import Videos

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm", ".wmv", ".asf", ".flv", ".3gp", ".dav"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".ps", ".mxf", ".ogv", ".mjpg", ".mjpeg"),
    *(".h264", ".264", ".avc", ".h265", ".265", ".hevc"),
}
_GOPRO = re.compile(r"(?i)G(?:OPR|[HXP](\d\d))(\d{4})")
_BESIDE_VIDEOS = {".idx", ".thm", ".lrv", ".json", ".xml", ".txt", ".log", ".srt", ".m3u8", ".csv"}
_STILLS_A_VIDEO = 10
"""Recorders keep a few snapshots beside each video, and people a video beside their frames."""


class Footage(Protocol):
    """One camera's pictures."""

    files: list[Path]
    size: Size
    numbers: np.ndarray
    """Each picture's frame number, increasing."""
    timestamps: np.ndarray | None
    """Each picture's seconds from the start of the first file, if they are known."""
    starts: tuple[datetime, ...]
    """That start's wall-clock time, by the files: none, one, or an ambiguous date's readings."""
    named: bool
    """The files' names give their times, and not only their metadata."""
    rate: float | None
    """The frames a second that videos' timestamps claim."""

    @property
    def unevenness(self) -> float:
        """The most seconds by which counting frames strays from the timestamps."""

    def retime(self, fps: float | None) -> None:
        """Set `numbers` and `timestamps` for a stated frame rate; with None, by the files alone."""

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield RGB pictures of `size` at increasing positions; None for a damaged one."""


def open_footage(
    sources: Sequence[str],
    folder: Path,
    zone: tzinfo | None = None,
    date_order: DateOrder | None = None,
) -> Footage:
    """Open videos or images, named by paths, folders or globs relative to `folder`.

    Times in their names are in `zone`, and their dates in `date_order`, if these are given.
    """
    files = [file for source in sources for file in _expand(source, folder)]
    if all(file.suffix.lower() in IMAGE_SUFFIXES for file in files):
        return Images(files, zone, date_order)
    return Videos(files, zone, date_order)


def _expand(source: str, folder: Path) -> list[Path]:
    if is_address(source):
        raise FootfallError("a source is a stream, and this needs recorded footage")
    path = folder / Path(source).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        if not (files := footage_in(path)):
            raise FileError(path, "holds no numbered images, and no videos")
        return files
    matches = glob.glob(str(Path(source).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    files = [file for match in matches if (file := folder / match).is_file()]
    if not files:
        raise FileError(path, "No such file or directory")
    if any(file.suffix.lower() in VIDEO_SUFFIXES for file in files):
        files = [f for f in files if f.suffix.lower() not in IMAGE_SUFFIXES | _BESIDE_VIDEOS]
    return sorted(files, key=_as_recorded)


def footage_in(folder: Path) -> list[Path]:
    """Return a folder's numbered images, or else the videos in it and in the folders below it.

    Images are looked for only in folders that are named for days.
    """
    images, videos = list[Path](), list[Path]()
    with file_errors(folder):
        os.scandir(folder).close()  # Walking passes over a folder that cannot be read.
    for place, folders, names in folder.walk(follow_symlinks=True):
        # A file server keeps its previews and its bin in such folders.
        folders[:] = [name for name in folders if name[0] not in ".@#$"]
        dated = place == folder or is_date_folder(place.relative_to(folder).parts[0])
        for file in (place / name for name in names if name[0] != "."):
            if (suffix := file.suffix.lower()) in VIDEO_SUFFIXES:
                videos.append(file)
            elif dated and suffix in IMAGE_SUFFIXES and re.search(r"\d", file.stem):
                images.append(file)
    if len(images) > _STILLS_A_VIDEO * len(videos):
        return images
    return sorted(videos, key=_as_recorded)


def gopro_recording(file: Path) -> str | None:
    """Return the number that the chapters of one GoPro recording share."""
    return match[2] if (match := _GOPRO.fullmatch(file.stem)) else None


def _as_recorded(file: Path) -> str:
    """Sort by number. GoPro puts the chapter before the recording's number."""
    match = _GOPRO.fullmatch(file.stem)
    return by_number(f"{file.parent}/{match[2]} {match[1] or 0}" if match else str(file))
