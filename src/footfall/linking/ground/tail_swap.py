"""Tail swaps: undoing identity switches and joining fragments, by the likelihood of whole tracks.

A link's cost in a flow can depend on its two detections alone. Here it depends on all of the
track before it and all of the track after it: their velocities and their appearance. Any two
tracks may swap what follows a moment, the best swap first, until none makes the whole likelier.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.config.linking import GroundConfig
from footfall.core.jit import kernel, scalar_kernel
from footfall.linking.appearance import Embedding, appearance_cost
from footfall.linking.chains import Chains, predecessors
from footfall.linking.costs.absence import gap_cost
from footfall.linking.costs.tracklet import Filters, run_filters, tracklet_cost
from footfall.linking.gating import reachable
from footfall.linking.ground.flow_cost import Context, displacement, with_absence
from footfall.linking.kalman import load, load_turned
from footfall.linking.measurements import Measurements
from footfall.solver.oracle import Network
from footfall.solver.quadratic import Entries

_MOST_ROUNDS = 60
_LEAST_GAIN = 0.05
_LEAST_FLOW_ERROR = 0.035
_SETTLING = 30.0
"""Seconds along a track within which one swap changes the gain of another."""


class _Costs(NamedTuple):
    """All that a link's cost depends on."""

    m: Measurements
    context: Context
    filters: Filters
    config: GroundConfig
    flow_error: float
    """The median metres by which the network's velocity misses a track's next step."""
    network: Network
    pairwise: np.ndarray
    """What the terms add to each of the network's links, given the others; empty for nothing."""


def is_lost(m: Measurements, after: np.ndarray, seconds: float) -> np.ndarray:
    """Mark the detections after which a track ends, or goes undetected for over `seconds`."""
    return (after < 0) | (m.time[after] > m.times.take(m.step + 1, mode="clip") + seconds)


def swap_tails(
    m: Measurements,
    context: Context,
    tracks: Chains,
    embedding: Embedding,
    problem: tuple[Network, Entries],
    config: GroundConfig,
) -> Chains:
    """Improve the tracks that solve a flow `problem`. The same detections stay in use."""
    (network, (one, other, weight)), count = problem, len(m.step)
    after, used = tracks.successors(count), tracks.members(count) >= 0
    rows, leaving, on_links = used.nonzero()[0], np.empty(count), np.maximum(one, other) >= count
    direct = (m.step[after] == m.step + 1) & (after >= 0) & ~np.isnan(context.ahead)
    residual = (m.value[after] - m.value) @ (1, 1j) - (m.time[after] - m.time) * context.ahead
    error = max(np.median(np.abs(residual[direct])), _LEAST_FLOW_ERROR) if direct.any() else 1.0
    resting, longest_rest = context.resting, config.rest.longest_gap
    on_the_spot = config._replace(slack=2 * config.slack, top_speed=0.0, gap_speed=0.0)
    for memory in (config.short_memory, config.long_memory):
        filters, changed = Filters.empty(m, embedding._replace(memory=memory)), used
        costs = _Costs(m, context, filters, config, float(error), network, np.empty(0))
        for _ in range(_MOST_ROUNDS):
            before, track = predecessors(after), Chains.following(after, used).members(count)
            stale = Chains.following(after, np.isin(track, track[changed], kind="table"))
            run_filters(m, filters, stale, np.inf)
            if on_links.any():
                z = np.append(used, after[network.tail] == network.head)
                gradient = np.bincount(one, weight * (z[other] | (one == other)), len(z))
                gradient += np.bincount(other, weight * (z[one] & (one != other)), len(z))
                costs = costs._replace(pairwise=gradient[count:])
            _cost_current_links(costs, stale.rows, after, leaving)
            ends = rows[is_lost(m, after, config.lost)[rows]]
            starts = np.union1d(rows[before[rows] < 0], after[ends][after[ends] >= 0])
            candidates = [
                _plausible(m, network, before, after, used, changed),
                reachable(m, ends, starts, config.longest_gap, config),
                reachable(m, ends[resting[ends]], starts, longest_rest, on_the_spot),
                reachable(m, ends, starts[resting[starts]], longest_rest, on_the_spot),
                (rows, np.full(len(rows), -1)),
            ]
            tail, head = np.concatenate(candidates, 1, dtype=np.int64)
            fresh = changed[tail] | changed[head]
            changed = _swap(costs, before, after, track, leaving, tail[fresh], head[fresh])
            if not changed.any():
                break
    return Chains.following(after, used)


