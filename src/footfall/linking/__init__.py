"""From detections to tracks."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from footfall.core.config import TrackerConfig
from footfall.core.config.linking import Round as Round
from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.linking.base import FlowLinker, Linker
from footfall.linking.baselines.ksp import KSP
from footfall.linking.baselines.mussp import MuSSP
from footfall.linking.baselines.sort import Sort
from footfall.linking.costs.pairwise import Graph as Graph
from footfall.linking.costs.pairwise import Pairs as Pairs
from footfall.linking.costs.pairwise import Term
from footfall.linking.costs.terms import Cooccurrence, Overlap, Smoothness
from footfall.linking.ground.stitch import Stitch
from footfall.linking.hierarchical.tracklets import Pairwise, Tracklets
from footfall.linking.pipeline import Pipeline
from footfall.linking.postprocess import in_order

LINKERS: dict[str, Linker] = {
    "stitch": Stitch(),
    "mussp": MuSSP(flow=False),
    "mussp-flow": MuSSP(),
    "ksp": KSP(),
    "ksp-flow": KSP(flow=True),
    "sort": Sort(),
    "tracklets": Tracklets(),
    "pairwise": Pairwise(),
}


def default_linker(detections: Detections, config: TrackerConfig) -> str:
    """Name the linker that suits these detections. Only their form and rate decide it."""
    quick = detections.box is None and detections.period <= config.preprocess.slowest_stitch
    return "stitch" if quick or not detections.raw else "tracklets"


def choose_linker(
    linker: str | Linker,
    *,
    overlap: float | None = None,
    cooccurrence: float | None = None,
    smoothness: float | None = None,
    terms: Sequence[Term] = (),
    tracks: int | None = None,
    **search: Any,
) -> Linker:
    """Return the linker of this name, with these terms' weights, more `terms`, a fixed number of
    `tracks` and options of its `Search`. None leaves an option as the linker has it.
    """
    if isinstance(linker, str) and linker not in LINKERS:
        raise FootfallError(f"there is no linker {linker!r}; choose from {', '.join(LINKERS)}")
    linker = LINKERS[linker] if isinstance(linker, str) else linker
    given = {Overlap: overlap, Cooccurrence: cooccurrence, Smoothness: smoothness}
    weights = {kind: weight for kind, weight in given.items() if weight is not None}
    search = {name: value for name, value in search.items() if value is not None}
    for kind, weight in weights.items():
        if not 0 <= weight < math.inf:
            raise FootfallError(f"--{kind.__name__.lower()} must be 0 or more, not {weight}")
    if not isinstance(linker, FlowLinker):
        if not (any(weights.values()) or terms or search or tracks is not None):
            return linker
        raise FootfallError(
            "pairwise terms and their options need the linker stitch, tracklets or pairwise"
        )
    kept = [term for term in linker.terms if type(term) not in weights]
    added = [kind(weight=weight) for kind, weight in weights.items() if weight]
    tracks = linker.tracks if tracks is None else tracks
    return replace(
        linker,
        terms=(*kept, *added, *terms),
        tracks=tracks,
        search=replace(linker.search, **search),
    )


def make_tracks(
    detections: Detections, timeline: Timeline, linker: Linker, **options: Any
) -> Tracks:
    """Run a `Pipeline` with these options on all the detections. `timeline` holds every step."""
    return in_order(Pipeline(linker, **options)(detections, timeline)[1])
