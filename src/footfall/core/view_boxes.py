"""A detector's boxes in one camera's pictures."""

from dataclasses import dataclass, replace

import numpy as np

from footfall.core.timeline import pictures_at


@dataclass(frozen=True, eq=False)
class ViewBoxes:
    times: np.ndarray
    """When the detector looked, on the scene's clock, whether or not it saw anyone."""
    look: np.ndarray
    """Each box's index in `times`, in increasing order."""
    edges: np.ndarray
    """(n, 4): left, top, right and bottom, from 0 to the size of the camera's picture."""
    score: np.ndarray
    """From 0 to 1."""

    def __len__(self) -> int:
        return len(self.look)

    def __getitem__(self, rows: np.ndarray) -> ViewBoxes:
        return replace(self, look=self.look[rows], edges=self.edges[rows], score=self.score[rows])

    def at(self, times: np.ndarray) -> tuple[ViewBoxes, np.ndarray]:
        """Return the boxes of the nearest look to each of `times`, and which times have one."""
        looks = pictures_at(self.times, times)
        first, stop = (np.searchsorted(self.look, looks, side) for side in ("left", "right"))
        counts = stop - first
        step = np.repeat(np.arange(len(times)), counts)
        rows = np.arange(len(step)) + (stop - np.cumsum(counts))[step]
        return ViewBoxes(times, step, self.edges[rows], self.score[rows]), looks >= 0


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the intersection over union of (..., 4) edges."""
    wide, tall = (
        np.minimum(first[..., axis + 2], second[..., axis + 2])
        - np.maximum(first[..., axis], second[..., axis])
        for axis in (0, 1)
    )
    shared = np.maximum(wide, 0) * np.maximum(tall, 0)
    areas = [(e[..., 2] - e[..., 0]) * (e[..., 3] - e[..., 1]) for e in (first, second)]
    return shared / (areas[0] + areas[1] - shared)
