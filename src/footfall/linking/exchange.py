"""Undoing swaps and joining fragments, by the likelihood of whole tracks.

A link's cost in a flow can depend on its two detections alone. Here it depends on all of the
track before it and all of the track after it: their velocities and their looks. Any two tracks
may trade what follows a moment, the best trade first, until no trade makes the whole likelier.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from footfall.linking.looks import remember_along, unlikeness
from footfall.linking.motion import Gait, filter_along, meet, predict, stored

_LEAST_GAIN = 0.05
_OUTLIER = 12.0
"""The squared Mahalanobis distance at which a misfit starts to count for less."""
_SETTLING = 30.0
"""Seconds along a track within which one trade changes the gain of another."""


class Evidence(NamedTuple):
    """Columns over the detections, and the constants that weigh them."""

    time: np.ndarray
    following: np.ndarray
    """The time of the next step."""
    position: np.ndarray
    variance: np.ndarray
    ahead: np.ndarray
    behind: np.ndarray
    entry: np.ndarray
    exit: np.ndarray
    hiding: np.ndarray
    """What it costs to go unseen from here, in proportion."""
    traits: np.ndarray
    weight: np.ndarray
    spread: np.ndarray
    gait: Gait
    memory: float
    flow_variance: float
    flow_weight: float
    gap_cost: float
    gap_rate: float
    longest_gap: float


class _Beliefs(NamedTuple):
    past: np.ndarray
    future: np.ndarray
    looked: np.ndarray
    will_look: np.ndarray


@njit(cache=True)
def unseen_cost(skipped: float, hiding: float, first: float, rate: float) -> float:
    """Going unseen is dear, and staying unseen less so, since an occlusion lasts."""
    return (first + rate * hiding * math.log1p(skipped / 0.5)) if skipped > 1e-6 else 0.0


@njit(cache=True)
def _link_cost(i: int, j: int, seen: Evidence, beliefs: _Beliefs) -> float:
    """Return the cost of going from i to j; either may be -1, for an entry or an exit."""
    if i < 0 or j < 0:
        return (seen.exit[i] if i >= 0 else 0.0) + (seen.entry[j] if j >= 0 else 0.0)
    seconds = seen.time[j] - seen.time[i]
    if not 0 < seconds <= seen.longest_gap:
        return np.inf
    guess = predict(stored(beliefs.past, i), seconds, seen.gait)
    _, distance, cost = meet(guess, stored(beliefs.future, j), seen.gait)
    cost += _OUTLIER / 2 * math.log1p(distance / _OUTLIER) if distance < 0 else distance / 2
    skipped = seen.time[j] - seen.following[i]
    cost += unseen_cost(skipped, (seen.hiding[i] + seen.hiding[j]) / 2, seen.gap_cost, seen.gap_rate)
    if skipped <= 1e-6:
        moved = seen.position[j] - seen.position[i]
        for velocity in (seen.ahead[i], seen.behind[j]):
            astray = abs(moved - seconds * velocity) ** 2 / seen.flow_variance
            if not math.isnan(astray):
                cost += seen.flow_weight * (math.log1p(astray / 2) - 0.6)
    kept = math.exp(-seconds / seen.memory)
    return cost + unlikeness(beliefs.looked[i], beliefs.will_look[j], seen.spread, kept)


@njit(cache=True)
def trade(
    before: np.ndarray, after: np.ndarray, tail: np.ndarray, head: np.ndarray, seen: Evidence
) -> int:
    """Make the best trades that do not disturb each other, in place, and return how many.

    The trade for a candidate i -> j also joins what came before j to what came after i. A head
    of -1 cuts a track.
    """
    time, motion = seen.time, (seen.position, seen.variance, seen.gait)
    looks = (seen.traits, seen.weight, seen.spread, seen.memory)
    beliefs = _Beliefs(
        filter_along(before, time, *motion, False),
        filter_along(after, time, *motion, True),
        remember_along(before, time, *looks, False),
        remember_along(after, time, *looks, True),
    )
    leaving, track = np.empty(len(time)), np.arange(len(time))
    for i in range(len(time)):
        leaving[i] = _link_cost(i, after[i], seen, beliefs)
        if before[i] >= 0:
            track[i] = track[before[i]]
    gains, rejoins = np.zeros(len(tail)), np.zeros(len(tail), np.bool_)
    for link, (i, j) in enumerate(zip(tail, head)):  # noqa: B905
        if j >= 0 and track[i] == track[j]:
            continue
        p, s = before[j] if j >= 0 else -1, after[i]
        now = leaving[i] + (leaving[p] if p >= 0 else _link_cost(-1, j, seen, beliefs))
        apart = _link_cost(p, -1, seen, beliefs) + _link_cost(-1, s, seen, beliefs)
        joined = _link_cost(p, s, seen, beliefs)
        rejoins[link] = joined < apart and p >= 0 and s >= 0
        gains[link] = now - _link_cost(i, j, seen, beliefs) - min(apart, joined)

    worthwhile = np.flatnonzero(gains > _LEAST_GAIN)
    disturbed, trades = np.zeros(len(time), np.bool_), 0
    for link in worthwhile[np.argsort(-gains[worthwhile])]:
        i, j = np.int64(tail[link]), np.int64(head[link])
        if disturbed[i] or (j >= 0 and disturbed[j]):
            continue
        p, s = before[j] if j >= 0 else -1, after[i]
        for start, chain in ((i, before), (p, before), (s, after), (j, after)):
            node = start
            while node >= 0 and abs(time[node] - time[start]) < _SETTLING:
                disturbed[node], node = True, chain[node]
        after[i] = j
        if j >= 0:
            before[j] = i
        if p >= 0:
            after[p] = s if rejoins[link] else -1
        if s >= 0:
            before[s] = p if rejoins[link] else -1
        trades += 1
    return trades
