"""From detections to tracks."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from footfall.core.detections import Detections
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.linking.chains import Paths
from footfall.linking.finishing import Moments, finish, in_order, within
from footfall.linking.ksp import KSP
from footfall.linking.mussp import MuSSP
from footfall.linking.sort import Sort
from footfall.linking.stitch import Stitch
from footfall.linking.terms import Cooccurrence, Graph, Overlap, Pairs, Smoothness, Term
from footfall.linking.tracklets import PAIRWISE, Tracklets

if TYPE_CHECKING:
    import shapely

__all__ = [
    "KSP",
    "LINKERS",
    "Cooccurrence",
    "Graph",
    "Linker",
    "MuSSP",
    "Overlap",
    "Pairs",
    "Smoothness",
    "Sort",
    "Stitch",
    "Term",
    "Tracklets",
    "choose_linker",
    "make_tracks",
]

Linker = Callable[[Detections], Paths]
LINKERS: dict[str, Linker] = {
    "stitch": Stitch(),
    "mussp": MuSSP(flow=False),
    "mussp-flow": MuSSP(),
    "ksp": KSP(),
    "ksp-flow": KSP(flow=True),
    "sort": Sort(),
}
"""For people on the floor, with scores that are probabilities."""
ADAPTIVE_LINKERS: dict[str, Linker] = {"tracklets": Tracklets(), "pairwise": PAIRWISE}
"""For any detector's output."""


def choose_linker(linker: str | Linker) -> Linker:
    if not isinstance(linker, str):
        return linker
    known = LINKERS | ADAPTIVE_LINKERS
    if linker not in known:
        raise FootfallError(f"there is no linker {linker!r}; choose from {', '.join(known)}")
    return known[linker]


def make_tracks(
    detections: Detections,
    timeline: Moments,
    linker: Linker,
    *,
    area: shapely.Geometry | None = None,
    fill: bool = True,
    smooth: bool = True,
) -> Tracks:
    """Link, fill and smooth, and keep the rows inside `area`. `timeline` holds every step."""
    tracks = finish(detections, linker(detections), timeline, fill=fill, smooth=smooth)
    return in_order(within(tracks, area))
