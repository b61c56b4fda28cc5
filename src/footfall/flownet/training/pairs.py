"""Which pairs of frames a scene's labels can teach."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from footfall.core.timeline import Timeline
from footfall.errors import FootfallError

LONGEST_STEP = 1.05
"""Seconds beyond which two frames say little about who went where."""


@dataclass(frozen=True, eq=False)
class FramePairs:
    """Pairs of frames a step apart, with their labels in metres."""

    times: np.ndarray
    """Seconds of the frames that are used."""
    labelled: np.ndarray
    people: list[np.ndarray]
    """Each frame's positions; none if it is not labelled."""
    pairs: np.ndarray
    """(n, 2) indices of frames, the earlier first."""
    ignored: list[np.ndarray]
    """Each frame's positions where someone may or may not be, which the loss leaves out."""

    @property
    def step_seconds(self) -> float:
        """The step that the neighbourhood must cover, a few outliers aside."""
        return float(np.quantile(np.diff(self.times[self.pairs]), 0.9))

    def subset(self, chosen: np.ndarray) -> FramePairs:
        """Keep the `chosen` pairs, and only the frames in them."""
        used, pairs = np.unique(self.pairs[chosen], return_inverse=True)
        people, ignored = ([places[i] for i in used] for places in (self.people, self.ignored))
        pairs = pairs.reshape(-1, 2)
        return FramePairs(self.times[used], self.labelled[used], people, pairs, ignored)

    def at_most(self, frames: int) -> FramePairs:
        """Thin to `frames` frames, in evenly spaced runs, as a run's pairs share their frames."""
        kept, share = self, 1.0
        run = np.arange(len(self.pairs)) // max(min(frames // 16, 16), 1)
        while len(kept.times) > max(frames, 2):
            share *= min(frames / len(kept.times), 0.97)
            runs = np.linspace(0, run[-1], max(int(share * (run[-1] + 1)), 1)).round()
            kept = self.subset(np.isin(run, runs))
        return kept


def choose_pairs(
    timeline: Timeline, following: np.ndarray, labels: Mapping[int, np.ndarray]
) -> FramePairs:
    """Pair each labelled frame with the frame a step later, a labelled one if it can."""
    is_labelled = np.isin(timeline.frame, list(labels))
    labelled, nobody = np.flatnonzero(is_labelled), np.empty((0, 2))
    people = [labels.get(frame, nobody) for frame in timeline.frame.tolist()]
    if not any(map(len, people)):
        span = f"frames {np.nanmin(timeline.frame):.0f} to {np.nanmax(timeline.frame):.0f}"
        raise FootfallError(f"labels nobody in {span}")
    pairs = []
    partners = np.append(labelled, len(timeline))[np.searchsorted(labelled, following[labelled])]
    time = np.append(timeline.time, np.inf)
    paired = set()
    for first, partner in zip(labelled, partners, strict=True):
        if time[partner] - time[first] <= LONGEST_STEP:
            pairs.append((first, partner))
            paired.add(partner)
        elif first not in paired and time[following[first]] - time[first] <= LONGEST_STEP:
            pairs.append((first, following[first]))
    if not pairs:
        raise FootfallError(
            f"no labelled frame has another frame within {LONGEST_STEP} s after it, at this rate"
        )
    every = FramePairs(timeline.time, is_labelled, people, np.array(pairs), [nobody] * len(people))
    return every.subset(np.arange(len(pairs)))
