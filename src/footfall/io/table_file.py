"""A table in any of the formats that are read, and in the one that an output's name asks for."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from footfall.errors import FileError, FootfallError, file_errors
from footfall.io import ultralytics, xlsx
from footfall.io.cvml import read_cvml
from footfall.io.delimited import read_delimited
from footfall.io.files import read_text
from footfall.io.json_rows import read_json
from footfall.io.table import Table

_MOST_BYTES = 2_000_000_000
_WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods"
_JSON = ".json", ".jsonl", ".ndjson"
PLAIN = "", ".txt", ".dat", ".mot", ".out"
"""Names that promise only text."""
SEPARATORS = dict.fromkeys(PLAIN, ",") | {".csv": ",", ".tsv": "\t"}
_WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    ".parquet": pl.DataFrame.write_parquet,
    ".xlsx": lambda table, path: xlsx.write_workbook(path, table),
    ".json": pl.DataFrame.write_json,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".ndjson": pl.DataFrame.write_ndjson,
}
FORMATS = *SEPARATORS, *_WRITERS


def read_table(path: Path) -> Table:
    """Read a table in whichever format its file has."""
    if path.is_dir() and ultralytics.label_files(path):
        return ultralytics.read_label_folder(path)
    with file_errors(path):
        if (size := path.stat().st_size) > _MOST_BYTES:
            raise FileError(path, f"has {size / 1e9:.1f} GB; the limit is {_MOST_BYTES / 1e9:g} GB")
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return xlsx.read_workbook(path)
    if suffix in (".parquet", ".npy"):
        unreadable = ValueError, EOFError, pl.exceptions.PolarsError
        with file_errors(path, *unreadable, cause=f"not a {suffix} file"), path.open("rb") as file:
            table = pl.read_parquet(file) if suffix == ".parquet" else np.load(file)
        try:
            return replace(Table.in_memory(table), source=path)
        except FileError as error:
            raise FileError(path, f"its rows {error.cause}") from None
    text = read_text(path)
    if re.match(r"\s*<", text):
        return read_cvml(path, text)
    if re.match(r"\s*(\{|\[\s*[\[\]{])", text) or (suffix in _JSON and text.strip()):
        return read_json(path, text)
    if ultralytics.is_label_file(text) and path in ultralytics.label_files(path.parent):
        raise FileError(path, "has Ultralytics' labels of one picture; give the whole folder")
    return read_delimited(path, text)


def check_format(path: Path, suffixes: tuple[str, ...] = FORMATS) -> None:
    """Refuse an output whose name promises another format than those that can be written."""
    if path.suffix.lower() not in suffixes:
        offered = ", ".join(name for name in suffixes if name == ".txt" or name not in PLAIN)
        raise FileError(path, f"this cannot be written as {path.suffix}; end its name in {offered}")


def write_typed(path: Path, table: pl.DataFrame) -> None:
    """Write Parquet, a workbook or JSON, as the name says."""
    if path.suffix.lower() == ".xlsx" and len(table) > xlsx.MOST_ROWS:
        raise FootfallError(f"{len(table):,} rows do not fit in a workbook; use .csv or .parquet")
    with file_errors(path, pl.exceptions.PolarsError):
        _WRITERS[path.suffix.lower()](table, path)
