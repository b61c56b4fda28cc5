"""People's own videos and folders of images."""

import glob
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from footfall.core.named_times import (
    around_time,
    epoch,
    is_date_folder,
    is_time_folder,
    named_times,
    series,
)
from footfall.errors import FileError, file_errors
from footfall.io.calibration import read_calibration
from footfall.io.files import file_name, read_text
from footfall.scene.layouts.layout import Layout
from footfall.video.file import DamagedVideo, read_header
from footfall.video.footage import VIDEO_SUFFIXES, footage_in, gopro_recording
from footfall.video.images import by_number

_CALIBRATION_SUFFIXES = (".xml", ".yml", ".yaml", ".json")
_MOST_CAMERAS = 64


class _Found(NamedTuple):
    name: str
    folder: Path
    """Where a calibration of that name may lie."""
    source: Path | list[Path]
    """A file, a folder, a glob or some files."""


def is_footage(paths: Sequence[Path]) -> bool:
    """Tell videos and folders from a scene file, by which a command is given one path."""
    return len(paths) != 1 or paths[0].is_dir() or paths[0].suffix.lower() in VIDEO_SUFFIXES


def own_footage(sources: Sequence[Path]) -> Layout:
    """One folder holds the cameras. Of several, each is one camera, as is each video."""
    found = [camera for source in sources for camera in _cameras(source, len(sources) == 1)]
    cameras: list[dict[str, Any]] = []
    stems = [camera.name for camera in found]
    for stem, camera in zip(stems, found, strict=True):
        name = stem if stems.count(stem) == 1 else f"{camera.folder.name}-{stem}"
        if name in (other["name"] for other in cameras):
            cause = "is given twice, or has the same name as another source"
            raise FileError(camera.folder / stem, cause)
        calibration = _calibration(camera.folder, stem, stems) if name == stem else None
        cameras.append({"name": name, "source": camera.source, "calibration": calibration})
    return Layout(cameras)


def _cameras(source: Path, holds_all: bool) -> list[_Found]:
    source = source.resolve() if source.name in ("", "..") else source.absolute()
    if not source.is_dir():
        return [_Found(source.stem, source.parent, source)]
    if holds_all and (found := _frigate(source) or list(_within(source))):
        return found
    if not _has_footage(source):
        raise FileError(source, "holds no videos, and no numbered images")
    return [_Found(source.name, source.parent, source)]


def _frigate(root: Path) -> list[_Found]:
    """Frigate keeps all its cameras in one tree, as date/hour/camera/minute.second.mp4."""
    for folder in (root, root / "recordings"):
        for above in ("????-??-??/[0-2][0-9]", "[0-2][0-9]"):
            files = folder.glob(f"{above}/*/[0-5][0-9].[0-5][0-9].mp4")
            if names := sorted({file.parent.name for file in files}):
                tree = Path(glob.escape(str(folder)), above)
                return [_Found(name, root, tree / glob.escape(name) / "*.mp4") for name in names]
    return []


def _within(folder: Path) -> Iterator[_Found]:
    paths, dated = _listed(folder), list[Path]()
    yield from _grouped([path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES], folder)
    for path in filter(Path.is_dir, paths):
        if path.name.lower() == "videos":
            yield from _within(path)
        elif is_date_folder(path.name):
            dated += [file for file in footage_in(path) if file.suffix.lower() in VIDEO_SUFFIXES]
        elif path.name not in ("calibration", "check") and _has_footage(path):
            yield _Found(path.name, folder, path)
    yield from _under_dates(dated, folder)


def _under_dates(videos: list[Path], folder: Path) -> Iterator[_Found]:
    """Tell the cameras in folders of days apart, by a folder below those or by their names."""
    groups = defaultdict[tuple[str, ...], list[Path]](list)
    for video in videos:
        groups[series(video.relative_to(folder))].append(video)
    if len(groups) < 2 or len(groups) > _MOST_CAMERAS or _one_camera(videos):
        return
    for parts, files in groups.items():
        own = [part for part in parts if all(part not in k for k in groups if k != parts)]
        tree = [
            "*" if is_time_folder(name) else glob.escape(name)
            for name in files[0].relative_to(folder).parent.parts
        ]
        stem = "*".join(glob.escape(part) for part in parts if part in files[0].stem)
        pattern = re.sub(r"\*+", "*", "/".join([*tree, f"*{stem}*"]))
        name = "-".join(filter(None, (part.strip("-_. ") for part in own or parts)))
        yield _Found(name or folder.name, folder, _glob(folder, pattern, files))


