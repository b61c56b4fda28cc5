"""People's own videos and folders of images."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from footfall.errors import FileError, file_errors
from footfall.io.calibration import read_calibration
from footfall.scene.layouts.layout import Layout
from footfall.video.footage import by_number, numbered_images

_VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm", ".wmv", ".asf", ".flv", ".3gp", ".dav"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".h265", ".hevc", ".mjpg", ".mjpeg"),
}
_CALIBRATION_SUFFIXES = (".xml", ".yml", ".yaml", ".json")


def own_footage(sources: Sequence[Path]) -> Layout:
    """One folder holds the cameras. Of several, each is one camera, as is each video."""
    found = [camera for source in sources for camera in _cameras(source, len(sources) == 1)]
    cameras: list[dict[str, Any]] = []
    stems = [place.name if place.is_dir() else place.stem for place, _ in found]
    for stem, (place, source) in zip(stems, found, strict=True):
        name = stem if stems.count(stem) == 1 else f"{place.parent.name}-{stem}"
        if name in (camera["name"] for camera in cameras):
            raise FileError(place, "is given twice, or has the same name as another source")
        calibration = _calibration(place, stem) if name == stem else None
        cameras.append({"name": name, "source": source, "calibration": calibration})
    return Layout(cameras)


def _cameras(source: Path, holds_all: bool) -> list[tuple[Path, Path | list[Path]]]:
    """Return the file or folder that names each camera, and its footage."""
    source = source.resolve() if source.name in ("", "..") else source.absolute()
    if not source.is_dir():
        return [(source, source)]
    if not holds_all or not (found := list(_within(source))):
        found = [(source, footage)] if (footage := _footage(source)) else []
    if not found:
        raise FileError(source, "holds no videos, and no numbered images")
    return found


def _within(folder: Path) -> Iterator[tuple[Path, Path | list[Path]]]:
    for path in _listed(folder):
        if path.suffix.lower() in _VIDEO_SUFFIXES:
            yield path, path
        elif path.is_dir() and path.name.lower() == "videos":
            yield from _within(path)
        elif (
            path.is_dir() and path.name not in ("calibration", "check") and (own := _footage(path))
        ):
            yield path, own


def _footage(folder: Path) -> Path | list[Path] | None:
    videos = [path for path in _listed(folder) if path.suffix.lower() in _VIDEO_SUFFIXES]
    return videos or (folder if len(numbered_images(folder)) > 1 else None)


def _listed(folder: Path) -> list[Path]:
    with file_errors(folder):
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    return sorted(paths, key=lambda path: by_number(path.name))


def _calibration(place: Path, stem: str) -> Path | None:
    """Find a calibration that is named after the footage, beside it or in a folder for them."""
    for folder in (place.parent, place.parent / "calibration", place.parent.parent / "calibration"):
        for suffix in _CALIBRATION_SUFFIXES:
            with suppress(FileError):
                if {"t", "H"} & read_calibration(folder / f"{stem}{suffix}").keys():
                    return folder / f"{stem}{suffix}"
    return None
