"""What the built-in linkers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.errors import FootfallError, SolverError
from footfall.linking.chains import Paths
from footfall.linking.costs.pairwise import Graph, Term
from footfall.linking.costs.terms import Overlap, Smoothness
from footfall.linking.estimation import measure
from footfall.linking.measurements import Measurements
from footfall.solver import Bounded, Search
from footfall.solver.oracle import Network
from footfall.solver.quadratic import Entries, checked_entries, minimise

type Linker = Callable[[Detections], Paths]
NO_PAIRS = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)


class BuiltInLinker(ABC):
    """A linker that works on `Measurements`, which postprocessing then shares."""

    @property
    def trims_faint_ends(self) -> bool:
        """Whether scores alone may say, after linking, that some of a track is nobody."""
        return True

    def __call__(self, detections: Detections, config: TrackerConfig = TrackerConfig()) -> Paths:
        return self.link(detections, measure(detections, config), config) if detections else []

    @abstractmethod
    def link(self, detections: Detections, m: Measurements, config: TrackerConfig) -> Paths:
        """Return each track's detections. There is at least one detection."""


@dataclass(frozen=True)
class FlowLinker(BuiltInLinker):
    """A linker whose min-cost flows take pairwise terms."""

    terms: Sequence[Term] = (Overlap(),)
    search: Search = Search(iterations=1, polish=0)
    tracks: int | None = None
    """Fixes the number of tracks."""

    @property
    def trims_faint_ends(self) -> bool:
        """Not if the number of tracks is fixed, or a term may have spoken for faint detections."""
        penalties = all(isinstance(term, Overlap | Smoothness) for term in self.terms)
        return penalties and self.tracks is None

    def _pairwise(self, graph: Graph) -> Entries:
        """Add up the terms, on the graph's variables."""
        parts = [NO_PAIRS, *(_entries(term, graph) for term in self.terms)]
        first, second, cost = map(np.concatenate, zip(*parts, strict=True))
        return first, second, cost

    def _minimise(
        self, network: Network, pairwise: Entries, began: float, tracks: int | None = None
    ) -> Bounded:
        """Solve, within what is left of the time limit since `monotonic()` was `began`."""
        left = max(began + self.search.time_limit - monotonic(), 0)
        search = self.search if left == np.inf else replace(self.search, time_limit=left)
        return minimise(network, pairwise, tracks, search)


def _entries(term: Term, graph: Graph) -> Entries:
    pairs = term(graph)
    try:
        if not isinstance(pairs, tuple):
            raise SolverError(f"it returned {type(pairs).__name__}, and not Pairs")
        return checked_entries(pairs, len(graph.detections) + len(graph.tail))
    except SolverError as error:
        name = getattr(term, "__name__", type(term).__name__)
        raise FootfallError(f"the term {name} is malformed: {error}") from None
