"""Counts, events and journeys as files."""

from datetime import datetime
from pathlib import Path

import polars as pl

from footfall.io.spreadsheet import defused
from footfall.io.table_file import SEPARATORS, write_typed
from footfall.io.tracks import clock_column


def counts_csv(table: pl.DataFrame, start: datetime | None, separator: str = ",") -> str:
    """Return a table of counts as CSV text.

    Given the wall-clock time at time 0, each row's `start` is repeated as a `clock` column.
    """
    names = [defused(table[name]) for name in ("name", "from", "to") if name in table]
    table = _with_clock(table.with_columns(names), start)
    rows = table.write_csv(
        include_header=False, float_precision=3, quote_style="non_numeric", separator=separator
    )
    # Excel reads UTF-8 only after a byte order mark, which some programs trip over.
    return ("" if rows.isascii() else "\ufeff") + separator.join(table.columns) + "\n" + rows


def write_counts(path: Path, table: pl.DataFrame, start: datetime | None) -> None:
    """Write a table of counts in the format of the file's name."""
    if separator := SEPARATORS.get(path.suffix.lower()):
        path.write_text(counts_csv(table, start, separator), encoding="utf-8")
    else:
        write_typed(path, _with_clock(table, start))


def _with_clock(table: pl.DataFrame, start: datetime | None) -> pl.DataFrame:
    if start is None or "start" not in table:
        return table
    return table.with_columns(clock=clock_column(start, table["start"].to_numpy().round(3)))
