"""Which tracklets could be one track, and at what cost."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from footfall.linking.matching import CHANNELS, Seen, likeness
from footfall.linking.motion import Gait, State, join, predict, update

_MEMORY = 2.0
"""Seconds at a tracklet's end that say where it is going and how it looks."""
_GATE = 16.0
_MOST_GROWTH = 0.7


class Tolls(NamedTuple):
    vanishing: float = 1.0
    """The cost of being missed at all."""
    staying_hidden: float = 1.5
    """The cost of being missed for e times as long."""
    missing: float = 1.0
    """And for each second."""
    ragged: float = 1.0
    """The variance that a box gains as its subject is lost, in units of its jitter's."""
    outlier: float = 8.0
    """The squared Mahalanobis distance at which a jump starts to count for less."""
    size: float = 1.0
    """The weight of a box's height, beside its position."""
    shape: float = 0.5
    """The weight of its aspect."""


@njit(inline="always")
def gait_of(gaits: np.ndarray, kind: int, c: int) -> Gait:
    return Gait(gaits[kind, c, 0], gaits[kind, c, 1], gaits[kind, c, 2], gaits[kind, c, 3])


@njit(inline="always")
def _state(ends: np.ndarray, chain: int, c: int) -> State:
    return State(
        ends[chain, c, 0],
        ends[chain, c, 1],
        ends[chain, c, 2],
        ends[chain, c, 3],
        ends[chain, c, 4],
    )


@njit(cache=True, fastmath=True)
def _ends(
    seen: Seen, nodes: np.ndarray, outer: np.ndarray, inner: np.ndarray, channels: int
) -> tuple[np.ndarray, np.ndarray]:
    """Filter each chain from its `inner` place to its `outer` one; return its state and looks."""
    times, _, step, kind, value, _, variance, gaits, features = seen[:9]
    ends = np.zeros((len(outer), CHANNELS, 5))
    looks = np.zeros((len(outer), features.shape[1]), np.float32)
    for chain, last in enumerate(outer):
        way, start = 1 if last >= inner[chain] else -1, last
        while start != inner[chain] and (
            abs(times[step[nodes[start]]] - times[step[nodes[last]]]) < _MEMORY
        ):
            start -= way
        for c in range(channels):
            i = nodes[start]
            gait = gait_of(gaits, kind[i], c)
            state = State(value[i, c], 0.0, variance[i, c], 0.0, gait.speed**2)
            for k in range(start + way, last + way, way):
                j = nodes[k]
                state = predict(state, abs(times[step[j]] - times[step[i]]), gait)
                state, i = update(state, value[j, c], variance[j, c]), j
            for part in range(5):
                ends[chain, c, part] = state[part]
        for k in range(start, last + way, way):
            for feature in range(looks.shape[1]):
                looks[chain, feature] += features[nodes[k], feature] / (abs(last - start) + 1)
    return ends, looks


@njit(cache=True, fastmath=True)
def joins(
    seen: Seen,
    nodes: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    entry: np.ndarray,
    exit: np.ndarray,
    seconds: float,
    channels: int,
    tolls: Tolls,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the links that are cheaper than an exit and an entry: where each tail's start, their
    heads and their costs.

    Tracklet a is `nodes[starts[a]:stops[a]]`, and they are in order of their starts. A link spans
    at most `seconds`, or one step. It costs the negative log likelihood of the later tracklet
    given the earlier, less that of a usual step.
    """
    times, _, step, kind, _, scale, _, gaits, _, unlike, _ = seen
    past, looked = _ends(seen, nodes, stops - 1, starts, channels)
    future, will_look = _ends(seen, nodes, starts, stops - 1, channels)
    openers, count = nodes[starts], len(starts)
    across, doubts, size = future[:, 0, 0].copy(), future[:, 0, 2].copy(), future[:, 2, 0].copy()
    scales, kinds, usual = scale[openers], kind[openers], usual_step(seen)
    first = np.searchsorted(step[openers], np.arange(len(times) + 1))
    weights, guesses = (1.0, 1.0, tolls.size, tolls.shape), np.empty((1, CHANNELS, 5))
    near, heads, costs = np.empty(count, np.int64), np.empty(count, np.int32), np.empty(count)
    all_heads, all_costs, ends = heads.copy(), costs.copy(), np.zeros(count + 1, np.int64)
    for a in range(count):
        i, found = nodes[stops[a] - 1], 0
        for at in range(step[i] + 1, len(times)):
            gap, skipped = times[at] - times[step[i]], times[at] - times[step[i] + 1]
            if gap > seconds + 1e-6 and skipped:
                break
            if first[at] == first[at + 1]:
                continue
            guess, listed = predict(_state(past, a, 0), gap, gait_of(gaits, kind[i], 0)), 0
            for b in range(first[at], first[at + 1]):
                reach = _GATE * (guess.position_variance + doubts[b]) * scale[i] * scales[b]
                near[listed] = b
                listed += (
                    ((across[b] - guess.position) ** 2 <= reach)
                    & (abs(size[b] - past[a, 2, 0]) < _MOST_GROWTH + gap / 2)
                    & (kinds[b] == kind[i])
                )
            if not listed:
                continue
            unseen = (skipped > 0) * tolls.vanishing + tolls.missing * skipped
            unseen += tolls.staying_hidden * math.log1p(skipped / 0.3)
            for c in range(channels):
                gait = gait_of(gaits, kind[i], c)
                guess = predict(_state(past, a, c), gap, gait) if c else guess
                for part in range(5):
                    guesses[0, c, part] = guess[part]
                guesses[0, c, 2] += tolls.ragged * min(skipped / 0.2, 1) * gait.jitter**2
            for place in range(listed):
                b, cost = near[place], unseen
                if looked.shape[1]:
                    cost -= likeness(looked[a], will_look[b], unlike)
                for c in range(channels):
                    gait = gait_of(gaits, kind[i], c)
                    _, _, distance, spread, haste = join(
                        _state(guesses, 0, c), _state(future, b, c), gait
                    )
                    outlier = tolls.outlier * (scale[i] * scales[b] if c < 2 else 1.0)
                    misfit = (tolls.outlier + 2) * math.log(
                        (outlier + distance) / (outlier + haste)
                    )
                    cost += weights[c] * (misfit + math.log(spread / usual[kind[i], c])) / 2
                    if cost > exit[a] + entry[b] + 1:
                        break
                if cost < exit[a] + entry[b]:
                    heads[found], costs[found], found = b, cost, found + 1
        ends[a + 1] = ends[a] + found
        if ends[a + 1] > len(all_heads):
            all_heads, all_costs = doubled(all_heads), doubled(all_costs)
        for place in range(found):
            all_heads[ends[a] + place], all_costs[ends[a] + place] = heads[place], costs[place]
    return ends, all_heads[: ends[-1]], all_costs[: ends[-1]]


@njit(cache=True)
def doubled(values: np.ndarray) -> np.ndarray:
    more = np.empty(2 * len(values), values.dtype)
    for place, value in enumerate(values):
        more[place] = value
    return more


@njit(cache=True)
def usual_step(seen: Seen) -> np.ndarray:
    """Return the variance of a step between two usual detections, by kind and channel."""
    period = seen.period
    return 2 * seen.gait[..., 2] ** 2 + seen.gait[..., 3] * period
