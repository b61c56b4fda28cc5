"""What a run says of itself: summary.json and health.csv."""

import json
from pathlib import Path

import polars as pl

from footfall.core.health import Health
from footfall.io.files import write_text
from footfall.io.spreadsheet import defused

SUMMARY, FAULTS = "summary.json", "health.csv"
_COLUMNS = pl.Schema(
    {"camera": pl.String, "start": pl.Float64, "end": pl.Float64}
    | {"state": pl.String, "detail": pl.String}
)


def write_health(folder: Path, health: Health, start: float, end: float) -> None:
    """Write both files of a run from `start` to `end` seconds, to which its faults are cut."""
    table = pl.DataFrame(health.faults, _COLUMNS, orient="row")
    table = table.with_columns(
        pl.col("start", "end").clip(start, end), defused(table["camera"]), defused(table["detail"])
    )
    text = table.write_csv(float_precision=2)
    # Excel reads UTF-8 only after a byte order mark, which some programs trip over.
    write_text(folder / FAULTS, ("" if text.isascii() else "\ufeff") + text)
    measures = {name: round(float(value), 3) for name, value in health.measures.items()}
    content = health.verdict._asdict() | {"start": round(start, 3), "end": round(end, 3)}
    write_text(folder / SUMMARY, json.dumps(content | {"measures": measures}, indent=2) + "\n")
