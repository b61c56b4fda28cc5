"""Tracks that grow on disk, so that a day of them takes no memory until it is looked at."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from footfall.core.tracks import Tracks

_ROW = np.dtype(
    [
        *(("frame", int), ("id", int), ("xy", float, 2), ("time", float)),
        *(("velocity", float, 2), ("score", float), ("observed", bool)),
    ],
    align=True,
)


def memory_mapped(pieces: Iterable[Tracks], folder: Path) -> Tracks:
    """Join pieces of tracks on the floor, in a nameless file that lasts as long as the result."""
    names = _ROW.names or ()
    with TemporaryFile(dir=folder) as file:
        for piece in pieces:
            file.write(np.rec.fromarrays([getattr(piece, name) for name in names], _ROW).tobytes())
        file.flush()
        rows = np.asarray(np.memmap(file, _ROW, "c")) if file.tell() else np.empty(0, _ROW)
    return Tracks(**{name: rows[name] for name in names})  # type: ignore[arg-type]
