"""Where a track may have passed from one person to another, and should be decided again."""

import numpy as np

from footfall.core.jit import kernel
from footfall.linking.filtering import smooth_chains
from footfall.linking.matching import Seen

_WANDER = 0.3
"""The share of a gait's wander that excuses a kink."""
_AROUND = 0.4
"""Seconds either way in which a track is cut at its worst kink only."""


@kernel(fastmath=True, error_model="numpy")
def hiding(
    seen: Seen, rows: np.ndarray, way: int, box: np.ndarray, present: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the share of each row's box that is covered a step later or earlier, and by whom."""
    hidden, by, first, step = np.zeros(len(rows)), np.full(len(rows), -1), seen.first, seen.step
    for place in range(len(rows) if len(box) else 0):
        i, most = rows[place], 0.0
        at = step[i] + way
        left, top, right, bottom = (
            box[i, 0],
            box[i, 1],
            box[i, 0] + box[i, 2],
            box[i, 1] + box[i, 3],
        )
        for j in range(first[max(at, 0)], first[min(at + 1, len(first) - 1)]):
            wide = min(right, box[j, 0] + box[j, 2]) - max(left, box[j, 0])
            tall = min(bottom, box[j, 1] + box[j, 3]) - max(top, box[j, 1])
            shared = max(wide, 0.0) * tall * present[j]
            if shared > most:
                most, by[place] = shared, j
        hidden[place] = most / (box[i, 2] * box[i, 3])
    return hidden, by


@kernel(fastmath=True, error_model="numpy")
def cut_doubtful(
    after: np.ndarray,
    seen: Seen,
    nodes: np.ndarray,
    bounds: np.ndarray,
    box: np.ndarray,
    used: np.ndarray,
    kink: float,
    covered: float,
) -> None:
    """Cut chains where they kink, and where another ends or starts behind them."""
    before = np.full(len(after), -1)
    for i, j in enumerate(after):
        if j >= 0:
            before[j] = i
    _, _, misfit = smooth_chains(seen, nodes, bounds, np.ones(3 if len(box) else 2), _WANDER)
    lost, found = np.empty((2, len(bounds) - 1), np.int64)
    reach = int(_AROUND / seen.period) + 1
    for chain in range(len(bounds) - 1):
        start, last = bounds[chain], bounds[chain + 1] - 1
        found[chain], lost[chain] = nodes[start], nodes[last]
        for k in range(start, last):
            if (
                misfit[k] > kink
                and misfit[k] >= misfit[max(k - reach, start) : min(k + reach, last)].max()
            ):
                after[nodes[k]] = -1
    for way in (1, -1):
        share, by = hiding(seen, lost if way == 1 else found, way, box, used)
        for place, j in enumerate(by):
            if share[place] > covered and (way == -1 or before[j] >= 0):
                after[before[j] if way == 1 else j] = -1
