"""Undoing swaps and joining fragments, by the likelihood of whole tracks.

A link's cost in a flow can depend on its two detections alone. Here it depends on all of the
track before it and all of the track after it: their velocities and their looks. Any two tracks
may trade what follows a moment, the best trade first, until no trade makes the whole likelier.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.jit import kernel
from footfall.linking.evidence import Evidence, misfit, unseen_cost
from footfall.linking.looks import Looks, remember_along, unlikeness
from footfall.linking.motion import filter_along, meet, predict, stored

_LEAST_GAIN = 0.05
_SETTLING = 30.0
"""Seconds along a track within which one trade changes the gain of another."""


class _Beliefs(NamedTuple):
    past: np.ndarray
    future: np.ndarray
    looked: np.ndarray
    will_look: np.ndarray
    spread: np.ndarray
    memory: float
    flow_error: float


@kernel(error_model="numpy", _nrt=False)  # Counting references would cost more than the sums.
def _link_cost(i: int, j: int, seen: Evidence, beliefs: _Beliefs) -> float:
    seconds = seen.time[j] - seen.time[i]
    left = max(seen.depth[i], seen.depth[j]) < 1
    if not 0 < seconds <= (seen.prices.longest_exit if left else seen.prices.longest_gap):
        return np.inf
    guess = predict(stored(beliefs.past, i), seconds, seen.gait)
    _, _, distance, cost = meet(guess, stored(beliefs.future, j), seen.gait)
    cost += misfit(distance, 4, seen.prices.outlier)
    skipped = seen.time[j] - seen.following[i]
    cost += unseen_cost(skipped, seen.depth[i] + seen.depth[j], seen.prices)
    if seen.time[j] == seen.following[i]:
        moved = seen.position[j] - seen.position[i]
        for velocity in (seen.ahead[i], seen.behind[j]):
            astray = abs(moved - seconds * velocity) / beliefs.flow_error
            if not math.isnan(astray):  # The usual error costs nothing.
                cost += seen.prices.flow * math.log((1 + astray**2) / 2)
    kept = math.exp(-seconds / beliefs.memory)
    return cost + unlikeness(beliefs.looked[i], beliefs.will_look[j], beliefs.spread, kept)


def trade(
    before: np.ndarray,
    after: np.ndarray,
    tail: np.ndarray,
    head: np.ndarray,
    seen: Evidence,
    looks: Looks,
    memory: float,
    flow_error: float,
) -> np.ndarray:
    """Make the best trades that do not disturb each other, in place; mark the detections affected.

    The trade for a candidate i -> j also joins p, which came before j, to s, which came after i.
    A head of -1 cuts a track.
    """
    # Only the candidates' tracks are filtered, so that a late round costs what is left to do.
    track = _first_of_track(before)
    involved, disturbed = np.zeros((2, len(track)), bool)
    involved[track[tail]] = involved[track[head[head >= 0]]] = True
    rows = np.flatnonzero(involved[track])
    outward, inward = np.append(rows, -1), np.full(len(track) + 1, -1)
    inward[rows] = np.arange(len(rows))
    earlier, later = inward[before[rows]], inward[after[rows]]
    their_looks = Looks(looks.traits[rows], looks.weight[rows], looks.spread)
    seen = seen.of(rows)
    beliefs = _Beliefs(
        filter_along(earlier, seen.time, seen.position, seen.variance, seen.gait, False),
        filter_along(later, seen.time, seen.position, seen.variance, seen.gait, True),
        remember_along(earlier, seen.time, their_looks, memory, False),
        remember_along(later, seen.time, their_looks, memory, True),
        looks.spread,
        memory,
        flow_error,
    )
    disturbed[rows] = _trade(earlier, later, track[rows], inward[tail], inward[head], seen, beliefs)
    before[rows], after[rows] = outward[earlier], outward[later]
    return disturbed


@kernel
def _first_of_track(before: np.ndarray) -> np.ndarray:
    first = np.arange(len(before))
    for i, earlier in enumerate(before):
        if earlier >= 0:
            first[i] = first[earlier]
    return first


@kernel
def _trade(
    before: np.ndarray,
    after: np.ndarray,
    track: np.ndarray,
    tail: np.ndarray,
    head: np.ndarray,
    seen: Evidence,
    beliefs: _Beliefs,
) -> np.ndarray:
    time = seen.time
    leaving = np.empty(len(time))
    for i in range(len(time)):
        leaving[i] = seen.exit[i] if after[i] < 0 else _link_cost(i, after[i], seen, beliefs)
    gains, rejoins = np.zeros(len(tail)), np.zeros(len(tail), np.bool_)
    for link, (i, j) in enumerate(zip(tail, head)):  # noqa: B905
        if j >= 0 and track[i] == track[j]:
            continue
        p, s = before[j] if j >= 0 else -1, after[i]
        into = leaving[p] if p >= 0 else seen.entry[j] if j >= 0 else 0.0
        cost = _link_cost(i, j, seen, beliefs) if j >= 0 else seen.exit[i]
        rest = (seen.exit[p] if p >= 0 else 0.0) + (seen.entry[s] if s >= 0 else 0.0)
        # If this link is no better than either old one, the trade is met again from p -> s.
        if p >= 0 and s >= 0 and cost < max(leaving[i], into):
            joined = _link_cost(p, s, seen, beliefs)
            rejoins[link], rest = joined < rest, min(joined, rest)
        gains[link] = leaving[i] + into - cost - rest

    worthwhile = np.flatnonzero(gains > _LEAST_GAIN)
    disturbed = np.zeros(len(time), np.bool_)
    for link in worthwhile[np.argsort(-gains[worthwhile])]:
        i, j = tail[link], head[link]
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
    return disturbed
