"""Where people come and go, learnt from their tracks: a door or a stair can be anywhere."""

import numpy as np

from footfall.linking.chains import Paths
from footfall.linking.evidence import Evidence

_SQUARE = 3.0
_SHIFTS = (0, 0.5, 0.5j, 0.5 + 0.5j)
_CHANCE_ENDS = 2
"""Tracks that may end in one square by accident."""
_WORTH_A_PASS = 1.0


def cheaper_at_doors(seen: Evidence, paths: Paths) -> Evidence | None:
    """Cost an entry or an exit by the share of detections nearby that are one, if that is less.

    Return None if nothing would change.
    """
    if not paths:
        return None
    ends = np.array([path[[0, -1]] for path in paths]).ravel()
    ends = ends[(seen.time[ends] > seen.time[0] + 1) & (seen.time[ends] < seen.time[-1] - 1)]
    share, corner = np.zeros(len(seen.time)), seen.position[paths[0][0]]
    for shift in _SHIFTS:
        place = (seen.position - corner) / _SQUARE + shift
        _, square = np.unique(np.floor(place.real) + 1j * np.floor(place.imag), return_inverse=True)
        visits = np.bincount(square)
        count = np.bincount(square[ends], minlength=len(visits)) - _CHANCE_ENDS
        share += (count.clip(0) / (2 * visits))[square] / len(_SHIFTS)
    cost = -np.log(share + 1e-9)
    if (np.minimum(seen.entry, seen.exit) - cost).max() < _WORTH_A_PASS:
        return None
    return seen._replace(entry=np.minimum(seen.entry, cost), exit=np.minimum(seen.exit, cost))
