"""The folder of results that Ultralytics writes, a file for each picture."""

import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from footfall.errors import FileError, file_errors
from footfall.io.files import read_text
from footfall.io.json_rows import records_table
from footfall.io.table import Table

_NAME = re.compile(r"(.*?)(\d+)")
_COLUMNS = "frame", "class", "xc", "yc", "width", "height", "score", "id"
_KEYPOINTS = 17 * 3


def label_files(folder: Path) -> list[Path]:
    """Return the numbered files of a folder, or of its `labels`."""
    folder = folder / "labels" if (folder / "labels").is_dir() else folder
    for suffix in ("txt", "csv", "json"):
        if files := [path for path in folder.glob(f"*.{suffix}") if _NAME.fullmatch(path.stem)]:
            break
    return sorted(files, key=lambda path: (len(path.name), path.name))


def is_label_file(text: str) -> bool:
    """Say whether text begins as one picture's labels do: a class, then four fractions."""
    return bool(re.match(r"\d+( (0|1|0\.\d+)){4}( [\d.]+)* *(\n|$)", text))


def read_label_folder(folder: Path) -> Table:
    """Read rows of class, centre and size in fractions of the picture, then any score and id."""
    files = label_files(folder)
    names = [found for path in files if (found := _NAME.fullmatch(path.stem))]
    if len(videos := sorted({name[1].rstrip("_") for name in names})) > 1:
        listed = ", ".join(videos[:3])
        raise FileError(
            folder, f"holds the labels of several videos ({listed}); give each a folder"
        )
    if files[0].suffix != ".txt":
        frames = zip((int(name[2]) for name in names), map(_records, files), strict=True)
        return records_table(folder, [{"frame": n, "rows": rows} for n, rows in frames])
    rows = []
    for path, name in zip(files, names, strict=True):
        with file_errors(path, ValueError, cause="not Ultralytics' labels"):
            lines = [line.split() for line in read_text(path).splitlines() if line.strip()]
            rows += [[int(name[2]), *_row(cells)] for cells in lines]
        rows += [] if lines else [[int(name[2]), *[np.nan] * 7]]
    values = np.array(rows)
    columns = {n: v for n, v in zip(_COLUMNS, values.T, strict=True) if not np.isnan(v).all()}
    # A track's first boxes have no identity yet, and the classes are whole numbers.
    boxed = ~np.isnan(values[:, 2])
    if "id" in columns:
        columns["id"][boxed & np.isnan(columns["id"])] = -1
    columns["class"] = np.nan_to_num(values[:, 1]).astype(int)
    # A video's files are NAME_1.txt onwards; those of images have the images' own numbers.
    of_video = all(name[1].endswith("_") and name[2][0] != "0" for name in names)
    return replace(Table.in_memory(columns), source=folder, counts_pictures=of_video)


def _records(path: Path) -> list[dict]:
    """Read one picture's `to_csv` or `to_json`."""
    with file_errors(path, ValueError, csv.Error, cause="not Ultralytics' results"):
        text = read_text(path).strip()
        rows = json.loads(text) if path.suffix == ".json" else [*csv.DictReader(text.splitlines())]
        if not all(isinstance(row, dict) and "box" in row for row in rows):
            raise ValueError("a row has no box; a table of several frames is given by itself")
    return rows


def _row(cells: list[str]) -> list[float]:
    values = list(map(float, cells))
    if len(values) - _KEYPOINTS in (5, 6, 7):
        del values[5 : 5 + _KEYPOINTS]
    if not 5 <= len(values) <= 7 or max(values[1:5]) > 1.5:
        raise ValueError("a line needs a class, and a box in fractions; outlines are not read")
    # One value more is a score, unless it is whole.
    if len(values) == 6 and values[5] >= 1:
        values.insert(5, np.nan)
    return [*values, np.nan, np.nan][:7]
