"""Delimited tables, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.errors import FileError, file_errors
from footfall.geometry.units import METRES
from footfall.io.headings import MEASURED, bare_names, standard_name, with_units
from footfall.io.table import Column, Table, check_length

_SEPARATORS = (",", ";", "\t", "|", " ")
_TITLE_LINES, _MOST_OPENING = 30, 200_000
_AT_ONCE = 50_000
"""Rows held as Python strings, which take ten times the memory."""
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_RATE = re.compile(r"(?im)^\W*frame ?rate\W+(\d+[.,]?\d*)")
"""PeTrack and PedPy state it in a comment."""
_UNIT = re.compile(r"(?m)^#.*\b(?:coordinates|X, ?Y)\b.*\bin (cm|mm)\b")


class _Layout(NamedTuple):
    start: int
    """How many lines come before the rows."""
    separator: str
    header: list[str]
    headerless: bool = False


def read_delimited(path: Path, text: str) -> Table:
    """Read delimited text, finding its separator and its header, if it has one."""
    if not re.search(r"[^\s,;]", text):
        return Table(path, {}, {}, np.arange(0), headerless=True)
    check_length(path, text.count("\n") - 1)
    layout = _find_layout(path, text)
    body = "".join(text.split("\n", layout.start)[layout.start :])
    rate = _RATE.search(comments := text[: len(text) - len(body)])
    body = body.replace("\t", " ") if layout.separator == " " else body
    columns, line = _plain_rows(body, layout) or _any_rows(path, body, layout)
    table = Table.named(path, zip(layout.header, columns, strict=True), line)
    if unit := _UNIT.search(comments):
        table.scales.update(dict.fromkeys({"x", "y"} - table.scales.keys(), METRES[unit[1]]))
    fps = float(rate[1].replace(",", ".")) if rate else None
    return replace(table, headerless=layout.headerless, semicolons=layout.separator == ";", fps=fps)


def _find_layout(path: Path, text: str) -> _Layout:
    """Find the header, or else the first row of numbers."""
    earlier: list[_Layout] = []
    for layout in _opening_lines(path, text):
        cells = layout.header
        numeric = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if len(cells) >= 3 and 2 * numeric > len(cells):
            for above in reversed(earlier):  # A header with other names must not pass as a title.
                fits = above.separator == layout.separator and len(above.header) == len(cells)
                if fits and all(above.header[1:]) and above.separator != " ":
                    return above
            names = bare_names(len(cells) - (not cells[-1]))
            return _Layout(layout.start - 1, layout.separator, names, headerless=True)
        if _known(layout) >= 3:
            return _with_units_row(path, text, layout)
        earlier.append(layout)
    if _known(best := max(earlier, key=_known)):
        return best
    raise FileError(path, "has neither MOTChallenge rows nor a header such as frame,x,y")


def _with_units_row(path: Path, text: str, layout: _Layout) -> _Layout:
    """Join a row of units, such as -,s,cm,cm, to the header above it."""
    for below in _opening_lines(path, text):
        if (below.start, below.separator) == (layout.start + 1, layout.separator):
            numeric = any(re.search(r"\d", cell) for cell in below.header)
            if not numeric and (header := with_units(layout.header, below.header)):
                return below._replace(header=header)
            break
    return layout


def _known(layout: _Layout) -> int:
    return len(set(map(standard_name, layout.header)) - {None})


def _opening_lines(path: Path, text: str) -> Iterator[_Layout]:
    """Yield each of the first lines as a header, under each separator."""
    for number, line in enumerate(text[:_MOST_OPENING].split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        line = line.lstrip("# ").rstrip(" ")
        for separator in _SEPARATORS:
            with file_errors(path, csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield _Layout(number + 1, separator, [cell.strip() for cell in cells])


def _plain_rows(body: str, layout: _Layout) -> tuple[list[Column], np.ndarray] | None:
    """Read rows as programs write them, twenty times faster; None if any is irregular."""
    kinds = {"frame": pl.Int64} | dict.fromkeys(MEASURED, pl.Float64)
    schema = {
        str(place): pl.Float64 if re.fullmatch(r"feature\d+", name) else
        kinds.get(standard_name(name) or "", pl.String)
        for place, name in enumerate(layout.header)
    }  # fmt: skip
    body = body.rstrip()
    if not body or any(mark in body for mark in '" \t' if mark != layout.separator):
        return None
    try:
        table = pl.read_csv(
            body.encode(), has_header=False, separator=layout.separator, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    if len(table) != body.count("\n") + 1 or any(column.has_nulls() for column in table):
        return None
    columns = [column if column.dtype == pl.String else column.to_numpy() for column in table]
    if any(np.isnan(column.min()) for column in columns if isinstance(column, np.ndarray)):
        return None
    return columns, np.arange(len(table)) + layout.start + 1


def _any_rows(path: Path, body: str, layout: _Layout) -> tuple[list[pl.Series], np.ndarray]:
    """Return every column as text, null where it is empty, and each row's line."""
    rows = _rows(path, body, layout)
    schema = {"line": pl.Int64} | {str(place): pl.String for place in range(len(layout.header))}
    parts = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _AT_ONCE)):
        parts.append(pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col"))
    line, *columns = pl.concat(parts)
    return [column.str.strip_chars().replace("", None) for column in columns], line.to_numpy()


def _rows(path: Path, body: str, layout: _Layout) -> Iterator[list[int | str]]:
    """Yield each row's line and then its cells, without blank rows, comments and more headers."""
    start, separator, header = layout.start, layout.separator, layout.header
    lines = (found[0] for found in re.finditer(r".*\n?", body))
    lines = (f"{line.strip()}\n" for line in lines) if separator == " " else lines
    reader, count = csv.reader(lines, delimiter=separator, skipinitialspace=True), len(header)
    with file_errors(path, csv.Error):
        for row in reader:
            if not "".join(row).strip() or row[0].partition(" ")[0] == "#" or row == header:
                continue
            line = start + reader.line_num
            if "".join(row[count:]).strip():
                raise FileError(path, f"line {line} has more values than there are columns")
            yield [line, *row[:count], *[""] * (count - len(row))]
