"""Counts as CSV for a spreadsheet."""

from datetime import datetime

import polars as pl

from footfall.io.spreadsheet import defused
from footfall.io.tracks import clock_column


def counts_csv(table: pl.DataFrame, start: datetime | None) -> str:
    """Return counts or events as CSV text.

    Given the wall-clock time at time 0, each row's `start` is repeated as a `clock` column.
    """
    table = table.with_columns(defused(table["name"]))
    if start is not None:
        table = table.with_columns(clock=clock_column(start, table["start"].to_numpy().round(3)))
    rows = table.write_csv(include_header=False, float_precision=3, quote_style="non_numeric")
    # Excel reads UTF-8 only after a byte order mark, which some programs trip over.
    return ("" if rows.isascii() else "\ufeff") + ",".join(table.columns) + "\n" + rows
