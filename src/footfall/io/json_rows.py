"""JSON: COCO's results and data sets, and records in a list or one to a line."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from footfall.errors import FileError, file_errors
from footfall.io.derived import picture_numbers
from footfall.io.headings import BOX_FORMS, MEASURED, standard_name
from footfall.io.table import Table

Record = dict[str, Any]
_NESTS = "frames", "rows", "detections", "predictions", "objects", "results", "boxes", "tracks"
_IDENTITIES = "track_id", "instance_id"


def read_json(path: Path, text: str) -> Table:
    """Read a row for each record. A list of lists of records has one for each frame, from 1."""
    with file_errors(path, ValueError, RecursionError, cause="malformed JSON"):
        try:
            content = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            content = [json.loads(line) for line in text.splitlines() if line.strip()]
    return records_table(path, content)


def records_table(path: Path, content: Any) -> Table:
    """Return the table that parsed JSON holds."""
    wrong = KeyError, TypeError, ValueError, AttributeError
    with file_errors(path, *wrong, cause="is neither COCO nor a list of records; a key is amiss"):
        records = _records(path, content)
        names = dict.fromkeys(name for record in records for name in record)
        columns = {name: _text([record.get(name) for record in records]) for name in names}
    return replace(Table.in_memory(columns), source=path, row_name="record")


def _records(path: Path, content: Any) -> list[Record]:
    if isinstance(content, dict):
        if "annotations" in content:
            return _coco(path, content)
        content = _listed(content)
    if content and all(isinstance(part, list) for part in content):
        frames = enumerate(content, 1)
        return [{"frame": n} | record for n, records in frames for record in records or [{}]]
    if content and "image_id" in content[0] and "bbox" in content[0]:
        return _coco(path, {"annotations": content})
    return [row for record in content for row in _flattened(record)]


def _listed(content: Record) -> list[Record]:
    """Return the records of an object whose keys are frames, or columns, or a record's."""
    if content and all(key.isdigit() for key in content):
        return [{"frame": frame, "rows": rows} for frame, rows in content.items()]
    columns = [list(v.values()) if isinstance(v, dict) else v for v in content.values()]
    if len(columns) > 2 and all(isinstance(column, list) for column in columns):
        return [dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True)]
    return [content]


def _flattened(record: Record) -> list[Record]:
    """Give a frame's record a row for each of the records in its list, or one that is empty."""
    for key, rows in record.items():
        if key.lower() in _NESTS and isinstance(rows, list):
            # The size of a frame is not that of a box.
            own = {n: v for n, v in record.items() if n != key and standard_name(n) not in MEASURED}
            return [own | row for inner in rows or [{}] for row in _flattened(inner)]
    return [record]


def _coco(path: Path, content: Record) -> list[Record]:
    """COCO's `id` numbers the annotations, and is not an identity. Crowd regions are left out."""
    annotations = [one for one in content["annotations"] if not one.get("iscrowd")]
    named = dict.fromkeys(one["image_id"] for one in annotations)
    images = content.get("images") or [{"id": name} for name in named]
    frames = dict(zip((image["id"] for image in images), _frames(path, images), strict=True))
    classes = {category["id"]: category["name"] for category in content.get("categories", ())}
    rows = [{"frame": frame} for image, frame in frames.items() if image not in named]
    for one in annotations:
        row = {"frame": frames[one["image_id"]]} | dict(zip(BOX_FORMS[0], one["bbox"], strict=True))
        given = one.get("attributes", {}) | one  # CVAT keeps the identity among the attributes.
        row |= next(({"id": given[key]} for key in _IDENTITIES if key in given), {})
        row |= {"score": one["score"]} if "score" in one else {}
        kind = one.get("category_id")
        rows.append(row if kind is None else row | {"class": classes.get(kind, kind)})
    return rows


def _frames(path: Path, images: list[Record]) -> list[str]:
    """Number the images by a frame of their own, else by their files' names, else by `id`."""
    if len({image.get("video_id") for image in images}) > 1:
        raise FileError(path, "holds several videos, by its video_id; give a file for each")
    own = [key for key in images[0] if standard_name(key) == "frame"] if images else []
    for key in (*own, "file_name", "id"):
        numbers = picture_numbers(_text([image.get(key) for image in images]))
        if numbers.drop_nulls().n_unique() == len(images):
            return numbers.to_list()
    raise FileError(path, "its images have no frame_id, and no number of their own in their names")


def _text(cells: list) -> pl.Series:
    return pl.Series([None if cell in (None, "") else str(cell) for cell in cells], dtype=pl.String)
