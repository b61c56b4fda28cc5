"""The tracks of `BoxTracker`: a Kalman filter for each, on a box's centre and its log size."""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.body import HEIGHT
from footfall.core.config.linking import BoxTrackerConfig, FaintConfig, MotionModel
from footfall.core.jit import fast_kernel, scalar_kernel
from footfall.linking.estimation.noise import PRIOR_NOISE, PRIOR_SPEED
from footfall.linking.kalman import STATE_SIZE, State, load, predict, store, update

CHANNELS = 4
IDENTITY, KIND, SEEN, CLEAR, EVIDENCE, SLOT = range(6)
"""A track's facts: its number or 0, its class, when it last had any box and a clear one, its
summed log odds, and its place before the last update."""
_OUTLIER, _GATE = 8.0, 40.0
_PACE = 0.004
"""How far one match moves the logarithm of the estimated noise, at the least."""


class Tracked(NamedTuple):
    """Arrays with room for more tracks than there are."""

    states: np.ndarray
    """(tracks, CHANNELS, STATE_SIZE): in pixels, with variances in square metres."""
    facts: np.ndarray
    noise: np.ndarray
    """Each channel's deviation, and lastly how many matches it was estimated from."""


def empty(room: int) -> Tracked:
    """Make room for some tracks."""
    noise = np.append(PRIOR_NOISE / 2, 0)
    return Tracked(np.zeros((room, CHANNELS, STATE_SIZE)), np.zeros((room, SLOT + 1)), noise)


@scalar_kernel
def _channels(box: np.ndarray, j: int) -> tuple[float, float, float, float]:
    width, height = max(box[j, 2], 1e-9), max(box[j, 3], 1e-9)
    return box[j, 0] + width / 2, box[j, 1] + height / 2, math.log(height), math.log(width / height)


@scalar_kernel
def _model(channel: int, config: BoxTrackerConfig) -> MotionModel:
    share = PRIOR_SPEED[channel] / PRIOR_SPEED[0]
    return MotionModel(config.speed * share, config.time_constant, 0.0, config.diffusion)


@fast_kernel
def match_gains(
    tracked: Tracked,
    count: int,
    box: np.ndarray,
    kind: np.ndarray,
    faint: np.ndarray,
    time: float,
    before: float,
    config: BoxTrackerConfig,
) -> np.ndarray:
    """Predict the tracks from the time `before`, in place. Return by how much less each match
    costs than a new track would, or 0.

    A match costs a Student-t of its Mahalanobis distance, log(variance / noise) / 2 a channel, and
    the gap cost.
    """
    states, facts, gains = tracked.states, tracked.facts, np.zeros((count, len(box)))
    value, noise = np.empty((len(box), CHANNELS)), (config.noise * tracked.noise) ** 2
    for j in range(len(box)):
        value[j, 0], value[j, 1], value[j, 2], value[j, 3] = _channels(box, j)
    for i in range(count):
        for c in range(CHANNELS):
            store(states, i, c, predict(load(states, i, c), time - before, _model(c, config)))
    for attempt in range(2):
        for i in range(count):
            area, volume = (math.exp(states[i, 2, 0]) / HEIGHT) ** 2, 1.0
            for c in range(3):
                volume *= 1 + states[i, c, 2] / noise[c]
            base = config.new_track - math.log(volume) / 2
            base -= config.unconfirmed * (facts[i, IDENTITY] == 0)
            gap = before - facts[i, SEEN]
            if gap > 0:
                base -= config.gap.onset + config.gap.growth * math.log1p(
                    gap / config.gap.timescale
                )
            for j in range(len(box)):
                distance, gains[i, j] = 0.0, 0.0
                for c in range(CHANNELS):
                    variance = (states[i, c, 2] + noise[c]) * (area if c < 2 else 1.0)
                    distance += (value[j, c] - states[i, c, 0]) ** 2 / variance
                    if distance > _GATE:
                        break
                if distance <= _GATE and kind[j] == facts[i, KIND] and box[j, 2] * box[j, 3] > 0:
                    cost = (_OUTLIER + CHANNELS) / 2 * math.log1p(distance / _OUTLIER)
                    gains[i, j] = max(base - cost - config.faint * faint[j], 0)
        if attempt or not _follow_camera(tracked, count, value, gains, before, config):
            break
    return gains


