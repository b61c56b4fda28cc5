"""One graph solved again and again under changing costs, each time from the last optimum."""

from typing import Any, NamedTuple

import numpy as np

from footfall.core.jit import kernel
from footfall.solver.search import FREE, HUB, Arcs, Side
from footfall.solver.solution import Flow
from footfall.solver.sparse import Sparse, links_taken


class Network(NamedTuple):
    """Links are in order of their tails. Variable i is node i, and variable n + k is link k."""

    cost: np.ndarray
    """Of each variable."""
    entry: np.ndarray
    exit: np.ndarray
    first: np.ndarray
    tail: np.ndarray
    head: np.ndarray


class Oracle(Sparse):
    """Minimises over flows, when only the costs of the `changing` variables differ."""

    def __init__(self, network: Network, changing: np.ndarray, tracks: int | None) -> None:
        count, none = len(network.entry), np.empty(0, np.int64)
        self.cost, self.changing, self.tracks = network.cost.copy(), changing, tracks
        arcs = Arcs(network.first, network.head, self.cost[count:], none, none, False)
        least = np.concatenate(network[:3]).min(initial=0)
        super().__init__(self.cost[:count], network.entry, network.exit, arcs, least)
        links = changing[changing >= count] - count
        self._rows = (
            np.union1d(changing[changing < count], network.tail[links]) if len(links) else changing
        )
        self._links_change = bool(len(links))
        self._last: tuple[Side, Side, Any] | None = None
        self._reversed: Arcs | None = None

    def __call__(self, costs: np.ndarray) -> Flow:
        if len(costs):
            self.cost[self.changing], self.reward = costs, max(self.reward, -costs.min())
        self._reversed = None if self._links_change else self._reversed
        self._last = leaving, arriving, _ = self.match(self.tracks)
        link = links_taken(self.arcs, leaving, arriving)
        return Flow(leaving.match.copy(), arriving.match.copy(), link)

    def start(self, entry: np.ndarray) -> tuple[Side, Side]:
        if self._last is None:
            return super().start(entry)
        leaving, arriving, _ = self._last
        leaving, arriving = leaving._replace(hub_cost=self.exit), arriving._replace(hub_cost=entry)
        _loosen(self._rows, self.arcs, self.node, leaving, arriving)
        return leaving, arriving

    def reversed_arcs(self) -> Arcs:
        self._reversed = self._reversed or super().reversed_arcs()
        return self._reversed

    def _nearly(self, tracks: int) -> tuple[Side, Side, Any]:
        if self._last is None:
            return super()._nearly(tracks)
        return *self._free(self._last[2]), self._last[2]


def best_flow(network: Network, tracks: int | None = None) -> Flow:
    return Oracle(network, np.empty(0, np.int64), tracks)(network.cost[:0])


@kernel
def _loosen(rows: np.ndarray, arcs: Arcs, node: np.ndarray, leaving: Side, arriving: Side) -> None:
    """Make the duals of the `rows` feasible again, and free those whose match is not tight."""
    for i in rows:
        if node[i] == np.inf:
            continue
        j = leaving.match[i]
        unused = -node[i] - arriving.dual[i]
        least = min(unused, leaving.hub_cost[i])
        matched = unused if j == i else leaving.hub_cost[i] if j == HUB else np.inf
        for arc in range(arcs.first[i], arcs.first[i + 1]):
            reduced = arcs.cost[arc] - arriving.dual[arcs.head[arc]]
            least = min(least, reduced)
            matched = min(matched, reduced) if arcs.head[arc] == j else matched
        leaving.dual[i] = least
        if matched > least:
            leaving.match[i] = FREE
            if j >= 0:
                arriving.match[j] = FREE
