"""Text in, and output that appears whole or not at all."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from footfall.errors import FileError, file_errors


def read_text(path: Path) -> str:
    """Read UTF-8 text, with or without a byte order mark."""
    with file_errors(path):
        return path.read_text(encoding="utf-8-sig")


def file_name(text: str) -> str:
    """Return a user's name for something in a form that is safe as part of a file's name."""
    return re.sub(r"[^\w-]+", "_", text)[:60]


@contextmanager
def atomic_write(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block ends well."""
    # Writers go by the extension, so the scratch name has the same one, or none.
    scratch = scratch or path.with_name(f".{os.getpid()}-{path.name}")
    with file_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:  # Or a power cut could leave the name but no data.
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy an input."""
    if path.is_dir():
        raise FileError(path, "is a folder, and the output is a file")
    with file_errors(path):
        if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
            raise FileError(path, "is an input of this job; choose another output")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