@fast_kernel
def _follow_camera(
    tracked: Tracked,
    count: int,
    value: np.ndarray,
    gains: np.ndarray,
    before: float,
    config: BoxTrackerConfig,
) -> bool:
    """Move every track by what the best matches have in common, if that is more than chance."""
    states, moved = tracked.states, False
    for c in range(2):
        total = weights = squares = 0.0
        voters = 0
        for i in range(count if len(value) else 0):
            j = 0
            for other in range(len(value)):
                j = other if gains[i, other] > gains[i, j] else j
            if tracked.facts[i, SEEN] == before and gains[i, j] > 0:
                variance = states[i, c, 2] + tracked.noise[c] ** 2
                weight = HEIGHT**2 / (variance * math.exp(2 * states[i, 2, 0]))
                residual, voters = value[j, c] - states[i, c, 0], voters + 1
                total, weights = total + weight * residual, weights + weight
                squares += weight * residual**2
        if voters < 2:
            return False
        common = total**2 / weights
        chance = 3 * max((squares - common) / (voters - 1), 1.0)
        if common > chance:
            for i in range(count):
                states[i, c, 0] += config.shake * (1 - chance / common) * total / weights
            moved = True
    return moved


@fast_kernel
def take_boxes(
    tracked: Tracked,
    count: int,
    numbered: int,
    matches: tuple[np.ndarray, np.ndarray, np.ndarray],
    boxes: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    time: float,
    before: float,
    config: tuple[BoxTrackerConfig, FaintConfig],
) -> tuple[int, int, np.ndarray, np.ndarray, np.ndarray]:
    """Update the matched tracks, start one at every other box, and drop those that are lost.

    `matches` has the gains, and the tracks and boxes that are assigned to each other. `boxes` has
    each one's place, kind, log odds and score over the usual one. Returns the counts of tracks and
    of identities, and for each box its identity or 0, its track's slot before any was dropped, and
    whether it follows a box of the frame before.
    """
    (gains, tails, heads), (box, kind, odds, strength), (own, limits) = matches, boxes, config
    states, facts, noise = tracked.states, tracked.facts, tracked.noise
    slot, identity = np.full(len(box), -1), np.zeros(len(box), np.int64)
    followed = np.zeros(len(box), np.bool_)
    for k, i in enumerate(tails):
        if gains[i, heads[k]] > 0:
            slot[heads[k]] = i
    for j in range(len(box)):
        i, value, clear = slot[j], _channels(box, j), strength[j] >= limits.share
        if i < 0:
            slot[j], i, count = count, count, count + 1
            for c in range(CHANNELS):
                variance, speed = (own.noise * noise[c]) ** 2, _model(c, own).speed
                store(states, i, c, State(value[c], 0.0, variance, 0.0, speed**2))
            facts[i], facts[i, KIND], facts[i, CLEAR] = 0, kind[j], time
        else:
            followed[j] = facts[i, SEEN] == before
            learnt = followed[j] and clear and facts[i, IDENTITY] > 0
            noise[CHANNELS] += learnt
            for c in range(CHANNELS):
                state, variance = load(states, i, c), (own.noise * noise[c]) ** 2
                store(states, i, c, update(state, value[c], variance * (1 if clear else 3)))
                # The residual after the update is mostly the box's own error.
                error = abs(value[c] - states[i, c, 0]) * (HEIGHT / box[j, 3] if c < 2 else 1)
                usual = 0.8 * noise[c] * math.sqrt(variance / (state.pp + variance))
                pace = learnt * max(_PACE, 1 / (noise[CHANNELS] + 10))
                noise[c] *= 1 + pace * (min(error / usual, 4) - 1)
                noise[c] = min(max(noise[c], PRIOR_NOISE[c] / 5), 3 * PRIOR_NOISE[c])
        facts[i, SEEN], facts[i, CLEAR] = time, time if clear else facts[i, CLEAR]
        facts[i, EVIDENCE] = max(facts[i, EVIDENCE] + odds[j] * clear, 0)
        proven = facts[i, EVIDENCE] >= own.confirmation or before == -np.inf
        if not facts[i, IDENTITY] and proven and strength[j] >= limits.sure:
            facts[i, IDENTITY] = numbered = numbered + 1
        shown = time - facts[i, CLEAR] <= own.faint_reach and box[j, 2] * box[j, 3] > 0
        identity[j] = facts[i, IDENTITY] * shown
    kept = 0
    for i in range(count):
        alive = time - facts[i, CLEAR] <= own.longest_gap
        if alive and (facts[i, IDENTITY] > 0 or facts[i, SEEN] == time):
            for c in range(CHANNELS):
                store(states, kept, c, load(states, i, c))
            for fact in range(SLOT):
                facts[kept, fact] = facts[i, fact]
            facts[kept, SLOT], kept = i, kept + 1
    return kept, numbered, identity, slot, followed
