"""The errors that footfall raises for input it cannot use."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def is_address(source: Path | str) -> bool:
    """Tell a stream's address from a path."""
    return bool(re.search(r"(?i)://|^(rtsps?|https?|mqtts?):[/\\]", str(source)))


def without_addresses(message: str) -> str:
    """Cut each stream's address down to its scheme, as any other part may hold a password."""
    return re.sub(r"(?i)\b(rtsps?|https?):[/\\]\S+", r"\1://...", message)


class FootfallError(ValueError):
    """Input that cannot be used. The message is one line, fit to show to a user."""


class FileError(FootfallError):
    """A file that is missing, malformed or of the wrong kind."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = Path(path), " ".join(cause.split())

    def __str__(self) -> str:
        return without_addresses(f"{self.path}: {self.cause}")


class SolverError(FootfallError):
    """A flow problem that is malformed or has no solution."""


@contextmanager
def file_errors(path: Path, *kinds: type[Exception], cause: str = "") -> Iterator[None]:
    """Turn system errors, and errors of the given kinds, into one line that names `path`."""
    try:
        yield
    except FileError:
        raise
    except UnicodeDecodeError as error:
        raise FileError(path, "is not UTF-8 text; save it again as UTF-8") from error
    except OSError as error:
        raise FileError(path, error.strerror or str(error)) from error
    except kinds as error:
        detail = getattr(error, "strerror", None) or str(error)
        raise FileError(path, f"{cause}: {detail}" if cause else detail) from error
