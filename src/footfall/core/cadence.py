"""Which frames a detector examined, when its table lists only those with someone in them."""

from pathlib import Path

import numpy as np

from footfall.core.ranges import ragged_ranges
from footfall.core.timeline import every_step, frame_stride

_MISS = 0.4
"""The most that a usable detector is taken to miss a person, in one frame."""
_LEAST_HOLES = 0.1
"""The share of the gaps under which holes are taken as empty frames, whatever surrounds them."""
CROWD = 3
"""So many people do not all leave in one frame, and as many more all arrive in another."""
_OUTAGE = 2.0, 5
"""The shortest time without data: in seconds, and in usual gaps."""
_BREAK = 2.5
"""Even steps this many periods apart have others missing between them."""
_UNEVEN = 1.4
"""Steps are uneven if the longest fifth of them are this many times the shortest fifth."""


def examined_frames(
    source: Path, listed: np.ndarray, frame: np.ndarray, stride: int = 0
) -> np.ndarray:
    """Return the frames that were examined, from the `listed` ones and each row's `frame`.

    As a rule that is every step, at `stride` or the gaps' greatest common divisor. But all n
    people of a frame are missed in the next with a chance under 0.4^n. With more holes than that
    explains, the frames were unevenly sampled, and only the long, quiet holes had nobody in them.

    >>> listed = np.array([0, 10, 15, 25, 35, 40, 50, 60, 65, 75])
    >>> len(examined_frames(Path(), listed, np.repeat(listed, 4)))
    10
    >>> examined_frames(Path(), listed[:3], listed[:3]).tolist()
    [0, 5, 10, 15]
    """
    gaps = np.diff(listed)
    holes = gaps > frame_stride(listed)
    if len(gaps) < 6 or holes.mean() < _LEAST_HOLES:
        return every_step(source, listed, stride)
    people = _people(listed, frame)
    expected = (_MISS ** np.maximum(people[:-1], 1)).sum()
    if holes.sum() <= expected + 2 * np.sqrt(expected) and not holes.all():
        return every_step(source, listed, stride)
    usual = int(np.quantile(gaps, 0.75, method="lower"))
    every_step(source, listed[[0, -1]], usual)  # Refuses a span that is too long.
    quiet = (gaps > 3 * usual) & (np.minimum(people[:-1], people[1:]) < CROWD)
    hole, step = ragged_ranges(np.zeros_like(gaps), np.where(quiet, gaps // usual, 1))
    return np.append(listed[hole] + step * usual, listed[-1])


def covered_rows(
    listed: np.ndarray, times: np.ndarray, frame: np.ndarray, numbered: bool = True
) -> np.ndarray:
    """Return (n, 2): the first and last index in `listed` of each stretch that was examined.

    A long hole is an outage if a crowd stands on both sides of it, if the table has rows for
    its empty frames, or if time passes in it and the frame numbers do not.
    """
    seconds, people = np.diff(times), _people(listed, frame)
    ends = np.empty(0, int)
    if len(seconds):
        long = seconds > max(_OUTAGE[0], _OUTAGE[1] * np.quantile(seconds, 0.75, method="lower"))
        periods = seconds / np.diff(listed)
        skipped = numbered & (periods > _OUTAGE[1] * np.median(periods))
        lists_empty = np.count_nonzero(people == 0) > 2 + 2 * long.sum()
        crowded = np.minimum(people[:-1], people[1:]) >= CROWD
        ends = np.flatnonzero(long & (crowded | lists_empty | skipped))
    return np.column_stack([np.append(0, ends + 1), np.append(ends, len(listed) - 1)])


def pace(times: np.ndarray) -> tuple[float, float]:
    """Return the usual seconds from step to step, and the most that leave no step missing.

    Even steps go by their median. Uneven ones go by their mean, and all but outages are steps.

    >>> pace(np.array([0.0, 1, 2, 3, 4, 9])), pace(np.array([0.0, 1, 4, 5, 8]))
    ((1.0, 2.5), (2.0, 5.0))
    """
    gaps = np.sort(times[1:] - times[:-1])
    if not len(gaps):
        return 1.0, _BREAK
    low, median, high = gaps[[len(gaps) // 5, len(gaps) // 2, (len(gaps) - 1) * 4 // 5]].tolist()
    if high <= _UNEVEN * low:
        return median, _BREAK * median
    steps = gaps[gaps <= _OUTAGE[1] * high]
    return float(steps.mean()), max(_BREAK * float(steps.mean()), float(steps[-1]) + 1e-6)


def _people(listed: np.ndarray, frame: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(listed, frame), minlength=len(listed))
