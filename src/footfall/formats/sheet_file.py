"""Any file of boxes or points: delimited text with or without a header, CVML, Parquet or .npy."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from footfall.errors import FileError, blaming
from footfall.formats.cvml import read_cvml
from footfall.formats.files import read_text
from footfall.formats.sheet import MEASURED, Column, Sheet, bare_names, standard_name
from footfall.formats.table import Layout, opening_lines, split_rows

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def read_sheet(path: Path) -> Sheet:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".npy"):
        unreadable = ValueError, EOFError, pl.exceptions.PolarsError
        with blaming(path, *unreadable, cause=f"not a {suffix} file"), path.open("rb") as file:
            table = pl.read_parquet(file) if suffix == ".parquet" else np.load(file)
        try:
            return replace(Sheet.in_memory(table), source=path)
        except FileError as error:
            raise FileError(path, f"its rows {error.cause}") from None
    text = read_text(path)
    if re.match(r"\s*<", text):
        return read_cvml(path, text)
    if not re.search(r"[^\s,;]", text):
        return Sheet(path, {}, {}, np.arange(0), headerless=True)
    layout, headerless = _find_layout(path, text)
    columns, line = _plain_rows(text, layout) or _any_rows(path, text, layout)
    sheet = Sheet.named(path, zip(layout.header, columns, strict=True), line)
    return replace(sheet, headerless=headerless)


def _find_layout(path: Path, text: str) -> tuple[Layout, bool]:
    """Find the header, or else the first row of numbers."""
    earlier: list[Layout] = []
    for layout in opening_lines(path, text):
        cells = layout.header
        numeric = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if len(cells) >= 3 and 2 * numeric > len(cells):
            for above in reversed(earlier):  # A header with other names must not pass as a title.
                fits = above.separator == layout.separator and len(above.header) == len(cells)
                if fits and all(above.header[1:]) and above.separator != " ":
                    return above, False
            names = bare_names(len(cells) - (not cells[-1]))
            return Layout(layout.start - 1, layout.separator, names), True
        if len(set(map(standard_name, cells)) - {None}) >= 3:
            return layout, False
        earlier.append(layout)
    best = max(earlier, key=lambda line: len(set(map(standard_name, line.header)) - {None}))
    if any(map(standard_name, best.header)):
        return best, False
    raise FileError(path, "has neither MOTChallenge rows nor a header such as frame,x,y")


def _plain_rows(text: str, layout: Layout) -> tuple[list[Column], np.ndarray] | None:
    """Read rows as programs write them, twenty times faster; None if any needs a closer look."""
    kinds = {"frame": pl.Int64} | dict.fromkeys(MEASURED, pl.Float64)
    schema = {
        str(place): pl.Float64 if re.fullmatch(r"feature\d+", name) else
        kinds.get(standard_name(name) or "", pl.String)
        for place, name in enumerate(layout.header)
    }  # fmt: skip
    body = text.split("\n", layout.start)[-1].rstrip().encode()
    if not body or b'"' in body or b" " in body.replace(layout.separator.encode(), b""):
        return None
    try:
        table = pl.read_csv(body, has_header=False, separator=layout.separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if len(table) != body.count(b"\n") + 1 or any(column.has_nulls() for column in table):
        return None
    columns = [column if column.dtype == pl.String else column.to_numpy() for column in table]
    return columns, np.arange(len(table)) + layout.start + 1


def _any_rows(path: Path, text: str, layout: Layout) -> tuple[list[pl.Series], np.ndarray]:
    columns, lines = split_rows(path, text, layout)
    return columns, lines["line"].to_numpy()
