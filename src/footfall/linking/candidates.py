"""Which detections could be the same person."""

import numpy as np

from footfall.core.detections import Detections
from footfall.core.jit import kernel

TOP_SPEED = 3.5
"""Metres a second between consecutive steps. Across a gap the limit is a brisk walk."""
_BRISK = 2.2
_SLACK = 0.8
"""Metres for the error of two positions."""


def reachable(
    detections: Detections,
    seconds: float,
    tails: np.ndarray | None = None,
    heads: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the links of at most `seconds`, or one step, that a person could walk.

    `tails` and `heads` are sorted indices that limit where links start and end.
    """
    everyone = np.arange(len(detections))
    following = np.append(detections.times[1:], detections.times[-1])[detections.step]
    return _reachable(
        detections.time,
        np.minimum(following, detections.time + 3 * seconds),
        np.ascontiguousarray(detections.xy, float),
        float(seconds),
        everyone if tails is None else tails,
        everyone if heads is None else heads,
    )


@kernel
def _reachable(
    time: np.ndarray,
    following: np.ndarray,
    xy: np.ndarray,
    seconds: float,
    tails: np.ndarray,
    heads: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    starts = np.searchsorted(time[heads], time[tails], "right")
    links = np.empty((2, 0), np.int32)
    for writing in (False, True):  # Count first, so that memory is taken once.
        count = 0
        for place, i in enumerate(tails):
            step = following[i] - time[i]
            for j in heads[starts[place] :]:
                gap = time[j] - time[i]
                if gap > max(seconds, step) + 1e-6:
                    break
                reach = _SLACK + _BRISK * gap + (TOP_SPEED - _BRISK) * step
                if (xy[j, 0] - xy[i, 0]) ** 2 + (xy[j, 1] - xy[i, 1]) ** 2 <= reach**2:
                    if writing:
                        links[0, count], links[1, count] = i, j
                    count += 1
        if not writing:
            links = np.empty((2, count), np.int32)
    return links[0], links[1]
