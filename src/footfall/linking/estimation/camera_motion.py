"""Camera motion compensation, from how the boxes move together."""

import numpy as np

from footfall.core.config.linking import CameraMotionConfig
from footfall.core.jit import fast_kernel
from footfall.linking.chains import Chains
from footfall.linking.measurements import SPEED, Measurements

_VOTERS = 10


@fast_kernel
def voted_moves(m: Measurements, order: np.ndarray, config: CameraMotionConfig) -> np.ndarray:
    """Return each step's rough move to the next, in pixels, before anyone has been matched.

    `order` has each step's best boxes first. Each pair of those of a size proposes a move, which
    scores by the boxes that it aligns, less log(1 + d^2) for changing the last move by d / 5 m.
    """
    value, scale, moves = m.value, m.scale, np.zeros((len(m.times), 2))
    metre, here = len(scale) / (1 / scale).sum(), order[: m.first[1]][:_VOTERS]
    pairs, voter = np.empty((_VOTERS**2, 4)), np.empty(_VOTERS**2, np.int64)
    for step in range(len(moves) - 1):
        there = order[m.first[step + 1] : m.first[step + 2]][:_VOTERS]
        seconds, count = m.times[step + 1] - m.times[step], 0
        for i in here:
            reach = (1 + 20 * seconds) * max(metre, scale[i])
            slack = scale[i] ** 2 * (0.04 + (1.5 * seconds) ** 2)
            for j in there:
                x, y = value[j, 0] - value[i, 0], value[j, 1] - value[i, 1]
                size = value[j, 2] - value[i, 2]
                if abs(size) < 0.3 and m.kind[i] == m.kind[j] and x * x + 4 * y * y < reach**2:
                    pairs[count, 0], pairs[count, 1], pairs[count, 2] = x, y, 1 / slack
                    pairs[count, 3], voter[count], count = 1 / (1 + (size / 0.2) ** 2), i, count + 1
        best, here = -np.inf, there
        for k in range(-1, count):
            x, y = (pairs[k, 0], pairs[k, 1]) if k >= 0 else (0.0, 0.0)
            score = config.vote * (_support(pairs, count, voter, x, y) + 0.2 * (k < 0))
            if score > best:
                change = (x - moves[step - 1, 0]) ** 2 + (y - moves[step - 1, 1]) ** 2
                score -= np.log1p(change / (0.2 * metre) ** 2)
            if score > best:
                best, moves[step, 0], moves[step, 1] = score, x, y
    return moves


@fast_kernel
def _support(pairs: np.ndarray, count: int, voter: np.ndarray, x: float, y: float) -> float:
    """Return how many of the voters a move aligns with some box, each counting from 0 to 1."""
    total, best = 0.0, 0.0
    for k in range(count):
        if k and voter[k] != voter[k - 1]:
            total, best = total + best, 0.0
        residual = ((pairs[k, 0] - x) ** 2 + (pairs[k, 1] - y) ** 2) * pairs[k, 2]
        best = max(best, pairs[k, 3] / (1 + residual) ** 2)
    return total + best


