"""A few seconds of tracks as compressed bytes: to the centimetre, at whole steps."""

import zlib
from dataclasses import replace

import numpy as np

from footfall.core.tracks import Tracks

_COLUMNS = 8
_PER_UNIT = 100


def rounded(tracks: Tracks) -> Tracks:
    """Return the rows as they will be once they are stored."""
    xy, velocity, score = (
        np.round(np.nan_to_num(column) * _PER_UNIT) / _PER_UNIT
        for column in (tracks.xy, tracks.velocity, tracks.score)
    )
    return replace(tracks, xy=xy, velocity=velocity, score=score, columns={})


def packed(tracks: Tracks, start: float, step: float) -> bytes:
    """Pack rows whose times are whole steps after `start`."""
    rows = tracks[np.lexsort((tracks.time, tracks.id))]
    measures = np.column_stack([rows.xy, rows.velocity, rows.score]) * _PER_UNIT
    table = np.vstack([(rows.time - start) / step, rows.id, rows.observed, measures.T])
    # Differences along a path are small. With the sign in the lowest bit, most bytes are zero.
    moves = np.diff(table.round().astype("<i4"), prepend=np.int32(0))
    folded = np.ascontiguousarray((moves << 1) ^ (moves >> 31))
    return zlib.compress(folded.view(np.uint8).reshape(-1, 4).T.tobytes())


def unpacked(chunk: bytes, start: float, step: float) -> Tracks:
    """Return the rows of `packed`, by person. Their frames count steps from `start`."""
    planes = np.frombuffer(zlib.decompress(chunk), np.uint8).reshape(4, -1)
    folded = planes.T.copy().view("<u4").reshape(_COLUMNS, -1).astype(np.int64)
    table = ((folded >> 1) ^ -(folded & 1)).cumsum(1)
    frame, identity, observed = table[:3].copy()
    xy, velocity, score = np.hsplit(table[3:].T / _PER_UNIT, [2, 4])
    return Tracks(frame, identity, xy, start + frame * step, velocity, score[:, 0], observed > 0)
