"""Finished work on disk, from which the same command carries on after a kill.

Only the network's detections and the cameras' readings are kept. What follows is repeatable, and
quick beside them.
"""

import hashlib
import logging
import shutil
from collections.abc import Callable, Generator, Iterator
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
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


@dataclass
class Journal:
    folder: Path
    _begun: bool = False

    def chunks(
        self,
        digest: str,
        variant: object,
        numbers: range,
        work: Callable[[int], Iterator[Detections]],
    ) -> Generator[Detections]:
        """Yield the kept chunks with these `numbers`, then the rest from `work`, keeping each.

        `digest` names the run, and `variant` has the corrections that its pictures get.
        """
        first, self._begun = not self._begun, True
        if first and not any(self.folder.glob(f"{digest}*")) and any(self.folder.glob("*/*.zst")):
            logger.warning("The scene, model, footage or options have changed; starting afresh")
        shelf = self.folder / f"{digest}-{hashlib.sha256(repr(variant).encode()).hexdigest()[:16]}"
        for done in count(numbers.start):
            if (chunk := _read(shelf / f"{done}.zst")) is None:
                break
            yield chunk
        if first and done > numbers.start:
            logger.info("Resuming with %d of %d chunks done", done, numbers.stop)
        for number, chunk in enumerate(work(done) if done < numbers.stop else (), done):
            _write(shelf / f"{number}.zst", chunk)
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
    np.savez(packed := BytesIO(), allow_pickle=False, **arrays)
    with atomic_write(path) as scratch:  # The readings of still floor are zeros, and many.
        scratch.write_bytes(zstd.compress(packed.getbuffer(), 1))


def _read(path: Path) -> Detections | None:
    """Return None if the chunk is not there, or fails its checksums."""
    parts: dict[str, dict] = {}
    try:
        with np.load(BytesIO(zstd.decompress(path.read_bytes()))) as arrays:
            for key, values in arrays.items():
                part, name = key.split(".", 1)
                parts.setdefault(part, {})[name] = values
    except OSError, EOFError, ValueError, BadZipFile, zstd.ZstdError:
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
