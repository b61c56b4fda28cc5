"""One camera's boxes as tracks in its picture, which can be read at any time."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from footfall.core.ranges import ragged_ranges
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.box_tracks import identities
from footfall.fusion.measurement_model import FEET, HEAD, cut_by_frame
from footfall.geometry.camera import Size

STEP = 0.5
"""Seconds between the samples of a track."""
_LONGEST_GAP = 1.1


class Samples(NamedTuple):
    """Columns over boxes, in the units of `model`."""

    step: np.ndarray
    """The time, in multiples of `STEP`."""
    track: np.ndarray
    box: np.ndarray
    """(n, 4): middle, top, width and bottom; NaN where the frame cuts that side off."""
    velocity: np.ndarray
    """(n, 4): the change of `box` in a second."""
    scale: np.ndarray
    """The person's height in the picture."""

    def take(self, rows: np.ndarray) -> Samples:
        """Return some of the boxes."""
        return Samples(*(column[rows] for column in self))


@dataclass(frozen=True, eq=False)
class BoxTracks:
    """The linked boxes of one camera, sorted by track and time."""

    size: Size
    pictures: np.ndarray
    """The seconds of every picture that the detector ran on."""
    track: np.ndarray
    time: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, boxes: ViewBoxes, size: Size) -> BoxTracks:
        """Link the boxes, and keep those that are in a track."""
        track = identities(boxes, size)
        rows = np.lexsort((boxes.step, track))[(track == 0).sum() :]
        return cls(size, boxes.times, track[rows], boxes.times[boxes.step[rows]], boxes.edges[rows])

    @cached_property
    def _spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last second of each track, by its number."""
        numbers = np.arange(self.track.max(initial=0) + 1)
        first, stop = np.searchsorted(self.track, [numbers, numbers + 1])
        return self.time[np.minimum(first, len(self.time) - 1)], self.time[stop - 1]

    def _read(self, track: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows before the times, and how far on to the next row each time is."""
        start, span = self.time.min(), np.ptp(self.time) + 1
        keys, wanted = self.track * span + (self.time - start), track * span + (time - start)
        return np.divmod(np.interp(wanted, keys, np.arange(len(keys))), 1)

    def edges_at(self, track: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Interpolate tracks' edges; before and after a track, they stand still."""
        first, last = self._spans
        rows, share = self._read(track, time.clip(first[track], last[track]))
        before, after = (self.edges.take(rows.astype(int) + n, 0, mode="clip") for n in (0, 1))
        return before + share[:, None] * (after - before)

    def present(self, steps: np.ndarray, offset: float = 0.0) -> np.ndarray:
        """Say at which steps the camera has a picture, once `offset` is added to its clock."""
        after = np.searchsorted(self.pictures, steps * STEP - offset - 1e-6)
        gaps = np.diff(self.pictures, prepend=-np.inf, append=np.inf)
        return gaps[after] <= self._longest_gap

    @cached_property
    def _longest_gap(self) -> float:
        return max(_LONGEST_GAP, 1.5 * float(np.median(np.diff(self.pictures))))

    def sample(self, offset: float = 0.0) -> Samples:
        """Read the tracks at every step, once `offset` is added to the clock; sorted by step.

        Long gaps in a track are left out, and so are boxes that a side of the picture cuts.
        """
        cut = cut_by_frame(self.edges, self.size)
        joined = (np.diff(self.track) == 0) & (np.diff(self.time) <= self._longest_gap)
        rows = np.flatnonzero(joined)
        ticks = np.ceil((self.time + offset) / STEP - 1e-6).astype(int)
        run, step = ragged_ranges(ticks[rows], ticks[rows + 1])
        rows, cut = rows[run], cut[rows[run]] | cut[rows[run] + 1]
        track, time = self.track[rows], step * STEP - offset
        box, before, after = (
            self._measured(self.edges_at(track, time + d)) for d in (0, -0.5, 0.5)
        )
        first, last = self._spans
        seconds = np.minimum(time + 0.5, last[track]) - np.maximum(time - 0.5, first[track])
        scale = box[:, FEET] - box[:, HEAD]
        left, top, right, bottom = cut.T
        scale = np.where(top | bottom, np.maximum(scale, 2.5 * box[:, 2]), scale)
        box[top, HEAD], box[bottom, FEET] = np.nan, np.nan
        found = Samples(step, track, box, (after - before) / seconds[:, None], scale)
        kept = np.flatnonzero(~(left | right | (top & bottom)))
        return found.take(kept[np.argsort(step[kept], kind="stable")])

    def _measured(self, edges: np.ndarray) -> np.ndarray:
        left, top, right, bottom = (edges - np.tile(self.size, 2) / 2).T / max(self.size)
        return np.column_stack([(left + right) / 2, top, right - left, bottom])
