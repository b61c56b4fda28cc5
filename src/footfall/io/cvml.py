"""CVML, the XML in which PETS 2009's boxes are published."""

from pathlib import Path
from xml.parsers import expat

import numpy as np
import polars as pl

from footfall.errors import FileError, file_errors
from footfall.io.table import Table


def read_cvml(path: Path, text: str) -> Table:
    """Read CVML's boxes, numbering its first frame 1.

    A frame with no object gets a row with only its number.
    """
    rows: list[dict[str, str]] = []
    lines: list[int] = []
    frame: dict[str, str] = {}
    parser = expat.ParserCreate()

    def opened(tag: str, attributes: dict[str, str]) -> None:
        nonlocal frame
        if tag == "frame":
            frame = {"frame": attributes.get("number", "")}
        if tag in ("frame", "object"):
            rows.append(frame | (attributes if tag == "object" else {}))
            lines.append(parser.CurrentLineNumber)
        elif tag == "box" and rows:
            rows[-1] |= attributes

    parser.StartElementHandler = opened
    with file_errors(path, expat.ExpatError, cause="malformed XML"):
        parser.Parse(text.lstrip(), True)
    if not rows and "<dataset" not in text:
        raise FileError(path, "is XML, but not CVML: it has no <frame>")
    names = dict.fromkeys(["frame", "xc", "yc", "w", "h", *(name for row in rows for name in row)])
    columns = [(n, pl.Series([row.get(n) or None for row in rows], dtype=pl.String)) for n in names]
    table = Table.named(path, columns, np.array(lines, int))
    numbers = table.numbers("frame", whole=True)
    table.columns["frame"] = numbers - numbers.min(initial=2**62) + 1
    return table
