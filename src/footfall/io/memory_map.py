"""Tracks that grow on disk, so that a day of them takes no memory until it is looked at."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from footfall.core.detections import arrays_of, joined_columns
from footfall.core.tracks import Tracks


def memory_mapped(pieces: Iterable[Tracks], folder: Path) -> Tracks:
    """Join one or more pieces, in a nameless file that lasts as long as the result.

    Carried columns may hold anything, so they stay in memory.
    """
    columns = []
    with TemporaryFile(dir=folder) as file:
        for piece in pieces:
            arrays = arrays_of(piece)
            row = np.dtype([(name, v.dtype, v.shape[1:]) for name, v in arrays.items()], align=True)
            file.write(np.rec.fromarrays(list(arrays.values()), row).tobytes())
            columns.append(piece.columns)
        file.flush()
        rows = np.asarray(np.memmap(file, row, "c")) if file.tell() else np.empty(0, row)
    mapped: dict = {name: rows[name] for name in arrays}
    return replace(piece, **mapped, columns=joined_columns(columns))
