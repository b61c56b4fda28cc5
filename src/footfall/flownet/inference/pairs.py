"""The flow between two frames, held only for the cells where someone may be."""

from typing import NamedTuple

import numpy as np

from footfall.flownet.model.flow import Neighbourhood


class SparseFlow(NamedTuple):
    """The flow in one direction. Cells are flat indices into the grid."""

    row: np.ndarray
    """Each cell's row of `leaving`; the last row, of zeros, if it has none."""
    leaving: np.ndarray
    before: np.ndarray
    """Eq. 5, left: the first frame's occupancy."""
    arrived: np.ndarray
    """Eq. 5, right, without those who enter from beyond the border."""

    @classmethod
    def of(cls, cells: np.ndarray, leaving: np.ndarray, near: Neighbourhood) -> SparseFlow:
        """Take the (n, moves) flow that leaves some cells."""
        count = len(near.ends)
        row, before = np.full(count, len(cells)), np.zeros(count, np.float32)
        row[cells], before[cells] = np.arange(len(cells)), leaving.sum(1)
        staying = (leaving * near.on_grid[cells]).ravel()
        arrived = np.bincount(near.ends[cells].ravel(), staying, count)
        blank = np.zeros((1, leaving.shape[1]), leaving.dtype)
        return cls(row, np.concatenate([leaving, blank]), before, arrived)


class Half(NamedTuple):
    """What a pair of frames says of one of the two. Both directions estimate it (Eq. 3)."""

    own: SparseFlow
    back: SparseFlow
    occupancy: np.ndarray

    def flow(self, cells: np.ndarray, near: Neighbourhood) -> np.ndarray:
        """Return the (..., moves) flow from some cells towards the other frame."""
        reverse = np.arange(near.ends.shape[1])[::-1]
        arriving = self.back.leaving[self.back.row[near.ends[cells]], reverse]
        return (self.own.leaving[self.own.row[cells]] + arriving * near.on_grid[cells]) / 2
