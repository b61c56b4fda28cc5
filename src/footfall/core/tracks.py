"""The result: each person's path across the floor."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from footfall.core.detections import arrays_of, joined_columns
from footfall.core.recording import Recording


@dataclass(frozen=True, eq=False)
class Positions:
    """Who is where, in metres: columns of equal length, a row a person a frame."""

    frame: np.ndarray
    id: np.ndarray
    xy: np.ndarray
    """On the floor; for boxes with no calibration, the pixel at their feet."""
    box: np.ndarray | None = field(default=None, kw_only=True)
    """(n, 4): left, top, width and height in pixels, for people seen as boxes."""
    columns: dict[str, np.ndarray] = field(default_factory=dict, kw_only=True)
    """The input's other columns. A filled-in row has the values of the detection before it."""

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.shape == self.frame.shape:
            rows = rows.nonzero()[0]

        def chosen(column: np.ndarray) -> np.ndarray:
            # Indexing is several times slower on two axes.
            return column[rows] if isinstance(rows, slice) else column.take(rows, 0)

        return replace(
            self,
            **{name: chosen(v) for name, v in vars(self).items() if isinstance(v, np.ndarray)},
            columns={name: chosen(column) for name, column in self.columns.items()},
        )


class Optimality(NamedTuple):
    """How close the linker's last flow problem came to its optimum."""

    cost: float
    bound: float
    """No solution costs less."""
    gap: float
    """(cost - bound) / |bound|."""


@dataclass(frozen=True, eq=False)
class Tracks(Positions):
    """Positions sorted by frame and identity. Identities count from 1 in order of appearance."""

    time: np.ndarray
    """Seconds on the scene's clock."""
    velocity: np.ndarray
    """(n, 2), the units of `xy` a second."""
    score: np.ndarray
    """The detection's confidence; where the position is filled in, that of those around it."""
    observed: np.ndarray
    """False where the position is filled in."""
    optimality: Optimality | None = field(default=None, kw_only=True)
    recording: Recording | None = field(default=None, kw_only=True)
    """The time that was watched. Without it, that is taken to be from the first row to the last."""

    @classmethod
    def empty(cls) -> Self:
        """Return tracks with no rows."""
        none, xy = np.empty(0, np.int64), np.empty((0, 2))
        return cls(none, none, xy, xy[:, 0], xy, xy[:, 0], none > 0)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """Put consecutive pieces, such as a `Tracker` returns, end to end."""
        pieces = [part for part in parts if len(part)] or [cls.empty()]
        names = arrays_of(pieces[0])
        arrays: dict = {name: np.concatenate([vars(p)[name] for p in pieces]) for name in names}
        return cls(**arrays, columns=joined_columns([piece.columns for piece in pieces]))
