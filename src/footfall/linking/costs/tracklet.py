"""The cost of joining two tracklets: how badly the first predicts the second."""

import math
from typing import NamedTuple, Self

import numpy as np

from footfall.core.jit import fast_kernel, scalar_kernel
from footfall.linking.appearance import Embedding, appearance_cost, remember
from footfall.linking.chains import Chains
from footfall.linking.kalman import (
    STATE_SIZE,
    advanced,
    filter_points,
    load,
    load_turned,
    meet,
    model_of,
    predict,
    started,
    store,
)
from footfall.linking.measurements import Measurements


class Filters(NamedTuple):
    """Each detection's state given the chain up to it, and given the chain from it on."""

    past: np.ndarray
    future: np.ndarray
    past_appearance: np.ndarray
    future_appearance: np.ndarray
    embedding: Embedding

    @classmethod
    def empty(cls, m: Measurements, embedding: Embedding) -> Self:
        """Make room for position and size. A box's aspect says too little to be filtered."""
        motion = len(m.value), min(m.value.shape[1], 3), STATE_SIZE
        shapes = motion, motion, (*embedding.value.shape, 2), (*embedding.value.shape, 2)
        return cls(*map(np.empty, shapes), embedding)  # type: ignore[call-arg, arg-type]


@fast_kernel
def run_filters(m: Measurements, filters: Filters, chains: Chains, seconds: float) -> None:
    """Filter the last `seconds` of each chain forwards, and the first backwards.

    The state of motion is stored at the chain's end, and for points at every detection.
    """
    rows, bounds, embedding = chains.rows, chains.bounds, filters.embedding
    for way in (1, -1):
        motion = filters.past if way > 0 else filters.future
        appearance = filters.past_appearance if way > 0 else filters.future_appearance
        for chain in range(len(bounds) - 1):
            inner, outer = bounds[chain], bounds[chain + 1] - 1
            inner, outer = (inner, outer) if way > 0 else (outer, inner)
            start = outer
            while start != inner and abs(m.time[rows[start]] - m.time[rows[outer]]) < seconds:
                start -= way
            points = motion.shape[1] == 2  # Boxes have no bearing, and go quicker by the channel.
            if points:
                filter_points(m, rows[min(start, outer) : max(start, outer) + 1][::way], motion)
            for c in range(0 if points else motion.shape[1]):
                i = rows[start]
                model = model_of(m, i, c)
                state = started(m, i, c, model)
                for k in range(start + way, outer + way, way):
                    j = rows[np.uint64(k)]
                    state, i = advanced(state, m, i, j, c, model), j
                store(motion, i, c, state)
            if len(embedding.prior):
                i = -1
                for k in range(start, outer + way, way):
                    remember(embedding, i, rows[k], abs(m.time[rows[k]] - m.time[i]), appearance)
                    i = rows[k]


@scalar_kernel
def tracklet_cost(m: Measurements, filters: Filters, i: int, j: int, outlier: float) -> float:
    """Return -log p(the chain from j on | the chain up to i), by motion and by appearance.

    Over c channels whose two filters differ by a squared Mahalanobis distance d, motion costs the
    Student-t (outlier + 2 c) / 2 log(1 + d / outlier), plus log(2 pi variance) / 2 a channel.
    Tracklets that share an unusual velocity gain by it.
    """
    seconds, channels = m.time[j] - m.time[i], filters.past.shape[1]
    mismatch, pace, volume = 0.0, 0.0, 1.0
    for c in range(channels):
        model, unit = model_of(m, i, c), 1 / (m.scale[i] * m.scale[j]) if c < 2 else 1.0
        guess = predict(load_turned(filters.past, i, c, m.bearing[i], m.bearing[j]), seconds, model)
        both = meet(guess, load(filters.future, j, c), model)
        mismatch, pace = mismatch + unit * both.mismatch, pace + unit * both.pace
        volume *= 2 * math.pi * both.variance
    cost = math.log(volume) + (outlier + 2 * channels) * math.log1p(mismatch / outlier) - pace
    if not len(filters.embedding.prior):
        return cost / 2
    past, future = filters.past_appearance, filters.future_appearance
    return cost / 2 + appearance_cost(filters.embedding, past, i, future, j, seconds)
