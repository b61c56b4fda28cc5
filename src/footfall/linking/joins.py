"""Which tracklets could be one track, and at what cost."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from footfall.core.jit import kernel
from footfall.linking.doubts import hiding
from footfall.linking.filtering import gait_of, load, store
from footfall.linking.matching import BREAK, Seen, likeness
from footfall.linking.motion import Gait, State, join, predict, update

_MEMORY = 2.0
"""Seconds at a tracklet's end that say where it is going and how it looks."""
_A_MOMENT = 0.3
"""Seconds of being missed that are a flicker, and not yet an occlusion."""


class Tolls(NamedTuple):
    """Costs are negative log likelihoods."""

    vanishing: float = 1.5
    """The cost of being missed at all."""
    staying_hidden: float = 1.05
    """The cost of being missed for e times as long."""
    missing: float = 0.1
    """The cost of each second of it."""
    excused: float = 0.25
    """The share of these three that is spared when someone else stands in the way."""
    usual: float = 0.0
    """Taken off every link, for graphs in which even the plainest steps are left to the solver."""
    ragged: float = 0.75
    """The variance that a box gains as its subject is lost, in units of its jitter's."""
    outlier: float = 11.0
    """The squared Mahalanobis distance at which a jump starts to count for less."""
    gate: float = 28.0
    """The one beyond which a link is not even costed."""
    margin: float = 6.0
    """How much dearer than a tracklet's best link another may be, and still be offered."""


@kernel(fastmath=True, error_model="numpy")
def _ends(
    seen: Seen, nodes: np.ndarray, outer: np.ndarray, inner: np.ndarray, channels: int
) -> tuple[np.ndarray, np.ndarray]:
    """Filter each chain from its `inner` place to its `outer` one.

    Returns its state on each channel, a row each, and its mean looks.
    """
    times, _, step, kind, value, _, variance, gaits, features = seen[:9]
    ends = np.zeros((channels * len(outer), 5))
    looks = np.zeros((len(outer), features.shape[1]), np.float32)
    for chain, last in enumerate(outer):
        way, start, end = 1 if last >= inner[chain] else -1, last, times[step[nodes[last]]]
        while start != inner[chain] and abs(times[step[nodes[start]]] - end) < _MEMORY:
            start -= way
        for c in range(channels):
            i = nodes[start]
            gait = gait_of(gaits, kind[i], c)
            state = State(value[i, c], 0.0, variance[i, c], 0.0, gait.speed**2)
            for k in range(start + way, last + way, way):
                j = nodes[k]
                state = predict(state, abs(times[step[j]] - times[step[i]]), gait)
                state, i = update(state, value[j, c], variance[j, c]), j
            store(ends, chain * channels + c, state)
        for k in range(start, last + way, way):
            for feature in range(looks.shape[1]):
                looks[chain, feature] += features[nodes[k], feature] / (abs(last - start) + 1)
    return ends, looks


