"""The identity measures of Ristani et al."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.metrics.frames import Frame, appearances


def count_identity_matches(frames: list[Frame]) -> int:
    """Return IDTP: the matches under the best pairing of whole identities."""
    together = np.zeros([len(side) for side in appearances(frames)], np.int32)
    for true, found, distance, *_ in frames:
        together[true[:, None], found] += distance <= 1
    return int(together[linear_sum_assignment(together, maximize=True)].sum())
