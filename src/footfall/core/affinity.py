"""How far the cosine of two embeddings says that they are of one person, learnt from pairs."""

from dataclasses import dataclass, field

import numpy as np

LIMIT = 4.0
"""The most log odds that one cosine gives, either way."""
_PRIOR_PAIRS, _MEMORY = 20.0, 5000.0
_CHANCE = 4.0
"""Standard errors of the difference in mean cosine that are put down to chance."""


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros, which stands for no embedding, stays so."""
    length = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return (vectors / np.maximum(length, 1e-30)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Affinity:
    """Two Gaussians of one variance, for the cosines of one person and of two people.

    The log likelihood ratio is then `slope` (cosine - `middle`). Embeddings that say nothing have a
    slope of 0.
    """

    moments: np.ndarray = field(default_factory=lambda: np.zeros((2, 3)))
    """For each of the two: the count, sum and sum of squares."""
    slope: float = 0.0
    middle: float = 0.0

    def taught(self, same: np.ndarray, other: np.ndarray) -> Affinity:
        """Add cosines of each kind. Old ones fade."""
        moments = self.moments * min(_MEMORY / (self.moments[0, 0] + 1), 1)
        moments += [(len(own), own.sum(), own @ own) for own in (same, other)]
        count, total, squares = moments.T
        if count.min() < _PRIOR_PAIRS:
            return Affinity(moments)
        mean = total / count
        variance = (squares / count - mean**2).mean() + 1e-6
        apart = mean[0] - mean[1] - _CHANCE * np.sqrt(variance * (1 / count).sum())
        return Affinity(moments, float(max(apart, 0) / variance), float(mean.mean()))
