"""The result: each person's path across the floor."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Positions:
    """Who is where, in metres: columns of equal length, a row a person a frame."""

    frame: np.ndarray
    id: np.ndarray
    xy: np.ndarray

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True, eq=False)
class Tracks(Positions):
    """Positions sorted by frame and identity. Identities count from 1 in order of appearance."""

    time: np.ndarray
    """Seconds on the scene's clock."""
    velocity: np.ndarray
    """(n, 2), metres a second."""
    score: np.ndarray
    """The detection's confidence; where the position is filled in, that of those around it."""
    observed: np.ndarray
    """False where the position is filled in."""
