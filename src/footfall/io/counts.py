"""Counts as CSV for a spreadsheet."""

from datetime import datetime, timedelta

import polars as pl

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def counts_csv(table: pl.DataFrame, start: datetime | None) -> str:
    """Given the wall-clock time at time 0, each row's `start` is repeated as a `clock` column."""
    # The apostrophe makes a spreadsheet take the name as text.
    table = table.with_columns(pl.col("name").str.replace(_FORMULA, "'$1"))
    if start is not None:
        moments = (start + timedelta(seconds=round(time, 3)) for time in table["start"])
        clock = [moment.isoformat(timespec="milliseconds") for moment in moments]
        table = table.with_columns(clock=pl.Series(clock, dtype=pl.String))
    rows = table.write_csv(include_header=False, float_precision=3, quote_style="non_numeric")
    # Excel reads UTF-8 only after a byte order mark, which some programs trip over.
    return ("" if rows.isascii() else "\ufeff") + ",".join(table.columns) + "\n" + rows
