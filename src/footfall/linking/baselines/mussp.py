"""The paper's sparse linkers: min-cost flow over detections, with the costs of Eq. 11."""

from dataclasses import dataclass

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.config.units import Fitted, Metres, Nats, Ratio, Seconds
from footfall.core.detections import Detections
from footfall.core.scores import log_odds, sigmoid
from footfall.linking.base import BuiltInLinker
from footfall.linking.chains import Chains, Paths
from footfall.linking.gating import reachable
from footfall.linking.measurements import Measurements, on_floor
from footfall.solver import solve


@dataclass(frozen=True)
class MuSSP(BuiltInLinker):
    """The paper gives no values for Eq. 11. Distances enter squared, as in the authors' code."""

    flow: bool = True
    fading: Fitted[Seconds] = 0.7
    """The gap over which a link's reward falls by a factor of e: 1 / sigma_t."""
    distance: Fitted[Metres] = 2.0
    """The distance between two detections at which it does."""
    flow_distance: Fitted[Metres] = 1.0
    """The distance from where the flow leads at which it does."""
    longest_gap: Fitted[Seconds] = 1.0
    entry: Fitted[Nats] = 2.0
    confidence: Fitted[Ratio] = 0.8
    """The weight of a detection's log odds."""
    tracklet_steps: int | None = None
    """Solve windows of this many steps and then merge their tracklets; the paper uses 40."""

    def link_costs(
        self, m: Measurements, ahead: np.ndarray, tail: np.ndarray, head: np.ndarray
    ) -> np.ndarray:
        """Eq. 11: -exp(-gap / fading - (move / distance)^2 - (residual / flow_distance)^2)."""
        moved, skipped = m.value[head] - m.value[tail], m.time[head] - m.times[m.step[tail] + 1]
        exponent = skipped / self.fading + (moved**2).sum(1) / self.distance**2
        if self.flow:
            residual = moved - (m.time[head] - m.time[tail])[:, None] * ahead[tail]
            exponent += np.nan_to_num((residual**2).sum(1)) / self.flow_distance**2
        return -np.exp(-exponent)

    def link(self, detections: Detections, m: Measurements, config: TrackerConfig) -> Paths:
        """Return the paths of least cost."""
        m, rows = on_floor(m, detections, config.motion), np.arange(len(detections))
        tail, head = reachable(m, rows, rows, float(self.longest_gap), config.ground)
        link = self.link_costs(m, detections.ahead, tail, head)
        node = -self.confidence * log_odds(sigmoid(m.odds), 0.02)
        if self.tracklet_steps is None:
            return solve(node, self.entry, self.entry, tail, head, link).paths
        # No link crosses a window's edge, where tracklets start and stop for nothing.
        window, place = np.divmod(m.step, self.tracklet_steps)
        within = window[tail] == window[head]
        last = (place == self.tracklet_steps - 1) | (m.step == len(m.times) - 1)
        entry, exit = self.entry * (place > 0), self.entry * ~last
        parts = solve(node, entry, exit, tail[within], head[within], link[within]).paths
        chains = Chains.of(parts)
        member, taken = chains.members(len(rows)), chains.successors(len(rows))[tail] == head
        costs = np.bincount(chains.owner, node[chains.rows], len(parts))
        costs = costs + np.bincount(member[tail[taken]], link[taken], len(parts))
        joins = np.isin(tail, chains.last) & np.isin(head, chains.first)
        merged = solve(
            costs, self.entry, self.entry, member[tail[joins]], member[head[joins]], link[joins]
        )
        return [np.concatenate([parts[number] for number in path]) for path in merged.paths]
