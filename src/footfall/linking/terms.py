"""Pairwise costs: what two detections, or two links, cost when both are in tracks.

A term is any function from a `Graph` to `Pairs`. A linker adds up all that it is given.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from footfall.core.detections import Detections
from footfall.core.jit import kernel
from footfall.core.ranges import ragged_ranges
from footfall.errors import FootfallError
from footfall.linking.joins import doubled
from footfall.linking.matching import Seen

_TOUCHING = 0.7
"""The most between the centres of a whole and its part: in sizes of the larger, or in metres."""
_LEAST_SPREAD, _WORST_FIT = 0.03, 25.0
_BACKING = 3.0
"""The log odds that a perfectly fitting partner adds."""
_USUAL_TURN = 3.0
_MOST_PAIRS = 50_000_000


@dataclass(frozen=True, eq=False)
class Graph:
    """Variable i is detection i, and variable `len(detections) + k` is link k."""

    detections: Detections
    tail: np.ndarray
    head: np.ndarray
    seen: Seen
    """The detections with the camera's motion taken out, and their jitter."""
    look: float
    """What a detection weighs: about what it earns for each unit of its log odds."""
    running: np.ndarray
    """Which detections may still be chosen. Pairs with any other count for nothing."""

    def column(self, name: str) -> np.ndarray:
        """Return one of the input's other columns, a value a detection."""
        if name not in self.detections.columns:
            have = ", ".join(self.detections.columns) or "none"
            raise FootfallError(f"a term needs the column {name!r}; the other columns are: {have}")
        return self.detections.columns[name]

    def together(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every two detections of one step, once."""
        rows = np.arange(len(self.detections))
        return _pairs(rows + 1, self.seen.first[self.detections.step + 1])

    def consecutive(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every two links of which the first ends where the second starts."""
        order = np.argsort(self.tail, kind="stable")
        starts, stops = (np.searchsorted(self.tail[order], self.head + n) for n in (0, 1))
        first, second = _pairs(starts, stops)
        return first, order[second]


class Pairs(NamedTuple):
    """Taking both `first[k]` and `second[k]` costs `cost[k]`; a reward is negative."""

    first: np.ndarray
    second: np.ndarray
    cost: ArrayLike


Term = Callable[[Graph], Pairs]


@dataclass(frozen=True)
class Overlap:
    """Two detections of one kind and step, in one place, are seldom two people.

    Boxes pay for their IoU above `iou`. They also pay for looking like one person at two scales:
    more than `nested` of the smaller lies in the middle of the larger, and it is not so small as
    to be someone far behind. On the floor, people pay for being closer than `distance` metres.
    """

    weight: float = 1.0
    iou: float = 0.55
    nested: float = 0.85
    distance: float = 0.3
    penalties: tuple[float, float, float] = (5.0, 4.5, 6.0)
    """The log odds that each of the three costs at its worst."""

    def __call__(self, graph: Graph) -> Pairs:
        detections, seen, rows = graph.detections, graph.seen, np.flatnonzero(graph.running)
        box = np.empty((0, 4)) if detections.box is None else detections.box
        on_floor = detections.box is None or detections.camera is not None
        limits = float(self.iou), float(self.nested), float(self.distance * on_floor)
        penalties = np.array(self.penalties) * self.weight * graph.look
        first = np.searchsorted(rows, seen.first)
        return Pairs(*_overlaps(first, rows, seen.kind, box, detections.xy, limits, penalties))


@kernel(fastmath=True, error_model="numpy")
def _overlaps(
    first: np.ndarray,
    rows: np.ndarray,
    kind: np.ndarray,
    box: np.ndarray,
    xy: np.ndarray,
    limits: tuple[float, float, float],
    penalties: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    (iou, nested, distance), count, total = limits, len(rows), 0
    left, top, right, bottom, x, y = np.zeros((6, count))
    for place, i in enumerate(rows):
        x[place], y[place] = xy[i, 0], xy[i, 1]
        if len(box):
            left[place], right[place] = box[i, 0], box[i, 0] + box[i, 2]
            top[place], bottom[place] = box[i, 1], box[i, 1] + box[i, 3]
    area, near = (right - left) * (bottom - top), np.empty(count, np.int64)
    ones, others, costs = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    for step in range(len(first) - 1):
        while total + (first[step + 1] - first[step]) ** 2 // 2 > len(costs):
            ones, others, costs = doubled(ones), doubled(others), doubled(costs)
        for i in range(first[step], first[step + 1]):
            listed = 0
            for j in range(i + 1, first[step + 1]):
                near[listed] = j
                listed += ((left[j] < right[i]) & (left[i] < right[j])) | (
                    abs(x[i] - x[j]) < distance
                )
            for place in range(listed):
                j, cost = near[place], 0.0
                wide, tall = (
                    min(right[i], right[j]) - max(left[i], left[j]),
                    min(bottom[i], bottom[j]) - max(top[i], top[j]),
                )
                shared = max(wide, 0) * max(tall, 0)
                if shared > 0:
                    smaller, larger = min(area[i], area[j]), max(area[i], area[j])
                    cost += penalties[0] * _ramp(shared / (smaller + larger - shared), iou, 1.0)
                    ratio, widest = (
                        np.sqrt(smaller / larger),
                        max(right[i] - left[i], right[j] - left[j]),
                    )
                    aside = abs(left[i] + right[i] - left[j] - right[j]) / 2 / widest
                    rescaled = (
                        _ramp(ratio, 0.35, 0.5) * _ramp(ratio, 0.9, 0.8) * _ramp(aside, 0.35, 0.2)
                    )
                    cost += penalties[1] * rescaled * _ramp(shared / smaller, nested, 1.0)
                if distance:
                    cost += penalties[2] * max(
                        1 - ((x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2) / distance**2, 0
                    )
                if cost > 0 and kind[rows[i]] == kind[rows[j]]:
                    ones[total], others[total], costs[total] = rows[i], rows[j], cost
                    total += 1
    return ones[:total], others[:total], costs[:total]


@njit(inline="always")
def _ramp(value: float, none: float, full: float) -> float:
    return min(max((value - none) / (full - none), 0.0), 1.0)


@dataclass(frozen=True)
class Cooccurrence:
    """Two detections of different kinds that fit together, as a head does a body, back each other.

    Where a `part` lies in a `whole`, and how large, is estimated from those that touch. Each then
    gets at most one partner, the one that fits it best.
    """

    weight: float = 1.0
    column: str = "layer"
    """It tells the two apart. `footfall link` puts 0 in it for its first file, 1 for the second."""
    whole: object = 0
    part: object = 1

    def __call__(self, graph: Graph) -> Pairs:
        box, which = graph.detections.box, graph.column(self.column)
        is_whole, is_part = (graph.running & (which == own) for own in (self.whole, self.part))
        wholes, parts = np.flatnonzero(is_whole), np.flatnonzero(is_part)
        step = graph.detections.step
        run, place = _pairs(*(np.searchsorted(step[parts], step[wholes] + n) for n in (0, 1)))
        whole, part = wholes[run], parts[place]
        if box is None:
            offset = graph.detections.xy[part] - graph.detections.xy[whole]
        else:
            centre = box[:, :2] + box[:, 2:] / 2
            offset = (centre[part] - centre[whole]) / np.maximum(box[whole, 2:], box[part, 2:])
            offset = np.column_stack([offset, np.log(box[part, 3] / box[whole, 3])])
        near = np.abs(offset[:, :2]).max(1, initial=0) < _TOUCHING
        whole, part, offset = whole[near], part[near], offset[near]
        chosen, misfit = np.arange(len(offset)), np.zeros(len(offset))
        for _ in range(3 if len(offset) else 0):
            apart = offset - np.median(offset[chosen], 0)
            spread = np.maximum(1.5 * np.median(np.abs(apart[chosen]), 0), _LEAST_SPREAD)
            misfit = ((apart / spread) ** 2).sum(1)
            order = np.argsort(misfit)
            a, b = (order[np.unique(side[order], return_index=True)[1]] for side in (whole, part))
            chosen = np.intersect1d(a, b)
        fit = np.maximum(1 - misfit[chosen] / _WORST_FIT, 0)
        return Pairs(whole[chosen], part[chosen], -_BACKING * self.weight * graph.look * fit)


@dataclass(frozen=True)
class Smoothness:
    """Two consecutive links pay for the change in velocity between them, beyond the jitter."""

    weight: float = 1.0

    def __call__(self, graph: Graph) -> Pairs:
        seen, time = graph.seen, graph.detections.time
        first, second = graph.consecutive()
        h, i, j = graph.tail[first], graph.head[first], graph.head[second]
        before, after = (time[i] - time[h])[:, None], (time[j] - time[i])[:, None]
        value, variance = seen.value[:, :2], seen.variance[:, :2]
        change = (value[j] - value[i]) / after - (value[i] - value[h]) / before
        speed, persistence, _, wander = seen.gait[seen.kind[i], :2].transpose(2, 0, 1)
        spread = variance[h] / before**2 + variance[j] / after**2
        spread += (variance[i] * (1 / before + 1 / after) + wander) * (1 / before + 1 / after)
        spread += 2 / 3 * speed**2 * (before + after) / persistence
        squared = (change**2 / spread).sum(1) / seen.scale[i] ** 2
        # A usual change is free, or else every long track would pay for its length.
        cost = self.weight * 4 * np.log1p(np.maximum(squared - _USUAL_TURN, 0) / 6)
        dear, links = cost > 0, len(graph.detections)
        return Pairs(first[dear] + links, second[dear] + links, cost[dear])


def _pairs(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if (count := (stops - starts).sum()) > _MOST_PAIRS:
        raise FootfallError(
            f"a term would weigh {count:,} pairs, and the limit is {_MOST_PAIRS:,}; "
            "link a shorter stretch"
        )
    return ragged_ranges(starts, stops)
