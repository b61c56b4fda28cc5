"""Gating: which detections are near enough to a prediction to be worth a cost."""

from typing import NamedTuple

import numpy as np

from footfall.core.config.linking import GroundConfig
from footfall.core.jit import fast_kernel, grown, scalar_kernel
from footfall.linking.measurements import Measurements


class Gate(NamedTuple):
    """Candidates, a prediction to hold them against, and room for those that pass."""

    across: np.ndarray
    """(3, n): the first channel, its variance and the scale, which rule most candidates out."""
    value: np.ndarray
    variance: np.ndarray
    kind: np.ndarray
    prediction: np.ndarray
    """(2, channels): its mean and its variance."""
    passed: np.ndarray
    distance: np.ndarray


@fast_kernel
def make_gate(m: Measurements, rows: np.ndarray, value: np.ndarray, variance: np.ndarray) -> Gate:
    """Make the detections `rows` the candidates, each with a row of `value` and `variance`."""
    count, channels = value.shape
    across, kind = np.empty((3, count)), np.empty(count, np.int64)
    for place, row in enumerate(rows):
        across[0, place], across[1, place] = value[place, 0], variance[place, 0]
        across[2, place], kind[place] = m.scale[row], m.kind[row]
    passed, distance = np.empty(count + 1, np.int64), np.empty(count + 1)
    return Gate(across, value, variance, kind, np.empty((2, channels)), passed, distance)


@scalar_kernel
def apply_gate(gate: Gate, m: Measurements, row: int, start: int, stop: int, limit: float) -> int:
    """List the candidates from `start` up to `stop` that are of the kind of `row`, and within a
    squared Mahalanobis distance `limit` of the prediction for it. Return how many there are.
    """
    x, variance, reach = gate.prediction[0, 0], gate.prediction[1, 0], limit * m.scale[row]
    near, count, scale, kind = np.uint64(0), np.uint64(0), m.scale[row], m.kind[row]
    for j in range(np.uint64(start), np.uint64(stop)):
        gate.passed[near] = j
        most = reach * (variance + gate.across[1, j]) * gate.across[2, j]
        near += np.uint64((gate.across[0, j] - x) ** 2 <= most)
    for place in range(near):
        j, distance = np.uint64(gate.passed[place]), 0.0  # type: ignore[assignment]
        for c in range(gate.value.shape[1]):
            area = scale * gate.across[2, j] if c < 2 else 1.0
            total = (gate.prediction[1, c] + gate.variance[j, c]) * area
            distance += (gate.value[j, c] - gate.prediction[0, c]) ** 2 / total
        gate.passed[count], gate.distance[count] = j, distance
        count += np.uint64((distance <= limit) & (gate.kind[j] == kind))
    return np.int64(count)  # type: ignore[return-value]


@fast_kernel
def reachable(
    m: Measurements, tails: np.ndarray, heads: np.ndarray, seconds: float, config: GroundConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Return the links from sorted `tails` to sorted `heads` that a person could walk.

    A link spans at most `seconds`, or one step of up to three times that.
    """
    gate = make_gate(m, heads, m.value[heads], np.zeros((len(heads), 2)))
    first, count = np.searchsorted(heads, m.first), 0
    tail, head = np.empty(0, np.int32), np.empty(0, np.int32)
    for i in tails:
        gate.prediction[0, 0], gate.prediction[0, 1] = m.value[i, 0], m.value[i, 1]
        for step in range(m.step[i] + 1, len(m.times)):
            gap, stride = m.times[step] - m.time[i], m.times[m.step[i] + 1] - m.time[i]
            if gap > max(seconds, min(stride, 3 * seconds)) + 1e-6:
                break
            reach = config.slack + config.top_speed * stride + config.gap_speed * (gap - stride)
            gate.prediction[1, 0] = gate.prediction[1, 1] = reach**2
            found = apply_gate(gate, m, i, first[step], first[step + 1], 1.0)
            if count + found > len(tail):
                tail, head = grown(tail, count + found), grown(head, count + found)
            for place in range(found):
                tail[count], head[count], count = i, heads[gate.passed[place]], count + 1
    return tail[:count], head[:count]
