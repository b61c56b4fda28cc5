"""The paper's sparse linkers: min-cost flow over detections, with the costs of Eq. 11."""

from dataclasses import dataclass

import numpy as np

from footfall.core.detections import Detections
from footfall.linking.candidates import reachable
from footfall.linking.chains import Paths, log_odds
from footfall.solver import solve


@dataclass(frozen=True)
class MuSSP:
    """The paper gives no values for Eq. 11. Distances enter squared, as in the authors' code."""

    flow: bool = True
    fading: float = 0.7
    """Seconds of gap over which a link's reward falls by a factor of e: 1 / sigma_t."""
    distance: float = 2.0
    """Metres between two detections at which it does."""
    flow_distance: float = 1.0
    """Metres from where the flow leads at which it does."""
    longest_gap: float = 1.0
    entry: float = 2.0
    confidence: float = 0.8
    """The weight of a detection's log odds."""
    tracklet_steps: int | None = None
    """Solve windows of this many steps and then merge their tracklets; the paper uses 40."""

    def link_costs(self, detections: Detections, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        """Eq. 11."""
        time, moved = detections.time, detections.xy[head] - detections.xy[tail]
        skipped = time[head] - detections.times[detections.step[tail] + 1]
        exponent = skipped / self.fading + (moved**2).sum(1) / self.distance**2
        if self.flow:
            astray = moved - (time[head] - time[tail])[:, None] * detections.ahead[tail]
            exponent += np.nan_to_num((astray**2).sum(1)) / self.flow_distance**2
        return -np.exp(-exponent)

    def __call__(self, detections: Detections) -> Paths:
        tail, head = reachable(detections, self.longest_gap)
        link = self.link_costs(detections, tail, head)
        node = -self.confidence * log_odds(detections.score, 0.02)
        if self.tracklet_steps is None:
            return solve(node, self.entry, self.entry, tail, head, link).paths
        # No link crosses a window's edge, where tracklets start and stop for nothing.
        window, place = np.divmod(detections.step, self.tracklet_steps)
        within = window[tail] == window[head]
        last = (place == self.tracklet_steps - 1) | (detections.step == len(detections.times) - 1)
        entry, exit = self.entry * (place > 0), self.entry * ~last
        parts = solve(node, entry, exit, tail[within], head[within], link[within]).paths
        starting, ending, part_of = np.full((3, len(detections)), -1)
        following = np.full(len(detections), -1)
        for number, part in enumerate(parts):
            starting[part[0]] = ending[part[-1]] = part_of[part] = number
            following[part[:-1]] = part[1:]
        taken = following[tail] == head
        costs = np.bincount(part_of[tail[taken]], link[taken], len(parts))
        costs = costs + np.array([node[part].sum() for part in parts])
        joins = (ending[tail] >= 0) & (starting[head] >= 0)
        merged = solve(
            costs, self.entry, self.entry, ending[tail[joins]], starting[head[joins]], link[joins]
        )
        return [np.concatenate([parts[number] for number in path]) for path in merged.paths]
