"""Any file of rows: delimited text with or without a header, CVML, Parquet or .npy."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from footfall.errors import FileError, file_errors
from footfall.io.cvml import read_cvml
from footfall.io.delimited import read_delimited
from footfall.io.files import read_text
from footfall.io.table import Table

_MOST_BYTES = 2_000_000_000


def read_table(path: Path) -> Table:
    """Read a table in whichever format its file has."""
    with file_errors(path):
        if (size := path.stat().st_size) > _MOST_BYTES:
            raise FileError(path, f"has {size / 1e9:.1f} GB; the limit is {_MOST_BYTES / 1e9:g} GB")
    suffix = path.suffix.lower()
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
    return read_delimited(path, text)
