"""Standard columns that a table lacks, but holds in another form."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from footfall.io.boxes import are_corners
from footfall.io.headings import BOX_FORMS, parse_heading

_PICTURE_NAMES = "file", "filename", "file_name", "image", "image_name", "image_path", "path"
_PLACE_PREFIX = r"(?i)^(b?box|pos|position|world|floor|ground)[\W_]*"
_SIZE, _CORNERS, _CENTRE, _EITHER = BOX_FORMS
_LISTS = {"xyxy": _CORNERS, "xyxyn": _CORNERS, "ltrb": _CORNERS, "tlwh": _SIZE, "ltwh": _SIZE}
_LISTS |= {"xywh": _EITHER, "xywhn": _CENTRE, "cxcywh": _CENTRE}
_NUMBER = r"-?\d+\.?\d*(?:[eE][-+]?\d+)?"


def derived_columns(
    known: set[str], others: dict, scales: dict[str, float]
) -> Iterator[tuple[str, dict]]:
    """Yield each of the `others` that gives standard columns, and those. Units go in `scales`."""
    placed = any(known >= set(form) for form in (*BOX_FORMS, ("x", "y")))
    for heading, column in others.items():
        found, is_text = {}, isinstance(column, pl.Series)
        if heading.lower() in _PICTURE_NAMES and is_text and not known & {"frame", "time"}:
            numbers = picture_numbers(column)
            found = {"frame": numbers} if numbers.n_unique() == column.n_unique() else {}
        elif not placed and heading.lower() in ("box", "bbox", *_LISTS):
            found = _box_columns(heading.lower(), column)
        elif not placed:
            name, scale = parse_heading(re.sub(_PLACE_PREFIX, "", heading))
            if name and name not in known and any(name in form for form in BOX_FORMS):
                found = {name: column}
                scales |= {name: scale} if scale != 1 else {}
        if found:
            known |= found.keys()
            yield heading, found


def picture_numbers(names: pl.Series) -> pl.Series:
    """Return the last number in each file's name, as text; null if it has none."""
    names = names.str.replace(r"\.rf\.[0-9a-f]+", "")  # Roboflow adds a hash.
    return names.str.replace(r"\.([A-Za-z]\w*|0)$", "").str.extract(r"(\d+)[^\d/\\]*$")


def _box_columns(heading: str, column: np.ndarray | pl.Series) -> dict[str, pl.Series]:
    """Split cells such as {'x1': 3, ...} or [3, 4, 43, 114] into a box's four columns."""
    if isinstance(column, np.ndarray):
        column = pl.Series([str(cell) for cell in column.tolist()], dtype=pl.String)
    first = "".join(column.drop_nulls().head(1))
    if keys := re.findall(r"(\w+)\W?\s*:", first):
        named = {name: key for key in keys if (name := parse_heading(key)[0])}
        return {n: column.str.extract(rf"\b{k}\W?\s*:\s*([^\s,}}]+)") for n, k in named.items()}
    lists = column.str.replace_all(r"np\.\w+|device=.*", "").str.extract_all(_NUMBER)
    if not first or (lists.drop_nulls().list.len() != 4).any():
        return {}
    parts = [lists.list.get(axis) for axis in range(4)]
    if (form := _LISTS.get(heading)) is None:
        values = np.column_stack([part.drop_nulls().cast(pl.Float64) for part in parts])
        sizes = (values[:, 2:] < values[:, :2]).any()
        form = _EITHER if sizes else _CORNERS if are_corners(values) else None
    return dict(zip(form, parts, strict=True)) if form else {}
