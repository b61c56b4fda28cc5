"""footfall.BoxTracker."""

import math
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from footfall.core.affinity import LIMIT, Affinity, unit
from footfall.core.config import TrackerConfig
from footfall.core.timeline import checked_seconds
from footfall.errors import FootfallError
from footfall.io.frame_boxes import frame_boxes, with_identities
from footfall.linking.boxes.filters import SLOT, Tracked, empty, match_gains, take_boxes
from footfall.linking.boxes.scores import ScoreModel

_MOST_BOXES = 5000
_FORGETTING = 0.1
"""The share of a track's embedding that each of its boxes replaces."""


class BoxTracker:
    """Gives one view's boxes identities as they come. It needs no calibration and no frame rate.

    >>> tracker = BoxTracker()
    >>> [tracker.update(n / 10, [[100 + 4 * n, 50, 40, 100]]) for n in range(3)][-1]
    [[108.0, 50.0, 40.0, 100.0, 1.0]]
    """

    def __init__(self, *, config: TrackerConfig = TrackerConfig()) -> None:
        self._config = config
        self.reset()

    def reset(self) -> None:
        """Forget the tracks, the time and all that was learnt. Identities count from 1 again."""
        self._tracked, self._count, self._numbered, self._time = empty(64), 0, 0, -math.inf
        self._scores, self._kinds = ScoreModel(self._config), dict[Any, int]()
        self._affinity, self._vectors = Affinity(), np.empty((0, 0), np.float32)

    def update[T](self, time: float, boxes: T) -> T:
        """Return those of a frame's boxes that belong to a track, each with its identity.

        `time` is in seconds. `boxes` is `supervision.Detections`, which gets a `tracker_id`; a
        table, which gets a column `id`; or rows of left, top, width, height and perhaps a score,
        which get the identity last. After an error, the tracker is as it was.
        """
        if (time := checked_seconds(time)) <= self._time:
            raise FootfallError(f"time must go forwards, and {time} follows {self._time}")
        box, score, vectors, classes = frame_boxes(boxes)
        if len(box) > _MOST_BOXES:
            raise FootfallError(f"a frame has {len(box):,} boxes; the limit is {_MOST_BOXES:,}")
        if vectors is not None and (known := self._vectors.shape[1]) not in (0, vectors.shape[1]):
            raise FootfallError(f"embeddings have {vectors.shape[1]} numbers, and had {known}")
        config, before, kind = self._config, self._time, self._kinds_of(classes, len(box))
        count = self._count if time - before <= config.box_tracker.longest_gap else 0
        if count + len(box) > len(self._tracked.facts):
            shapes = [(2 * (count + len(box)), *own.shape[1:]) for own in self._tracked[:2]]
            states, facts = map(np.resize, self._tracked[:2], shapes, strict=True)
            self._tracked = Tracked(states, facts, self._tracked.noise)

        odds, usual = self._scores.weigh(score)
        strength = score * (math.exp(config.bias / 2) / usual) if usual else np.ones(len(box))
        faint = strength < config.faint.share
        gains = match_gains(
            self._tracked, count, box, kind, faint, time, before, config.box_tracker
        )
        if vectors is not None:
            gains = self._with_appearance(gains, vectors := unit(vectors))
        tails, heads = linear_sum_assignment(gains, True)
        self._count, self._numbered, identity, slot, followed = take_boxes(
            self._tracked, count, self._numbered, (gains, tails, heads),
            (box, kind, odds, strength), time, before, (config.box_tracker, config.faint),
        )  # fmt: skip
        if vectors is not None or self._vectors.size:
            self._remember(count, slot, vectors)
        if count:
            self._scores.learn(score, followed)
        self._time, rows = time, identity.nonzero()[0]
        return with_identities(boxes, rows, identity[rows])

    def _kinds_of(self, classes: np.ndarray | None, count: int) -> np.ndarray:
        if classes is None:
            return np.zeros(count, np.int64)
        kinds = self._kinds
        return np.array([kinds.setdefault(own, len(kinds)) for own in classes.tolist()], np.int64)

    def _with_appearance(self, gains: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Add the log odds of the cosines, and learn those from the matches that motion makes."""
        if not self._vectors.size or not gains.size:
            return gains
        cosine, affinity = unit(self._vectors) @ vectors.T, self._affinity
        same = np.zeros(gains.shape, bool)
        same[linear_sum_assignment(gains, True)] = True
        same &= gains > 0
        other = same.any(1)[:, None] & ~same
        self._affinity = affinity.taught(
            *(cosine[pairs & (cosine != 0)] for pairs in (same, other))
        )
        odds = (affinity.slope * (cosine - affinity.middle)).clip(-LIMIT, LIMIT)
        return np.maximum(gains + odds * (gains > 0) * (cosine != 0), 0)

    def _remember(self, count: int, slot: np.ndarray, vectors: np.ndarray | None) -> None:
        """Keep each track's mean embedding in step with its filter."""
        width = (self._vectors if vectors is None else vectors).shape[1]
        mean = np.zeros((count + len(slot), width), np.float32)
        if self._vectors.size:
            mean[:count] = self._vectors[:count]
        if vectors is not None:
            mean[slot] += _FORGETTING * (vectors - mean[slot])
        self._vectors = mean[self._tracked.facts[: self._count, SLOT].astype(int)]
