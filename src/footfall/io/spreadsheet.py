"""Users' text in a file that a spreadsheet may open."""

import polars as pl


def defused(text: pl.Series) -> pl.Series:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula.

    >>> defused(pl.Series(["=1+1", " @x", "door"])).to_list()
    ["'=1+1", "' @x", 'door']
    """
    return text.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
