"""Writing calibration files, and pointing a scene file at them."""

import json
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from footfall.errors import FootfallError


def calibration_text(content: Mapping[str, Any]) -> str:
    """Return JSON with a line for each key."""
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in content.items())
    return f"{{\n{lines}\n}}\n"


def numbered(path: Path) -> Iterable[Path]:
    """Yield `path`, and then the same name with -2, -3 and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def camera_table(document: tomlkit.TOMLDocument, name: str) -> Any:
    """Return a camera's table in a scene file."""
    tables = document["camera"]
    for table in tables if isinstance(tables, list) else [tables]:
        if str(table["name"]) == name:
            return table
    raise FootfallError(f"camera {name!r} is no longer in the scene")


def replace_keys(table: Any, key: str, value: Any, others: Iterable[str] = ()) -> None:
    """Set `key`, and take out the `others`. What they all were stays behind as a comment."""
    old = tomlkit.inline_table()
    for name in [name for name in (key, *others) if name in table]:
        old[name] = tomlkit.item(table.pop(name)).unwrap()
    table[key] = value
    if old and not isinstance(table, type(old)):
        table[key].comment(f"was {old.as_string()}")
