"""A tracker's rows as the store keeps them: on the wall clock, and with lasting identities."""

import math
from dataclasses import replace

import numpy as np

from footfall.core.tracks import Tracks
from footfall.io.track_chunks import rounded

MOST_ROWS_A_SECOND = 10
_SLACK = 0.01
"""The share of a step by which a row may be early."""


def row_step(fps: float) -> float:
    """Return the seconds between the rows that are kept, which is a whole number of frames.

    >>> row_step(8), row_step(25)
    (0.125, 0.12)
    """
    return max(math.ceil(fps / MOST_ROWS_A_SECOND - _SLACK), 1) / fps


class RowClock:
    """Moves rows to whole steps after the Unix time `began`, and thins them to one a step.

    The tracker's time 0 is the Unix time `start`, and its identities follow `people` others.
    """

    def __init__(self, began: float, start: float, step: float, people: int) -> None:
        self.origin = began + round((start - began) / step) * step
        self._step, self._people, self._last = step, people, -math.inf

    def time(self, seconds: float) -> float:
        """Return the Unix time of the step in which some of the tracker's `seconds` fall."""
        return self.origin + math.floor(seconds / self._step + _SLACK) * self._step

    def rows(self, tracks: Tracks) -> Tracks:
        """Return each person's first row in each step that has not been given yet."""
        steps = np.floor(tracks.time / self._step + _SLACK).astype(np.int64)
        _, first = np.unique(np.column_stack([steps, tracks.id]), axis=0, return_index=True)
        first = first[steps[first] > self._last]
        rows, steps = rounded(tracks[first]), steps[first]
        self._last = steps[-1] if len(steps) else self._last
        time = self.origin + steps * self._step
        return replace(rows, frame=steps, id=rows.id + self._people, time=time)
