"""The online baseline: DeepSORT's Kalman filter and matching, with no appearance."""

from dataclasses import dataclass

import numpy as np

from footfall.core.detections import Detections
from footfall.linking.chains import Paths
from footfall.linking.motion import Gait, State, as_complex, first_seen, noise, predict, update
from footfall.solver import solve


@dataclass
class _Track:
    rows: list[int]
    state: State
    time: float


@dataclass(frozen=True)
class Sort:
    least_score: float = 0.4
    gate: float = 12.0
    """The squared Mahalanobis distance beyond which a detection is someone else."""
    longest_gap: float = 2.0
    confirmation: int = 3
    """A new track is dropped unless it is seen in this many steps running."""
    gait: Gait = Gait()

    def __call__(self, detections: Detections) -> Paths:
        position, variance = as_complex(detections.xy), noise(detections, self.gait)
        strong = np.flatnonzero(detections.score >= self.least_score)
        steps = np.split(
            strong, np.searchsorted(detections.step[strong], range(1, len(detections.times)))
        )
        tracks: list[_Track] = []
        alive: list[_Track] = []
        for time, rows in zip(detections.times, steps, strict=True):
            guesses = [predict(track.state, time - track.time, self.gait) for track in alive]
            taken = set()
            for number, place in self._match(guesses, position[rows], variance[rows]):
                track, row = alive[number], int(rows[place])
                track.state, track.time = (
                    update(guesses[number], position[row], variance[row]),
                    time,
                )
                track.rows.append(row)
                taken.add(row)
            alive = [
                track
                for track in alive
                if time - track.time <= self.longest_gap * (len(track.rows) >= self.confirmation)
            ]
            for row in sorted(set(rows.tolist()) - taken):
                tracks.append(
                    _Track([row], first_seen(position[row], variance[row], self.gait), time)
                )
                alive.append(tracks[-1])
        return [np.array(track.rows) for track in tracks if len(track.rows) >= self.confirmation]

    def _match(
        self, guesses: list[State], position: np.ndarray, variance: np.ndarray
    ) -> list[tuple[int, int]]:
        """Assign by likelihood, so that a long-lost track cannot take a well-followed person."""
        spread = np.array([guess.position_variance for guess in guesses])[:, None] + variance
        apart = np.abs(np.array([guess.position for guess in guesses])[:, None] - position) ** 2
        tail, head = np.nonzero(apart <= self.gate * spread)
        cost = (apart / spread / 2 + np.log(spread))[tail, head]
        nodes = np.zeros(len(guesses) + len(position))
        best = solve(nodes, 0, 0, tail, head + len(guesses), cost - cost.max(initial=0) - self.gate)
        return [(path[0], path[1] - len(guesses)) for path in best.paths if len(path) == 2]
