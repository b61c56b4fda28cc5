"""Delimited tables, as programs and spreadsheets save them."""

import csv
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from footfall.errors import FileError, blaming
from footfall.formats.files import read_text

_SEPARATORS = (",", ";", "\t", "|", " ")
_TITLE_LINES = 30
_GROUPED = r"^-?[1-9]\d{0,2}[.,]\d{3}$"


def read_table(path: Path, names: Sequence[str]) -> pl.DataFrame:
    """Return the named columns as text (null where empty), and each row's `line` in the file."""
    lines = read_text(path).split("\n")
    start, separator, header = _find_header(path, lines, names)
    if separator == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    rows, numbers = [], []
    with blaming(path, csv.Error):
        for row in reader:
            if not "".join(row).strip() or row[0].partition(" ")[0] == "#":
                continue
            numbers.append(start + 1 + reader.line_num)
            if "".join(row[len(header) :]).strip():
                raise FileError(path, f"line {numbers[-1]} has more values than the header")
            rows.append(row + [""] * (len(header) - len(row)))
    columns = {name: [row[header.index(name)].strip() or None for row in rows] for name in names}
    table = pl.DataFrame(columns, schema=dict.fromkeys(names, pl.String))
    return table.with_columns(line=pl.Series(numbers, dtype=pl.Int64))


def _find_header(path: Path, lines: list[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    nearest = list(names)
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            text = line.lstrip("# ").rstrip(" ")
            with blaming(path, csv.Error):
                cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            header = [cell.strip().lower() for cell in cells]
            missing = [name for name in names if name not in header]
            if missing:
                nearest = min(nearest, missing, key=len)
                continue
            for name in names:
                if header.count(name) > 1:
                    raise FileError(path, f"line {number + 1} names the column {name} twice")
            return number, separator, header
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
