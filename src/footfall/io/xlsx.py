"""Excel workbooks."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path

import polars as pl

from footfall.errors import FileError, file_errors
from footfall.io.delimited import read_delimited
from footfall.io.table import Table

MOST_ROWS = 1_048_575


def read_workbook(path: Path) -> Table:
    """Read the one visible sheet that holds a table, as if it were saved as CSV."""
    import fastexcel

    with file_errors(path, fastexcel.FastExcelError, cause="not a workbook"):
        book = fastexcel.read_excel(path)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        texts = {s.name: _as_text(s.to_polars()) for s in sheets if s.visible == "visible"}
    texts = {name: text for name, text in texts.items() if text}
    if len(texts) < 2:
        return read_delimited(path, "".join(texts.values()))
    tables = {}
    for name, text in texts.items():
        with suppress(FileError):
            if len((table := read_delimited(path, text)).columns) > 2:
                tables[name] = table
    if len(tables) != 1:
        names = ", ".join(tables or texts)
        raise FileError(path, f"has the sheets {names}; save the one with the rows by itself")
    return tables.popitem()[1]


def _as_text(sheet: pl.DataFrame) -> str:
    # A time of day comes with the first day of Excel's calendar.
    cells = sheet.select(pl.all().str.replace(r"^1899-12-3[01] ", ""))
    return cells.write_csv(include_header=False)


def write_workbook(path: Path, table: pl.DataFrame) -> None:
    """Write one sheet, in which text stays text."""
    from xlsxwriter import Workbook

    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    # In memory, as its own writer leaves a traceback behind on a full disk.
    with Workbook(content := BytesIO(), options | {"in_memory": True}) as book:
        table.write_excel(book, dtype_formats={pl.Float64: "General", pl.Int64: "0"}, autofit=True)
    path.write_bytes(content.getbuffer())
