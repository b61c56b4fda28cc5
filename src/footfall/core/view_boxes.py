"""A detector's boxes in one camera's pictures."""

from dataclasses import dataclass, replace

import numpy as np

from footfall.core.ranges import ragged_ranges
from footfall.core.timeline import pictures_at


@dataclass(frozen=True, eq=False)
class ViewBoxes:
    """Columns over boxes, sorted by step."""

    times: np.ndarray
    """The seconds of every picture that the detector ran on, whether or not it found anyone."""
    step: np.ndarray
    """Each box's index in `times`."""
    edges: np.ndarray
    """(n, 4): left, top, right and bottom, from 0 to the size of the camera's picture."""
    score: np.ndarray
    """From 0 to 1."""
    vectors: np.ndarray | None = None
    """(n, features): the detector's embeddings."""

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, rows: np.ndarray) -> ViewBoxes:
        vectors = None if self.vectors is None else self.vectors[rows]
        return ViewBoxes(self.times, self.step[rows], self.edges[rows], self.score[rows], vectors)

    @property
    def box(self) -> np.ndarray:
        """(n, 4): left, top, width and height."""
        return np.hstack([self.edges[:, :2], self.edges[:, 2:] - self.edges[:, :2]])

    def at(self, times: np.ndarray) -> tuple[ViewBoxes, np.ndarray]:
        """Return the boxes of the nearest picture to each of `times`, and which times have one."""
        pictures = pictures_at(self.times, times)
        step, rows = ragged_ranges(*np.searchsorted(self.step, [pictures, pictures + 1]))
        return replace(self[rows], times=times, step=step), pictures >= 0
