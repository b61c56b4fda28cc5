"""Rows of boxes or points under standard column names, whatever they came from."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from footfall.errors import FileError
from footfall.io.boxes import are_centred, are_corners
from footfall.io.derived import derived_columns
from footfall.io.headings import (
    BOX_FORMS,
    MEASURED,
    SPELLINGS,
    bare_names,
    parse_heading,
)

logger = logging.getLogger(__name__)
_OPTIONAL = "time", "clock", "score", "embedding"
"""Columns that some programs write even when they have nothing to put there."""
_LARGEST, _MOST_ROWS = 1e9, 20_000_000
_GROUPED = r"^[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}$"
"""A number such as 1,234, whose mark may be a decimal one or may set off thousands."""
Column = np.ndarray | pl.Series
"""An array, or text that has not been read as numbers yet."""


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length. `line` is each row's line in its file, for messages."""

    source: Path
    """What to call it in an error."""
    columns: dict[str, Column]
    others: dict[str, Column]
    """The columns with no standard name, under their own."""
    line: np.ndarray
    headerless: bool = False
    semicolons: bool = False
    """Whether they part its cells, as they do where commas are decimal marks."""
    scales: dict[str, float] = field(default_factory=dict)
    """The factor to metres or seconds of each column whose heading names another unit."""
    fps: float | None = None
    """The frame rate, if the file states one."""
    counts_pictures: bool = False
    """Whether frame k is the k-th picture, as it also is in a table with no header."""
    row_name: str = "line"
    """What `line` counts."""

    @classmethod
    def named(cls, source: Path, columns: Iterable[tuple[str, Column]], line: np.ndarray) -> Self:
        """Make a table from (heading, column) pairs, giving each heading its standard name."""
        known: dict[str, Column] = {}
        others: dict[str, Column] = {}
        taken: set[str] = set()
        scales: dict[str, float] = {}
        # Of two spellings of one column, the standard one counts and the other is carried.
        for heading, column in sorted(columns, key=lambda c: c[0].lower() not in SPELLINGS):
            if heading.lower() in taken:
                raise FileError(source, f"names the column {heading} twice")
            name, scale = parse_heading(heading)
            blank = isinstance(column, pl.Series) and len(column) and not column.count()
            if blank and (name or heading.lower()) in _OPTIONAL:
                continue
            if name and name not in known:
                known[name] = column
                scales |= {name: scale} if scale != 1 else {}
            elif heading:
                others[heading] = column
            taken |= {heading.lower()} - {""}
        for heading, found in list(derived_columns(set(known), others, scales)):
            known |= found
            if "frame" not in found:
                del others[heading]
        return cls(source, known, others, line, scales=scales)

    @classmethod
    def in_memory(cls, table: Any) -> Self:
        """Take a polars or pandas frame, a mapping of columns, or an array."""
        source = Path("the detections")
        if isinstance(table, pl.DataFrame):
            boxed = isinstance(table.schema.get("box"), pl.Struct)
            table = (table.unnest("box") if boxed else table).to_dict()
        elif isinstance(table, np.ndarray) and table.dtype.names:
            table = {name: table[name] for name in table.dtype.names}
        if isinstance(table, Mapping) or hasattr(table, "columns"):
            columns = [(str(name), _as_column(values)) for name, values in table.items()]
            lengths = {len(column) for _, column in columns}
            if len(lengths) > 1:
                raise FileError(source, "have columns of different lengths")
            check_length(source, count := max(lengths, default=0))
            return cls.named(source, columns, np.arange(count) + 1)
        try:
            rows = np.asarray(table, float)
        except TypeError, ValueError:
            raise FileError(source, "are not a path, a data frame or an array of numbers") from None
        if not rows.size:
            return cls(source, {}, {}, np.arange(0))
        if rows.ndim != 2 or rows.shape[1] < 3:
            raise FileError(source, f"have the shape {rows.shape}, and need rows of 3 or more")
        check_length(source, len(rows))
        names = bare_names(rows.shape[1])
        if rows.shape[1] == 6 and (rows[:, 1] != -1).any():
            names = ["frame", *BOX_FORMS[0], "score"]
        named = cls.named(source, zip(names, rows.T, strict=True), np.arange(len(rows)) + 1)
        return replace(named, headerless=True)

    def __len__(self) -> int:
        return len(self.line)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, rows: np.ndarray) -> Self:
        columns, others = (
            {name: column[rows] for name, column in part.items()}
            for part in (self.columns, self.others)
        )
        return replace(self, columns=columns, others=others, line=self.line[rows])

    def require(self, *names: str) -> None:
        """Refuse a table whose header lacks any of these."""
        if missing := [name for name in names if self.headerless or name not in self]:
            lack = "header" if self.headerless else f"column {', '.join(missing)}"
            raise FileError(self.source, f"has no {lack}; it needs {','.join(names)}")

    def numbers(self, name: str, *, whole: bool = False) -> np.ndarray:
        """Read a column as finite numbers, with either decimal mark, in metres or seconds."""
        column = self._column(name)
        if isinstance(column, pl.Series):
            column = self._parsed(name, column, whole)
        if column.dtype.kind not in "biuf" or column.ndim != 1:
            raise FileError(self.source, f"the column {name} is not a number")
        if column.dtype.kind == "f":
            self.refuse(name, ~np.isfinite(column), "is not a number")
            if whole:
                unfit = (column != np.rint(column)) | (np.abs(column) > 2**53)
                self.refuse(name, unfit, "is not a whole number")
        column = column.astype(np.int64 if whole else float, copy=False)
        return column * self.scales[name] if name in self.scales else column

    def _parsed(self, name: str, text: pl.Series, whole: bool) -> np.ndarray:
        if not (counts := text.cast(pl.Int64, strict=False)).has_nulls():
            return counts.to_numpy()
        text = text.str.replace(
            r"^(?:tensor|np\.\w+)\(([^,)]+).*\)$", "$1"
        )  # As Python prints them.
        grouped = text.str.contains(_GROUPED).fill_null(False)
        if not whole and grouped.any():
            grouped &= ~text.str.contains(self._decimal_mark, literal=True).fill_null(False)
        self.refuse(name, grouped.to_numpy(), "is ambiguous; write it with no thousands separator")
        # With both marks, or a space, the first sets off thousands.
        text = text.str.replace(r"^(\D?\d{1,3})(?:,(\d{3}\.)|\.(\d{3},)|\s(\d{3}))", "$1$2$3$4")
        text = text.str.replace("\N{MINUS SIGN}", "-").str.replace(",", ".", literal=True)
        return text.cast(pl.Float64, strict=False).to_numpy()

    @cached_property
    def _decimal_mark(self) -> str:
        """Go by the numbers that can be read in only one way."""
        texts = [c for n, c in self.columns.items() if n != "class" and isinstance(c, pl.Series)]
        text = pl.concat([pl.Series(dtype=pl.String), *texts])
        plain = text.filter(~text.str.contains(_GROUPED))
        commas, points = (plain.str.contains(rf"^\D?\d*[{mark}]\d+$").sum() for mark in ",.")
        if commas == points:
            return "," if self.semicolons and text.str.contains(r"\d,\d").any() else "."
        return "," if float(commas) > float(points) else "."

    def refuse(self, name: str, wrong: np.ndarray, cause: str) -> None:
        """Raise an error that shows the first wrong row, if there is one."""
        if np.count_nonzero(wrong):
            row = int(np.argmax(wrong))
            cell = self._column(name)[row]
            value = "is empty" if cell is None else f"{str(cell)[:40]!r} {cause}"
            raise FileError(self.source, f"{self.row_name} {self.line[row]}: {name} {value}")

    def missing(self, name: str) -> np.ndarray:
        """Mark the empty cells of a column."""
        column = self.columns[name]
        if isinstance(column, pl.Series):
            return column.is_null().to_numpy()
        return column != column if column.ndim == 1 else np.zeros(len(column), bool)

    def nobody(self) -> np.ndarray:
        """Mark the rows that have only a frame, and so say that nobody is there."""
        empty = np.ones(len(self), bool)
        for name in self.columns.keys() & (MEASURED | {"id"}):
            empty &= self.missing(name)
            if not np.count_nonzero(empty):
                break
        return empty

    def people(self) -> Self:
        """Leave out the rows of `nobody`."""
        empty = self.nobody()
        return self[np.flatnonzero(~empty)] if np.count_nonzero(empty) else self

    def place_names(self) -> tuple[str, ...]:
        """Return the four columns that give the boxes, or the two that give the points."""
        have = self.columns.keys()
        forms = [*BOX_FORMS, ("x", "y")]
        if form := next((form for form in forms if have >= set(form)), None):
            return form
        if listed := [name for name in self.others if name.lower() in ("box", "bbox")]:
            cause = f"does not show whether its {listed[0]} ends in a corner or in a size"
            raise FileError(self.source, f"{cause}; call it xyxy, or tlwh")
        nearest = max([BOX_FORMS[0], *forms[::-1]], key=lambda f: len(have & set(f)) / len(f))
        raise FileError(
            self.source,
            f"has no column {', '.join(name for name in nearest if name not in have)}; "
            "it needs left,top,width,height for boxes, or x,y for points",
        )

    def places(self) -> np.ndarray:
        """Return (n, 4) boxes as left, top, width and height, or (n, 2) points."""
        names = self.place_names()
        values = np.empty((len(self), len(names)))
        for axis, name in enumerate(names):
            values[:, axis] = self.numbers(name)
        if np.abs(values).max(initial=0) > _LARGEST:
            for name, column in zip(names, values.T, strict=True):
                self.refuse(name, np.abs(column) > _LARGEST, "is too large")
        if self.headerless and "id" in self and len(self):
            self._check_mot_order(values)
        if "right" in names:
            values[:, 2:] -= values[:, :2]
        elif "xc" in names or (names == BOX_FORMS[-1] and self._centred(values)):
            values[:, :2] -= values[:, 2:] / 2
        for axis, name in enumerate(names[2:], 2):
            self.refuse(name, values[:, axis] < 0, "gives the box a negative size")
        return values

    def _check_mot_order(self, box: np.ndarray) -> None:
        """Refuse rows with no header whose numbers cannot be in MOTChallenge's order."""
        second = self.columns["id"]
        if isinstance(second, pl.Series):
            second = second.cast(pl.Float64, strict=False).to_numpy()
        shifted = np.column_stack([second, box[:, :3]])
        flat = box[:, 3].max() <= 1 and box[:, 2].max() > 2
        if flat or np.any(second % 1 > 0) or are_corners(box) or are_corners(shifted):
            raise FileError(
                self.source,
                "has no header, and is not MOTChallenge's frame,id,left,top,width,height; add a "
                "header that names its columns, such as frame,x1,y1,x2,y2,score,class",
            )

    def _centred(self, values: np.ndarray) -> bool:
        centred = are_centred(values) if len(values) else False
        if centred:
            logger.warning("%s: x,y are the boxes' centres, by where the picture ends", self.source)
        elif centred is None:
            advice = "name them xc,yc if they are centres, or else left,top"
            logger.warning("%s: taking x,y for the boxes' top left; %s", self.source, advice)
        return bool(centred)

    def _column(self, name: str) -> Column:
        if name not in self.columns and name not in self.others:
            advice = "; add one, as nothing says which rows were seen together" * (name == "frame")
            raise FileError(self.source, f"has no column {name}{advice}")
        return self.columns[name] if name in self.columns else self.others[name]


def check_length(source: Path, rows: int) -> None:
    """Refuse a table of more rows than the limit."""
    if rows > _MOST_ROWS:
        raise FileError(source, f"{rows:,} rows are over the limit of {_MOST_ROWS:,}")


def _as_column(values: Any) -> Column:
    if isinstance(values, pl.Series) and getattr(values.dtype, "time_zone", None):
        return values.dt.to_string("iso")  # NumPy would drop the zone.
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        return values
    array = np.atleast_1d(np.asarray(values))
    if array.dtype.kind not in "OUS" or array.ndim != 1:
        return array
    cells = array.tolist()
    if any(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
        return array
    missing = ("None", "nan", "<NA>", "NaT")
    text = [None if not isinstance(c, str) and str(c) in missing else str(c) for c in cells]
    return pl.Series(text, dtype=pl.String)
