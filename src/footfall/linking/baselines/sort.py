"""The online baseline: DeepSORT's Kalman filter and matching, with no appearance."""

from dataclasses import dataclass

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.config.units import ChiSquared, Count, Guessed, Ratio, Seconds
from footfall.core.detections import Detections
from footfall.core.jit import fast_kernel
from footfall.core.scores import sigmoid
from footfall.linking.base import BuiltInLinker
from footfall.linking.chains import Chains, Paths
from footfall.linking.gating import apply_gate, make_gate
from footfall.linking.kalman import STATE_SIZE, advanced, load, model_of, predict, started, store
from footfall.linking.measurements import Measurements, on_floor
from footfall.solver import solve


@dataclass(frozen=True)
class Sort(BuiltInLinker):
    """Each step's detections are assigned to the tracks' predictions, once and for all."""

    least_score: Guessed[Ratio] = 0.4
    gate: Guessed[ChiSquared] = 12.0
    longest_gap: Guessed[Seconds] = 2.0
    confirmation: Guessed[Count] = 3
    """A new track is dropped unless it is detected in this many steps running."""

    def link(self, detections: Detections, m: Measurements, config: TrackerConfig) -> Paths:
        """Return the confirmed tracks."""
        m, count = on_floor(m, detections, config.motion), len(detections)
        strong = np.flatnonzero(sigmoid(m.odds) >= self.least_score)
        states = np.empty((count, 2, STATE_SIZE))
        after, length, alive = np.full(count, -1), np.ones(count, int), strong[:0]
        for time, rows in zip(
            m.times, np.split(strong, np.searchsorted(strong, m.first[1:-1])), strict=True
        ):
            costs = _costs(m, states, alive, rows, float(self.gate))
            tail, head = np.isfinite(costs).nonzero()
            cost = costs[tail, head] - costs[tail, head].max(initial=0) - self.gate
            best = solve(np.zeros(len(alive) + len(rows)), 0, 0, tail, head + len(alive), cost)
            i, j = np.append(alive, rows)[
                np.reshape([p for p in best.paths if len(p) == 2], (-1, 2)).T.astype(int)
            ]
            after[i], length[j] = j, length[i] + 1
            _update(m, states, i, j, rows)
            waiting = (time - m.time[alive] <= self.longest_gap) & (
                length[alive] >= self.confirmation
            )
            alive = np.append(alive[waiting & (after[alive] < 0)], rows)
        paths = Chains.following(after, sigmoid(m.odds) >= self.least_score).paths
        return [path for path in paths if len(path) >= self.confirmation]


@fast_kernel
def _costs(
    m: Measurements, states: np.ndarray, alive: np.ndarray, rows: np.ndarray, limit: float
) -> np.ndarray:
    """Cost pairs by likelihood, so that a long-lost track cannot take a well-followed person."""
    gate = make_gate(m, rows, m.value[rows], m.variance[rows])
    costs = np.full((len(alive), len(rows)), np.inf)
    for track, i in enumerate(alive[: len(costs) if len(rows) else 0]):
        for c in range(2):
            guess = predict(load(states, i, c), m.time[rows[0]] - m.time[i], model_of(m, i, c))
            gate.prediction[0, c], gate.prediction[1, c] = guess.position, guess.pp
        for place in range(apply_gate(gate, m, i, 0, len(rows), limit)):
            j = gate.passed[place]
            costs[track, j] = gate.distance[place] / 2 + np.log(guess.pp + gate.variance[j, 0])
    return costs


@fast_kernel
def _update(
    m: Measurements, states: np.ndarray, tail: np.ndarray, head: np.ndarray, rows: np.ndarray
) -> None:
    for c in range(2):
        for j in rows:
            store(states, j, c, started(m, j, c, model_of(m, j, c)))
        for place, j in enumerate(head):
            i = tail[place]
            store(states, j, c, advanced(load(states, i, c), m, i, j, c, model_of(m, j, c)))
