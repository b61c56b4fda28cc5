"""Matches between consecutive steps that need no solver: each is the other's likeliest."""

import numpy as np

from footfall.core.jit import fast_kernel
from footfall.linking.gating import apply_gate, make_gate
from footfall.linking.kalman import model_of
from footfall.linking.measurements import Measurements


@fast_kernel
def mutual_matches(
    m: Measurements, quality: np.ndarray, limit: float, no_match: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each detection's match in the next step or -1, and its share of its rivals' weight.

    A pair at a squared Mahalanobis distance d, up to `limit`, weighs the `quality` of both times
    (1 + d / 6)^-5, which is a Student-t. Having no match weighs `no_match` in place of the latter.
    """
    count = len(m.kind)
    after, before = np.full(count, -1), np.full(count, -1)
    best_out, best_in, total_out, total_in = np.zeros((4, count))
    gate = make_gate(m, np.arange(count), m.value, m.variance)
    for i in range(m.first[-2]):
        step = m.step[i] + 1
        seconds = m.times[step] - m.time[i]
        if seconds > m.longest_step:
            continue
        for c in range(m.value.shape[1]):
            model = model_of(m, i, c)
            moved = (model.speed * seconds) ** 2 + model.diffusion**2 * seconds
            gate.prediction[0, c], gate.prediction[1, c] = m.value[i, c], m.variance[i, c] + moved
        for place in range(apply_gate(gate, m, i, m.first[step], m.first[step + 1], limit)):
            j = gate.passed[place]
            weight = quality[i] * quality[j] / (1 + gate.distance[place] / 6) ** 5
            total_out[i], total_in[j] = total_out[i] + weight, total_in[j] + weight
            if weight > best_out[i]:
                best_out[i], after[i] = weight, j
            if weight > best_in[j]:
                best_in[j], before[j] = weight, i
    share = np.zeros(count)
    for i, j in enumerate(after):
        if j >= 0 and before[j] == i:
            rivals = total_out[i] + total_in[j] - best_out[i] + no_match * quality[i] * quality[j]
            share[i] = best_out[i] / rivals
        else:
            after[i] = -1
    return after, share
