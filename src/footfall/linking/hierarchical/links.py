"""Which tracklets could be one track, and at what cost."""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.config.linking import HierarchicalConfig
from footfall.core.jit import fast_kernel, grown
from footfall.linking.costs.absence import gap_cost
from footfall.linking.costs.tracklet import Filters, tracklet_cost
from footfall.linking.gating import apply_gate, make_gate
from footfall.linking.kalman import load, model_of, predict
from footfall.linking.measurements import Measurements


class Ends(NamedTuple):
    """Columns over the tracklets, in order of their starts."""

    first: np.ndarray
    last: np.ndarray
    birth: np.ndarray
    death: np.ndarray


@fast_kernel
def tracklet_links(
    m: Measurements,
    filters: Filters,
    ends: Ends,
    seconds: float,
    usual: np.ndarray,
    config: HierarchicalConfig,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where each tracklet's links start, and their heads and costs.

    A link spans at most `seconds`, or one step. It costs the negative log likelihood of the later
    tracklet given the earlier, less the `usual` one for its kind, and is left out if a death and a
    birth cost less.
    """
    count, channels = len(ends.first), filters.past.shape[1]
    value, variance = np.empty((count, channels)), np.empty((count, channels))
    for b, c in np.ndindex(count, channels):
        state = load(filters.future, ends.first[b], c)
        value[b, c], variance[b, c] = state.position, state.pp
    gate, first = make_gate(m, ends.first, value, variance), np.searchsorted(ends.first, m.first)
    heads, costs, starts = np.empty(0, np.int32), np.empty(0), np.zeros(count + 1, np.int64)
    for a, i in enumerate(ends.last):
        found, dearest = starts[a], np.inf
        if found + count > len(heads):
            heads, costs = grown(heads, found + count), grown(costs, found + count)
        stride, plain = m.times[min(m.step[i] + 1, len(m.times) - 1)] - m.time[i], usual[m.kind[i]]
        if 1.01 * m.period < stride <= m.longest_step:
            plain += config.long_step * math.log(stride / m.period)
        for step in range(m.step[i] + 1, len(m.times)):
            gap = m.times[step] - m.time[i]
            if gap > max(seconds + 1e-6, m.longest_step * (step == m.step[i] + 1)):
                break
            if first[step] == first[step + 1]:
                continue
            for c in range(channels):
                guess = predict(load(filters.past, i, c), gap, model_of(m, i, c))
                gate.prediction[0, c], gate.prediction[1, c] = guess.position, guess.pp
            passed = apply_gate(gate, m, i, first[step], first[step + 1], config.gate)
            base = gap_cost(m, i, step, config.gap, 0.0) if passed else -np.inf
            if base - config.link_reward > dearest:
                break
            for b in gate.passed[:passed]:
                cost = base + tracklet_cost(m, filters, i, ends.first[b], config.outlier)
                cost -= plain
                if cost < min(ends.death[a] + ends.birth[b], dearest):
                    heads[found], costs[found], found = b, cost, found + 1
                    dearest = min(dearest, cost + config.beam)
        starts[a + 1] = found
    return starts, heads[: starts[-1]], costs[: starts[-1]]
