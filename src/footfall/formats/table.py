"""Delimited tables, as programs and spreadsheets save them."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from footfall.errors import FileError, blaming
from footfall.formats.files import read_text

_SEPARATORS = (",", ";", "\t", "|", " ")
_TITLE_LINES, _MOST_OPENING = 30, 200_000
_GROUPED = r"^-?[1-9]\d{0,2}[.,]\d{3}$"


class Layout(NamedTuple):
    start: int
    """How many lines come before the rows."""
    separator: str
    header: list[str]


def read_table(path: Path, names: Sequence[str]) -> pl.DataFrame:
    """Return the named columns as text (null where empty), and each row's `line` in the file."""
    text = read_text(path)
    layout = _find_header(path, text, names)
    columns, lines = split_rows(path, text, layout)
    return pl.DataFrame({name: columns[layout.header.index(name)] for name in names} | lines)


def split_rows(
    path: Path, text: str, layout: Layout
) -> tuple[list[pl.Series], dict[str, pl.Series]]:
    """Return every column as text, and each row's `line`. Blank rows and comments are left out."""
    start, separator, header = layout
    lines = [f"{line.strip() if separator == ' ' else line}\n" for line in text.split("\n")[start:]]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, numbers = [], []
    with blaming(path, csv.Error):
        for row in reader:
            if not "".join(row).strip() or row[0].partition(" ")[0] == "#":
                continue
            numbers.append(start + reader.line_num)
            if "".join(row[len(header) :]).strip():
                raise FileError(path, f"line {numbers[-1]} has more values than there are columns")
            rows.append(row + [""] * (len(header) - len(row)))
    columns = [
        pl.Series([row[place].strip() or None for row in rows], dtype=pl.String)
        for place in range(len(header))
    ]
    return columns, {"line": pl.Series(numbers, dtype=pl.Int64)}


def opening_lines(path: Path, text: str) -> Iterator[Layout]:
    """Yield each of the first lines as a header, under each separator."""
    for number, line in enumerate(text[:_MOST_OPENING].split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        line = line.lstrip("# ").rstrip(" ")
        for separator in _SEPARATORS:
            with blaming(path, csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield Layout(number + 1, separator, [cell.strip() for cell in cells])


def _find_header(path: Path, text: str, names: Sequence[str]) -> Layout:
    nearest = list(names)
    for layout in opening_lines(path, text):
        header = [cell.lower() for cell in layout.header]
        missing = [name for name in names if name not in header]
        if missing:
            nearest = min(nearest, missing, key=len)
            continue
        for name in names:
            if header.count(name) > 1:
                raise FileError(path, f"line {layout.start} names the column {name} twice")
        return layout._replace(header=header)
    raise FileError(path, f"has no column {', '.join(nearest)}; it needs {','.join(names)}")


def numbers(path: Path, table: pl.DataFrame, name: str) -> pl.Series:
    """Read a column as finite numbers, with either decimal mark."""
    values = table[name].str.replace("\N{MINUS SIGN}", "-").str.replace(",", ".", literal=True)
    values = values.cast(pl.Float64, strict=False)
    refuse(path, table, name, ~values.is_finite().fill_null(False), "is not a number")
    return values


def whole_numbers(path: Path, table: pl.DataFrame, name: str) -> pl.Series:
    """Read a column of counts. `1,000` and `1.000` could be one or a thousand, and are refused."""
    grouped = table[name].str.contains(_GROUPED).fill_null(False)
    refuse(path, table, name, grouped, "is ambiguous; write it without a separator")
    values = numbers(path, table, name)
    unfit = (values != values.round()) | (values.abs() > 2**53)
    refuse(path, table, name, unfit, "is not a whole number")
    return values.cast(pl.Int64)


def refuse(path: Path, table: pl.DataFrame, name: str, wrong: pl.Series, cause: str) -> None:
    """Raise an error that shows the first wrong row, if there is one."""
    if wrong.any():
        row = table.filter(wrong).row(0, named=True)
        value = "is empty" if row[name] is None else f"{str(row[name])[:40]!r} {cause}"
        raise FileError(path, f"line {row['line']}: {name} {value}")
