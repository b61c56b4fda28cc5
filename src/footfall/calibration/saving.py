"""Writing calibration files."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from footfall.io.files import atomic_write


def calibration_text(content: Mapping[str, Any]) -> str:
    """Return JSON with a line for each key."""
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in content.items())
    return f"{{\n{lines}\n}}\n"


def numbered(path: Path) -> Iterator[Path]:
    """Yield `path`, and then the same name with -2, -3 and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def keep(wanted: Path, content: bytes) -> Path:
    """Write `content` under a numbered form of a name, so that no other file is replaced."""
    for path in numbered(wanted):
        if not path.exists():
            with atomic_write(path) as scratch:
                scratch.write_bytes(content)
        if path.is_file() and path.read_bytes() == content:
            break
    return path