@kernel
def _plausible(
    m: Measurements,
    network: Network,
    before: np.ndarray,
    after: np.ndarray,
    used: np.ndarray,
    changed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """List the links worth costing. Over a gap, one of the two tracks must have a gap too."""
    leaves = (after < 0) | (m.step[after] > m.step + 1)
    arrives, found, count = (before < 0) | leaves[before], np.empty(len(network.tail), np.int64), 0
    for link in range(len(found)):
        i, j, found[count] = network.tail[link], network.head[link], link
        plausible = (m.step[j] == m.step[i] + 1) | leaves[i] | arrives[j]
        count += used[i] & used[j] & plausible & (changed[i] | changed[j])
    return network.tail[found[:count]], network.head[found[:count]]


@scalar_kernel
def _staying_cost(costs: _Costs, i: int, j: int) -> float:
    """Return the cost of going from i on to j for someone who stayed put, undetected."""
    m, filters, rest = costs.m, costs.filters, costs.config.rest
    seconds = m.time[j] - m.time[i]
    if m.step[j] <= m.step[i] + 1 or not rest.shortest / 2 < seconds <= rest.longest_gap:
        return np.inf
    cost = gap_cost(m, i, m.step[j], rest.gap, 0.0)
    for c in range(2):
        was = load_turned(filters.past, i, c, m.bearing[i], m.bearing[j])
        now = load(filters.future, j, c)
        variance = was.pp + now.pp + (rest.radius / 2) ** 2
        cost += (
            math.log(2 * math.pi * variance) + (now.position - was.position) ** 2 / variance
        ) / 2
    past, future = filters.past_appearance, filters.future_appearance
    return cost + appearance_cost(filters.embedding, past, i, future, j, seconds)


@kernel(error_model="numpy", _nrt=False)
def _link_cost(costs: _Costs, i: int, j: int) -> float:
    """Return the cost of going from i on to j, or of ending at i if j is -1."""
    m, context, config = costs.m, costs.context, costs.config
    if j < 0:
        return context.death[i]
    seconds, left = m.time[j] - m.time[i], min(context.relief[i], context.relief[j]) > 0
    staying = _staying_cost(costs, i, j) if context.resting[i] | context.resting[j] else np.inf
    if not 0 < seconds <= (config.longest_exit if left else config.longest_gap):
        return staying
    cost = tracklet_cost(m, costs.filters, i, j, config.outlier)
    for velocity in (context.ahead[i], context.behind[j]):
        if m.step[j] == m.step[i] + 1 and not math.isnan(velocity.real):
            residual = (displacement(m, i, j) - seconds * velocity) / costs.flow_error
            # The usual error costs nothing.
            cost += config.flow_weight * math.log((1 + residual.real**2 + residual.imag**2) / 2)
    if len(costs.pairwise):
        for link in range(costs.network.first[i], costs.network.first[i + 1]):
            cost += costs.pairwise[link] * (costs.network.head[link] == j)
    return min(with_absence(cost, m, context, i, j, config, -1.0)[0], staying)


@kernel
def _cost_current_links(
    costs: _Costs, rows: np.ndarray, after: np.ndarray, out: np.ndarray
) -> None:
    for i in rows:
        out[i] = _link_cost(costs, i, after[i])


@kernel
def _swap(
    costs: _Costs,
    before: np.ndarray,
    after: np.ndarray,
    track: np.ndarray,
    leaving: np.ndarray,
    tail: np.ndarray,
    head: np.ndarray,
) -> np.ndarray:
    """Make the best swaps that do not disturb each other, in place; mark the detections affected.

    The swap for a candidate i -> j also joins p, which came before j, to s, which came after i.
    A head of -1 cuts a track. `leaving` is the cost of each detection's present link.
    """
    time, birth, death = costs.m.time, costs.context.birth, costs.context.death
    gains, rejoins = np.zeros(len(tail)), np.zeros(len(tail), np.bool_)
    for link in range(len(tail)):
        i, j = tail[link], head[link]
        if j >= 0 and track[i] == track[j]:
            continue
        p, s, cost = before[j] if j >= 0 else -1, after[i], _link_cost(costs, i, j)
        into = leaving[p] if p >= 0 else birth[j] if j >= 0 else 0.0
        rest = (death[p] if p >= 0 else 0.0) + (birth[s] if s >= 0 else 0.0)
        # If this link is no better than either old one, the swap is met again from p -> s.
        if p >= 0 and s >= 0 and cost < max(leaving[i], into):
            joined = _link_cost(costs, p, s)
            rejoins[link], rest = joined < rest, min(joined, rest)
        gains[link] = leaving[i] + into - cost - rest

    worthwhile, disturbed = np.flatnonzero(gains > _LEAST_GAIN), np.zeros(len(time), np.bool_)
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