def _grouped(videos: list[Path], folder: Path) -> Iterator[_Found]:
    """Each video is a camera, but for those that differ only in their time, or their chapter."""
    around = {video: around_time(video) for video in videos}
    if len(videos) > 1 and all(around.values()) and _one_camera(videos):
        yield _Found(folder.name, folder.parent, folder)
        return
    groups = defaultdict[tuple[str, str], list[Path]](list)
    for video, parts in around.items():
        if recording := gopro_recording(video):
            groups["G???", recording].append(video)
        elif parts:
            groups[parts[0], ""].append(video)
        else:
            groups["", video.name].append(video)
    for (before, after), files in groups.items():
        if len(files) > 1 and after:
            yield _Found(files[0].stem, folder, _glob(folder, before + after, files))
        elif len(files) > 1 and _in_turn(files):
            yield _named(folder, before, "", files)
        else:  # They were filmed side by side, so the camera's name may follow the time.
            endings = defaultdict[str, list[Path]](list)
            for file in files:
                endings[(around[file] or ("", ""))[1]].append(file)
            for ending, some in endings.items():
                if len(some) > 1 and _in_turn(some):
                    yield _named(folder, before, ending, some)
                else:
                    yield from (_Found(file.stem, folder, file) for file in some)


def _named(folder: Path, before: str, after: str, files: list[Path]) -> _Found:
    name = (before + after).strip("-_. ") or folder.name
    return _Found(name, folder, _glob(folder, f"{glob.escape(before)}*{glob.escape(after)}", files))


def _glob(folder: Path, stem: str, files: list[Path]) -> Path | list[Path]:
    """Return a glob, which takes in later files too, if it matches just these; else the files."""
    pattern = stem + files[0].suffix
    matches = set(folder.glob(pattern)) == set(files)
    return Path(glob.escape(str(folder)), pattern) if matches else files


def _by_time(files: list[Path]) -> list[tuple[float, Path]]:
    readings = named_times(files)
    if not readings or not all(readings[0].times):
        return []
    return sorted(zip(map(epoch, filter(None, readings[0].times)), files, strict=True))


def _one_camera(files: list[Path]) -> bool:
    """Cameras that record on motion may never overlap, but their names then take turns."""
    names = [series(file, with_ending=False) for _, file in _by_time(files)]
    return len(list(groupby(names))) == len(set(names)) and _in_turn(files)


def _in_turn(files: list[Path]) -> bool:
    """Say whether files that are named by time were filmed one after another, on the whole."""
    if not (starts := _by_time(files)):
        return False
    apart = []
    for (start, file), (following, _) in list(pairwise(starts))[:_MOST_CAMERAS]:
        with suppress(DamagedVideo):
            apart.append(following - start >= read_header(file).length / 2)
    return sum(apart) >= 0.8 * len(apart)


def _has_footage(folder: Path) -> bool:
    files = footage_in(folder)
    return len(files) > 1 or any(file.suffix.lower() in VIDEO_SUFFIXES for file in files)


def _listed(folder: Path) -> list[Path]:
    with file_errors(folder):
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    return sorted(paths, key=lambda path: by_number(path.name))


def _calibration(beside: Path, stem: str, stems: Sequence[str]) -> Path | None:
    """Find a calibration that is named after the footage, beside it or in a folder for them.

    One that footfall has made for it comes first, as it supersedes the others.
    """
    folders = beside, beside / "calibration", beside.parent / "calibration"
    for folder in folders:
        if latest := _latest(folder, stem, stems):
            return latest
    for path in (folder / f"{stem}{end}" for folder in folders for end in _CALIBRATION_SUFFIXES):
        with suppress(FileError):
            if {"t", "H"} & read_calibration(path).keys() and _owner(path, stem) in (None, stem):
                return path
    return None


def _latest(folder: Path, stem: str, stems: Sequence[str]) -> Path | None:
    """Return the last of NAME.json, NAME-2.json and so on that footfall made for a camera."""
    found, name = {}, file_name(stem)
    for path in folder.glob(f"{name}*.json"):
        match = re.fullmatch(r"(?:-(\d+))?", path.stem.removeprefix(name))
        if match and _owner(path, path.stem if path.stem in stems else stem) == stem:
            found[int(match[1] or 1)] = path
    return found[max(found)] if found else None


def _owner(path: Path, otherwise: str) -> str | None:
    """Return the camera that footfall made a calibration for, which older files do not say."""
    with suppress(ValueError):
        content = json.loads(read_text(path))
        if isinstance(content, dict) and str(content.get("made_by")).startswith("footfall"):
            return content.get("camera", otherwise)
    return None