@fast_kernel
def camera_moves(m: Measurements, chains: Chains, config: CameraMotionConfig) -> np.ndarray:
    """Return each step's move to the next, in pixels, given chains of detections.

    What people do by themselves and the detector's noise would pass for a moving camera. So the
    moves are also estimated from each half of the chains, and in each frequency band are
    believed only as far as the halves agree. A fixed camera then gets next to none.
    """
    rows, bounds, step, value, period = chains.rows, chains.bounds, m.step, m.value, m.period
    steps, count = len(m.times), len(rows)
    moves = np.zeros((steps, 2))
    if steps < 3:
        return moves
    at, half = np.zeros(count, np.int64), np.zeros(count, np.int64)
    length = np.ones(count)  # Of each step, in periods: people's own moves grow with it.
    for axis in range(2):
        moved, precision, stillness = np.zeros(count), np.zeros(count), np.ones(count)
        for chain in range(len(bounds) - 1):
            for k in range(bounds[chain], bounds[chain + 1] - 1):
                i, j = rows[k], rows[k + 1]
                at[k], half[k] = step[i], chain % 2
                if step[j] == step[i] + 1:
                    moved[k], area = value[j, axis] - value[i, axis], m.scale[i] * m.scale[j]
                    length[k] = (m.time[j] - m.time[i]) / period
                    pace = (m.motion[m.kind[i], axis, SPEED] * period) ** 2
                    noise = m.variance[i, axis] + m.variance[j, axis]
                    precision[k] = 1 / (area * (noise + pace * length[k] ** 2))
                    stillness[k] = 0.1 / (area * pace)
        kept = np.exp(-period / config.steady_walk)
        firmness = _blur(precision * length**2, kept, bounds) + stillness
        own, common = np.zeros(count), np.zeros(steps)
        sums, weights = np.zeros((2, steps)), np.zeros((2, steps))
        for attempt in range(3):
            sums[:] = weights[:] = 0
            for k in range(count):
                residual = (moved[k] - own[k] - common[at[k]]) ** 2 * precision[k]
                weight = precision[k] / (1 + residual / 4 * (attempt > 0))
                sums[half[k], at[k]] += weight * (moved[k] - own[k])
                weights[half[k], at[k]] += weight
            common = _mean(sums[0] + sums[1], weights[0] + weights[1])
            if attempt == 2:
                break
            for k in range(count):
                own[k] = (moved[k] - common[at[k]]) * precision[k] * length[k]
            own = _blur(own, kept, bounds) / firmness * length
        halves = _mean(sums[0], weights[0]), _mean(sums[1], weights[1])
        moves[:, axis] = _agreed(common, *halves, period, config)
    return moves


@fast_kernel
def _agreed(
    common: np.ndarray,
    one: np.ndarray,
    other: np.ndarray,
    period: float,
    config: CameraMotionConfig,
) -> np.ndarray:
    """Keep each band of `common` in the share that the two halves' estimates have in common."""
    whole, ones = np.array([0, len(common)]), np.ones(len(common))
    believed, gain, lasting = np.zeros(len(common)), ones, np.exp(-period / config.steady_shake)
    for seconds in config.bands:
        kept = np.exp(-period / seconds)
        norm = _blur(ones, kept, whole)
        slow = _blur(common, kept, whole) / norm
        slow_one, slow_other = _blur(one, kept, whole) / norm, _blur(other, kept, whole) / norm
        a, b = one - slow_one, other - slow_other
        shared = _blur(a * b, lasting, whole) / (_blur((a + b) ** 2 / 4, lasting, whole) + 1e-300)
        gain = np.maximum((shared - config.chance) / (1 - config.chance), 0)
        believed += gain * (common - slow)
        common, one, other = slow, slow_one, slow_other
    return believed + gain * common


@fast_kernel
def _mean(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A step that has next to no weight borrows from those around it."""
    whole = np.array([0, len(sums)])
    around = _blur(weights, 0.7, whole)
    borrowed = _blur(sums, 0.7, whole)
    return (sums + 0.01 * borrowed) / (weights + 0.01 * around + 1e-300)


@fast_kernel
def _blur(values: np.ndarray, kept: float, bounds: np.ndarray) -> np.ndarray:
    """Sum each run of values with weights that fade by `kept` a place, both ways."""
    result = np.empty(len(values))
    for run in range(len(bounds) - 1):
        total = 0.0
        for k in range(bounds[run], bounds[run + 1]):
            result[k] = total = total * kept + values[k]
        total = 0.0
        for k in range(bounds[run + 1] - 1, bounds[run] - 1, -1):
            result[k] += total * kept
            total = total * kept + values[k]
    return result


def compensated(m: Measurements, moves: np.ndarray) -> Measurements:
    """Take the camera's `moves` out of the channels, in place of any that were taken out before."""
    shift, value = moves.cumsum(0) - moves, m.value.copy()
    for axis, change in enumerate((shift - m.shift).T):
        value[:, axis] -= change[m.step]
    return m._replace(value=value, shift=shift)


def registered_again(m: Measurements, tracks: Chains, config: CameraMotionConfig) -> Measurements:
    """Estimate the path of a camera that moves again, from better chains."""
    pixels = np.abs(m.shift[1:] - m.shift[:-1]).sum()
    if pixels <= config.still * m.scale.mean() * len(m.shift) * m.period:
        return m
    raw = compensated(m, 0 * m.shift)
    return compensated(raw, camera_moves(raw, tracks, config))
