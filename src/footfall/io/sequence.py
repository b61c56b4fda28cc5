"""A MOTChallenge sequence folder: det/, gt/ and seqinfo.ini."""

import configparser
import math
from pathlib import Path
from typing import NamedTuple

from footfall.errors import FileError, file_errors
from footfall.io.files import read_text
from footfall.io.ultralytics import label_files


class SequenceInfo(NamedTuple):
    fps: float | None = None
    length: float | None = None
    width: float | None = None
    height: float | None = None


def file_within(path: Path, part: str) -> Path:
    """Return `path`, or if it is a sequence folder its file of `part`, det or gt."""
    if not path.is_dir():
        return path
    for folder in (path / part, path):
        for suffix in ("txt", "xml", "csv", "parquet"):
            if (found := folder / f"{part}.{suffix}").is_file():
                return found
    if label_files(path):
        return path
    raise FileError(path, f"is a folder with no {part}/{part}.txt, and no labels of Ultralytics")


def info_file(path: Path) -> Path:
    """Return where the seqinfo.ini of a file's sequence would be."""
    folder = path.absolute().parent
    return (folder.parent if folder.name in ("det", "gt") else folder) / "seqinfo.ini"


def read_sequence_info(path: Path) -> SequenceInfo:
    """Return what seqinfo.ini says of the sequence that the file `path` belongs to."""
    path = info_file(path)
    if not path.is_file():
        return SequenceInfo()
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    with file_errors(path, configparser.Error):
        parser.read_string("\n".join(map(str.strip, read_text(path).split("\n"))))
    given = {key: text for section in parser.values() for key, text in section.items()}

    def positive(key: str) -> float | None:
        if not (text := given.get(key.lower())):
            return None
        with file_errors(path, ValueError, cause=f"{key} is not a number"):
            value = float(text.strip("\"'").replace(",", "."))
        if not 0 < value < math.inf:
            raise FileError(path, f"{key} must be above 0, not {text}")
        return value

    return SequenceInfo(*map(positive, ("frameRate", "seqLength", "imWidth", "imHeight")))
