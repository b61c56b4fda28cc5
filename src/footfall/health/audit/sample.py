"""Watched time cut into clips, and the random order in which they are counted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from footfall.core.config.results import AuditConfig
from footfall.core.timeline import nearest

_SHIFTS = np.array(sorted(np.linspace(-0.25, 0.25, 21), key=abs))
"""The moves that a cut may make, in clips' lengths, with the smallest first."""


class Sample(NamedTuple):
    """Clips in the order of their keys. Any first n are a sequential Poisson sample."""

    spans: np.ndarray
    """(n, 2): the seconds at which each starts and ends."""
    size: np.ndarray
    """What its chance of being drawn goes by."""
    key: np.ndarray
    """(n + 1,): a uniform number over its size. The last is the next clip's, or infinite."""

    def chances(self, drawn: int) -> np.ndarray:
        """Return the probability that each clip had of being among the first `drawn`."""
        return np.minimum(self.size * self.key[drawn], 1)


def cut_clips(stretches: np.ndarray, events: np.ndarray, config: AuditConfig) -> np.ndarray:
    """Return the (n, 2) starts and ends of clips that fill the (m, 2) `stretches` of seconds.

    Cuts are moved away from the sorted times of `events`. An event at a cut might fall in one clip
    for the counter and in the next for the person, and would be two errors.
    """
    clips = [np.empty((0, 2))]
    for start, end in stretches:
        cuts = np.linspace(start, end, max(round((end - start) / config.length), 1) + 1)
        if len(events):
            tried = cuts[1:-1, None] + _SHIFTS * (cuts[1] - cuts[0])
            clear = np.minimum(np.abs(events[nearest(events, tried)] - tried), config.clear)
            cuts[1:-1] = tried[np.arange(len(tried)), clear.argmax(1)]
        clips.append(np.column_stack([cuts[:-1], cuts[1:]]))
    return np.vstack(clips).round(3)


def tally(events: Sequence[np.ndarray], spans: np.ndarray) -> np.ndarray:
    """Return (clips, kinds): how many of each kind's sorted times are in each of the `spans`."""
    return np.hstack([np.diff(times.searchsorted(spans)) for times in events])


def draw(
    spans: np.ndarray, counted: np.ndarray, rng: np.random.Generator, config: AuditConfig
) -> Sample:
    """Put clips in a random order that favours the times at which the counter `counted` many.

    Every clip has a chance by its length too, or people who were missed could never be found.
    """
    seconds = np.diff(spans).ravel()
    busy = uniform_filter1d(counted.astype(float), 2 * round(config.around / config.length) + 1)
    size = config.by_time * seconds / seconds.sum()
    size += (1 - config.by_time) * busy / (busy.sum() or 1)
    key = (1 - rng.random(len(size))) / size
    order = key.argsort()
    kept = order[: config.most_clips]
    return Sample(spans[kept], size[kept], np.append(key[order], np.inf)[: len(kept) + 1])
