"""The re-detection measure of Chari et al.: is someone found again, so many frames later?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from footfall.metrics.frames import Frames


@dataclass(frozen=True, eq=False)
class Redetection:
    """Rates are in percent."""

    delta: int
    """Frames between the two ends of a subtrack."""
    average_precision: float
    precision: np.ndarray
    """At each distinct confidence, from the highest down."""
    recall: np.ndarray


def redetection(
    frames: Frames, numbers: np.ndarray, confidence: np.ndarray, deltas: Iterable[int]
) -> tuple[Redetection, ...]:
    """Score the subtracks between the `frames` whose `numbers` are each delta apart.

    A subtrack is right if one person matches both of its ends, and no more confident subtrack has
    taken them. Its confidence is the sum of its two ends'.
    """
    return tuple(_curve(frames, numbers, confidence[frames.found.row], delta) for delta in deltas)


def _curve(frames: Frames, numbers: np.ndarray, confidence: np.ndarray, delta: int) -> Redetection:
    true, found, (one, other, distance) = frames.true, frames.found, frames.close()
    onward = _find(numbers, numbers + delta)

    def later(identity: np.ndarray, step: np.ndarray) -> np.ndarray:
        keys = identity * (len(numbers) + 1)
        return _find(keys + step, keys + onward[step])

    real, ends = np.count_nonzero(later(true.id, true.step) >= 0), later(found.id, found.step)
    sure, subtracks = confidence + confidence[ends], np.flatnonzero(ends >= 0)
    again = later(frames.identity_pairs(one, other)[2], true.step[one])
    pairs = np.flatnonzero(again >= 0)
    farthest = np.maximum(distance[pairs], distance[again[pairs]])
    pairs = pairs[np.lexsort((farthest, -sure[other[pairs]]))]
    right, taken = [False] * len(ends), set()
    for who, which in zip(one[pairs].tolist(), other[pairs].tolist(), strict=True):
        if who not in taken and not right[which]:
            right[which] = True
            taken.add(who)
    # Subtracks of equal confidence pass or fail a threshold together.
    _, level, counts = np.unique(-sure[subtracks], return_inverse=True, return_counts=True)
    hits = np.bincount(level, np.array(right, bool)[subtracks], len(counts)).cumsum()
    precision, recall = 100 * hits / counts.cumsum(), 100 * hits / (real or 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    area = float(envelope @ np.diff(recall, prepend=0)) / 100 if real else math.nan
    return Redetection(delta, area, precision, recall)


def _find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return where each of as many `wanted` is among the distinct `keys`, or -1."""
    order = np.argsort(keys)
    place = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[place] == wanted, place, -1)
