"""The paper's dense linkers: K shortest paths through the occupancy grid, and Eq. 10."""

from dataclasses import dataclass

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.config.linking import BirthCost
from footfall.core.config.units import Fitted, Metres, Nats, Ratio
from footfall.core.detections import Detections
from footfall.core.scores import log_odds
from footfall.errors import FootfallError
from footfall.linking.base import BuiltInLinker
from footfall.linking.chains import Paths
from footfall.linking.costs.absence import birth_costs
from footfall.linking.measurements import Measurements
from footfall.solver import solve_grid


@dataclass(frozen=True)
class KSP(BuiltInLinker):
    """Paths start and end only at the border of the floor or of the footage."""

    flow: bool = False
    floor: Fitted[Ratio] = 0.05
    """The least probability of a cell or a move, which bounds what an occlusion costs."""
    shoulder: Fitted[Ratio] = 0.3
    """The greatest probability of a cell that is not a peak, so that a person has one path."""
    border: Fitted[Metres] = 1.0
    """How far from the edge of the visible floor a path may start or end."""
    entry: Fitted[Nats] = 3.0

    def link(self, detections: Detections, m: Measurements, config: TrackerConfig) -> Paths:
        """Return the detections that the best paths through the grid pass."""
        maps = detections.maps
        if maps is None:
            raise FootfallError("the ksp linkers need the flow network's occupancy maps")
        cells = np.clip(
            np.round(maps.grid.to_cells(detections.xy)), 0, np.array(maps.grid.shape) - 1
        )
        peaks = (detections.step, *cells.astype(int).T)
        occupancy = np.minimum(maps.occupancy, self.shoulder)
        occupancy[peaks] = detections.score
        steps = np.arange(len(occupancy))[:, None, None]
        births = BirthCost(self.entry, np.inf, 1)
        entry, exit = birth_costs(m, steps, maps.inside - self.border, births)
        node, moves = self._cost(occupancy), None
        if self.flow:
            node, moves = np.zeros_like(node), np.empty(maps.flow[1:].shape, np.float32)
            for step, flow in enumerate(maps.flow[:-1]):
                moves[step] = self._cost(_sharpened(flow, *occupancy[step : step + 2]))  # Eq. 10
        node[:, maps.inside == 0] = np.inf
        best = solve_grid(node, entry, exit, maps.flow.shape[-1] // 2, moves)
        detection = np.full(occupancy.shape, -1, np.int32)
        detection[peaks] = np.arange(len(detections))
        visited = (detection[tuple(path.T)] for path in best.paths)
        return [path[path >= 0] for path in visited if path.max() >= 0]

    def _cost(self, probability: np.ndarray) -> np.ndarray:
        return -log_odds(np.maximum(probability, self.floor), 0.01)


def _sharpened(flow: np.ndarray, here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """Scale each cell's flow so that its strongest move is as likely as the people at its ends.

    A walk between cell centres splits its flow among moves, none of which would be worth taking.
    """
    side, flow = flow.shape[-1], flow.astype(np.float32)
    ends = np.lib.stride_tricks.sliding_window_view(np.pad(there, side // 2), (side, side))
    share = flow / np.maximum(flow.max((2, 3), keepdims=True), 1e-6)
    return share * np.sqrt(here[..., None, None] * ends)