@kernel(fastmath=True, error_model="numpy")
def joins(
    seen: Seen,
    nodes: np.ndarray,
    bounds: np.ndarray,
    entry: np.ndarray,
    exit: np.ndarray,
    box: np.ndarray,
    likely: np.ndarray,
    seconds: float,
    tolls: Tolls,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return where each tracklet's links start, and their tails, heads and costs.

    The tracklets lie end to end in `nodes`, in order of their starts. A link spans at most
    `seconds`, or one step. It costs the negative log likelihood of the later tracklet given the
    earlier, less that of a usual step, and is left out if an exit and an entry cost less.
    """
    times, _, step, kind, _, scale, _, gaits, _, unlike, period = seen
    count, channels = len(entry), 3 if len(box) else 2
    starts, lasts = bounds[:-1].copy(), bounds[1:] - 1
    past, looked = _ends(seen, nodes, lasts, starts, channels)
    future, will_look = _ends(seen, nodes, starts, lasts, channels)
    openers, closers = nodes[starts], nodes[lasts]
    hidden_after, _ = hiding(seen, closers, 1, box, likely)
    hidden_before, _ = hiding(seen, openers, -1, box, likely)
    first, scales, kinds = np.zeros(len(times) + 1, np.int64), np.empty(count), np.empty(count)
    places, doubts = np.zeros((3, count)), np.zeros((3, count))
    for b, j in enumerate(openers):
        first[step[j] + 1] += 1
        scales[b], kinds[b] = scale[j], kind[j]
        for c in range(channels):
            places[c, b], doubts[c, b] = future[b * channels + c, 0], future[b * channels + c, 2]
    for at in range(len(times)):
        first[at + 1] += first[at]
    usual, guesses = usual_step(seen, channels), np.empty((channels, 5))
    near, heads, costs = np.empty(count, np.int64), np.empty(count, np.int32), np.empty(count)
    all_heads, all_costs, ends = heads.copy(), costs.copy(), np.zeros(count + 1, np.int64)
    for a, i in enumerate(closers):
        found, dearest = 0, np.inf
        for at in range(step[i] + 1, len(times)):
            gap, skipped = times[at] - times[step[i]], times[at] - times[step[i] + 1]
            skipped = max(skipped, gap - BREAK * period)
            if gap > seconds + 1e-6 and skipped:
                break
            if first[at] == first[at + 1]:
                continue
            ragged, row, own = tolls.ragged * min(skipped / _A_MOMENT, 1), a * channels, kind[i]
            x, x_doubt = _roughly(load(past, row), gap, gait_of(gaits, own, 0), ragged)
            y, y_doubt = _roughly(load(past, row + 1), gap, gait_of(gaits, own, 1), ragged)
            z, z_doubt = 0.0, 1.0
            if channels > 2:
                z, z_doubt = _roughly(load(past, row + 2), gap, gait_of(gaits, own, 2), ragged)
            listed, metre = np.uint64(0), scale[i]
            for b in range(np.uint64(first[at]), np.uint64(first[at + 1])):
                squared = (places[0, b] - x) ** 2 / (x_doubt + doubts[0, b])
                squared += (places[1, b] - y) ** 2 / (y_doubt + doubts[1, b])
                squared /= metre * scales[b]
                squared += (places[2, b] - z) ** 2 / (z_doubt + doubts[2, b])
                near[listed] = b
                listed += np.uint64((squared <= tolls.gate) & (kinds[b] == own))
            if not listed:
                continue
            unseen = (skipped > 0) * tolls.vanishing + tolls.missing * skipped
            unseen += tolls.staying_hidden * math.log(1 + skipped / _A_MOMENT)
            if unseen * (1 - tolls.excused) > dearest:
                break
            for c in range(channels):
                gait = gait_of(gaits, kind[i], c)
                store(guesses, c, predict(load(past, row + c), gap, gait))
                guesses[c, 2] += ragged * gait.jitter**2
            for place in range(listed):
                b = near[place]
                area = scale[i] * scales[b]
                misfit, haste, spread = 1.0, 1.0, 1 / usual[kind[i]]
                for c in range(channels):
                    later, gait = load(future, b * channels + c), gait_of(gaits, kind[i], c)
                    _, _, distance, variance, pace = join(load(guesses, c), later, gait)
                    outlier = tolls.outlier * (area if c < 2 else 1)
                    misfit, haste, spread = (
                        misfit * (outlier + distance),
                        haste * (outlier + pace),
                        spread * variance,
                    )
                # Student's t on each channel. Two tracklets that share an unusual pace gain by it.
                cost = ((tolls.outlier + 2) * math.log(misfit / haste) + math.log(spread)) / 2
                hidden = min(hidden_after[a], 0.5) + min(hidden_before[b], 0.5)
                cost += unseen * (1 - tolls.excused * hidden)
                if looked.shape[1]:
                    cost -= likeness(looked[a], will_look[b], unlike)
                if cost < min(exit[a] + entry[b] + tolls.usual, dearest):
                    heads[found], costs[found], found = b, cost - tolls.usual, found + 1
                    dearest = min(dearest, cost + tolls.margin)
        ends[a + 1] = ends[a] + found
        if ends[a + 1] > len(all_heads):
            all_heads, all_costs = doubled(all_heads), doubled(all_costs)
        for place in range(found):
            all_heads[ends[a] + place], all_costs[ends[a] + place] = heads[place], costs[place]
    tails = np.empty(ends[-1], np.int32)
    for a in range(count):
        tails[ends[a] : ends[a + 1]] = a
    return ends, tails, all_heads[: ends[-1]], all_costs[: ends[-1]]


@njit(inline="always")
def _roughly(state: State, seconds: float, gait: Gait, ragged: float) -> tuple[float, float]:
    """Predict a position and its variance as if velocity did not fade, which is much quicker."""
    drift = state.velocity_variance + gait.speed**2 * seconds / (1.5 * gait.persistence)
    growth = seconds * (2 * state.covariance + gait.wander + seconds * drift)
    position = (state.position + seconds * state.velocity).real
    return position, state.position_variance + growth + ragged * gait.jitter**2


@kernel
def doubled(values: np.ndarray) -> np.ndarray:
    more = np.empty(2 * len(values), values.dtype)
    for place, value in enumerate(values):
        more[place] = value
    return more


@kernel
def usual_step(seen: Seen, channels: int) -> np.ndarray:
    """Return, for each kind, the product of the variances of a usual step on the first channels."""
    product = np.ones(len(seen.gait))
    for kind, gaits in enumerate(seen.gait):
        for c in range(channels):
            product[kind] *= 2 * gaits[c, 2] ** 2 + gaits[c, 3] * seen.period
    return product
