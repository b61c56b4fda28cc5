"""The re-detection measure of Chari et al.: is someone found again, so many frames later?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from footfall.metrics.frames import Frame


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
    frames: list[Frame], numbers: np.ndarray, confidence: np.ndarray, deltas: Iterable[int]
) -> tuple[Redetection, ...]:
    """Score the subtracks between the `frames` whose `numbers` are each delta apart.

    A subtrack is right if one person matches both of its ends, and no more confident subtrack has
    taken them. Its confidence is the sum of its two ends'.
    """
    by_number = dict(zip(numbers.tolist(), frames, strict=True))
    return tuple(_curve(by_number, confidence, delta) for delta in deltas)


def _curve(frames: dict[int, Frame], confidence: np.ndarray, delta: int) -> Redetection:
    real, sureness, rightness = 0, [np.empty(0)], [np.empty(0, bool)]
    for number, first in frames.items():
        if (last := frames.get(number + delta)) is None:
            continue
        _, people, people_later = np.intersect1d(first.true, last.true, True, True)
        _, found, found_later = np.intersect1d(first.found, last.found, True, True)
        distance = np.maximum(
            first.distance[people][:, found], last.distance[people_later][:, found_later]
        )
        sure = confidence[first.rows[found]] + confidence[last.rows[found_later]]
        right, taken = np.zeros(len(found), bool), set()
        person, subtrack = np.nonzero(distance <= 1)
        order = np.lexsort((distance[person, subtrack], -sure[subtrack]))
        for who, which in zip(person[order].tolist(), subtrack[order].tolist(), strict=True):
            if who not in taken and not right[which]:
                right[which] = True
                taken.add(who)
        real += len(people)
        sureness.append(sure)
        rightness.append(right)
    # Subtracks of equal confidence pass or fail a threshold together.
    _, level, counts = np.unique(-np.concatenate(sureness), return_inverse=True, return_counts=True)
    hits = np.bincount(level, np.concatenate(rightness), len(counts)).cumsum()
    precision, recall = 100 * hits / counts.cumsum(), 100 * hits / max(real, 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    area = float(envelope @ np.diff(recall, prepend=0)) / 100 if real else math.nan
    return Redetection(delta, area, precision, recall)
