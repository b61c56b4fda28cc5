"""Finished work on disk, from which the same command carries on after a kill.

Only the network's detections are kept. Linking is repeatable, and quick beside it.
"""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout

from footfall.core.detections import Appearance, Detections, FloorMaps, arrays_of
from footfall.errors import FileError, file_errors
from footfall.geometry.grid import Grid
from footfall.io.files import atomic_write

logger = logging.getLogger(__name__)
FOLDER = ".footfall-unfinished"


@dataclass(frozen=True)
class Journal:
    folder: Path

    def chunks(
        self, digest: str, total: int, watch: Callable[[int], Iterator[Detections]]
    ) -> Iterator[Detections]:
        """Yield the chunks kept under `digest`, then the rest from `watch`, keeping each."""
        shelf = self.folder / digest
        if not shelf.exists() and any(self.folder.glob("*/*.npz")):
            logger.warning("The scene, model, footage or options have changed; starting afresh")
        for done in count():
            if (chunk := _read(shelf / f"{done}.npz")) is None:
                break
            yield chunk
        if done:
            logger.info("Resuming with %d of %d chunks done", done, total)
        for number, chunk in enumerate(watch(done) if done < total else (), done):
            _write(shelf / f"{number}.npz", chunk)
            yield chunk


@contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """Hold the folder `output` for one run. The journal is deleted once that ends well."""
    folder, existed, finished = output / FOLDER, output.exists(), False
    lock = FileLock(folder / "lock", blocking=False)
    with file_errors(output):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise FileError(output, "is being written by another run of footfall track") from None
    try:
        yield Journal(folder)
        finished = True
    finally:
        lock.release()
        if finished or {path.name for path in folder.iterdir()} <= {"lock"}:
            shutil.rmtree(folder)
        if not existed and not any(output.iterdir()):
            output.rmdir()


def _write(path: Path, chunk: Detections) -> None:
    maps = chunk.maps
    parts = {
        "people": chunk,
        "appearance": chunk.appearance,
        "maps": maps,
        "grid": maps and maps.grid,
    }
    arrays = {
        f"{part}.{name}": values
        for part, record in parts.items()
        if record is not None
        for name, values in arrays_of(record).items()
    }
    arrays |= {f"columns.{name}": values for name, values in chunk.columns.items()}
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def _read(path: Path) -> Detections | None:
    """Return None if the chunk is not there, or fails its checksums."""
    parts: dict[str, dict] = {}
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            for key, values in arrays.items():
                part, name = key.split(".", 1)
                parts.setdefault(part, {})[name] = values
    except OSError, EOFError, ValueError, BadZipFile:
        return None
    maps = None
    if "maps" in parts:
        maps = FloorMaps(
            Grid(**parts["grid"], shape=parts["maps"]["inside"].shape), **parts["maps"]
        )
    appearance = Appearance(**parts["appearance"]) if "appearance" in parts else None
    return Detections(
        **parts["people"], appearance=appearance, maps=maps, columns=parts.get("columns", {})
    )
