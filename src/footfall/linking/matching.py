"""Matches between consecutive steps that need no solver: each is the other's likeliest."""

from typing import NamedTuple

import numpy as np

from footfall.core.jit import kernel

CHANNELS = 4
"""Across, down (or away, on the floor), log height and log aspect. Points use the first two."""
BREAK = 2.5
"""Steps this many usual periods apart have others missing between them."""


class Seen(NamedTuple):
    """Detections as the motion model reads them."""

    times: np.ndarray
    first: np.ndarray
    """Where each step's detections start, and the last step's end."""
    step: np.ndarray
    kind: np.ndarray
    value: np.ndarray
    """(n, CHANNELS)."""
    scale: np.ndarray
    """What a metre is in the first two channels, if a box is as tall as a person."""
    variance: np.ndarray
    """(n, CHANNELS): the jitter, in square metres for the first two."""
    gait: np.ndarray
    """(kinds, CHANNELS, 4): the fields of a `Gait`."""
    looks: np.ndarray
    """(n, features): the dot product of two, less `unlike`, is the log odds of one person."""
    unlike: float
    period: float
    """The usual seconds from one step to the next."""


@kernel(fastmath=True, error_model="numpy")
def mutual_matches(
    seen: Seen, quality: np.ndarray, gate: float, nobody: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each detection's match in the next step or -1, and how sure that is, from 0 to 1.

    A pair weighs its likelihood times the `quality` of both, and no match weighs `nobody`.
    """
    times, first, _, kind, value, scale, variance, gait, looks, unlike, period = seen
    count = len(kind)
    after, before = np.full(count, -1), np.full(count, -1)
    best_out, best_in = np.zeros(count), np.zeros(count)
    total_out, total_in = np.zeros(count), np.zeros(count)
    across, down, motion = value[:, 0].copy(), value[:, 1].copy(), np.empty(CHANNELS)
    near = np.empty(count, np.int64)
    for step in range(len(times) - 1):
        seconds = times[step + 1] - times[step]
        if seconds > BREAK * period:
            continue
        for i in range(first[step], first[step + 1]):
            for c in range(CHANNELS):
                motion[c] = (gait[kind[i], c, 0] * seconds) ** 2 + gait[kind[i], c, 3] * seconds
            wide = 2 * gate * (2 * variance[i, 0] + motion[0]) * scale[i] ** 2
            tall = 2 * gate * (2 * variance[i, 1] + motion[1]) * scale[i] ** 2
            x, y, listed = across[i], down[i], np.uint64(0)
            for other in range(np.uint64(first[step + 1]), np.uint64(first[step + 2])):
                near[listed] = other
                listed += np.uint64(
                    ((across[other] - x) ** 2 < wide) & ((down[other] - y) ** 2 < tall)
                )
            for place in range(listed):
                j = near[place]
                squared, area = 0.0, scale[i] * scale[j]
                for c in range(CHANNELS):
                    spread = (variance[i, c] + variance[j, c] + motion[c]) * (area if c < 2 else 1)
                    squared += (value[j, c] - value[i, c]) ** 2 / spread
                if squared > gate or kind[j] != kind[i]:
                    continue
                weight = quality[i] * quality[j] / (1 + squared / 6) ** 5
                if looks.shape[1]:
                    weight /= 0.5 + 0.5 * np.exp(-likeness(looks[i], looks[j], unlike))
                total_out[i], total_in[j] = total_out[i] + weight, total_in[j] + weight
                if weight > best_out[i]:
                    best_out[i], after[i] = weight, j
                if weight > best_in[j]:
                    best_in[j], before[j] = weight, i
    sureness = np.zeros(count)
    for i, j in enumerate(after):
        if j >= 0 and before[j] == i:
            rivals = total_out[i] + total_in[j] - best_out[i] + nobody * quality[i] * quality[j]
            sureness[i] = best_out[i] / rivals
        else:
            after[i] = -1
    return after, sureness


@kernel(fastmath=True, error_model="numpy")
def likeness(one: np.ndarray, other: np.ndarray, unlike: float) -> float:
    """Looks can mislead, so they count for only so much. Zeros are no looks at all."""
    product = 0.0
    for feature in range(len(one)):
        product += one[feature] * other[feature]
    return min(max(product - unlike, -12.0), 4.0) if product else 0.0
