"""A turn, a scale and a shift of the floor."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Similarity:
    """Takes the point z = x + iy to `turn` z + `shift`."""

    turn: complex = 1
    shift: complex = 0

    @classmethod
    def fitted(cls, before: np.ndarray, after: np.ndarray) -> Self:
        """Return the one that takes (n, 2) points nearest to others, by least squares."""
        ours, theirs = before @ (1, 1j), after @ (1, 1j)
        centred = ours - ours.mean()
        turn = np.vdot(centred, theirs - theirs.mean()) / np.vdot(centred, centred).real
        return cls(complex(turn), complex(theirs.mean() - turn * ours.mean()))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Return where (..., 2) points go."""
        return self.vectors(points) + np.array([self.shift.real, self.shift.imag])

    def vectors(self, moves: np.ndarray) -> np.ndarray:
        """Return (..., 2) differences or velocities, turned and scaled."""
        cosine, sine = self.turn.real, self.turn.imag
        return np.asarray(moves) @ np.array([[cosine, sine], [-sine, cosine]], float)

    @property
    def scale(self) -> float:
        """The factor on lengths."""
        return abs(self.turn)

    @property
    def inverse(self) -> Similarity:
        """The one that undoes this."""
        return Similarity(1 / self.turn, -self.shift / self.turn)
