"""From detections to tracks."""

from collections.abc import Callable

import shapely

from footfall.detections import Detections
from footfall.errors import FootfallError
from footfall.linking.chains import Paths
from footfall.linking.finishing import finish, in_order
from footfall.linking.ksp import KSP
from footfall.linking.mussp import MuSSP
from footfall.linking.sort import Sort
from footfall.linking.stitch import Stitch
from footfall.scene.clock import Timeline
from footfall.tracks import Tracks

__all__ = ["KSP", "LINKERS", "Linker", "MuSSP", "Sort", "Stitch", "choose_linker", "make_tracks"]

Linker = Callable[[Detections], Paths]
LINKERS: dict[str, Linker] = {
    "stitch": Stitch(),
    "mussp": MuSSP(flow=False),
    "mussp-flow": MuSSP(),
    "ksp": KSP(),
    "ksp-flow": KSP(flow=True),
    "sort": Sort(),
}


def choose_linker(linker: str | Linker) -> Linker:
    if not isinstance(linker, str):
        return linker
    if linker not in LINKERS:
        raise FootfallError(f"there is no linker {linker!r}; choose from {', '.join(LINKERS)}")
    return LINKERS[linker]


def make_tracks(
    detections: Detections,
    timeline: Timeline,
    linker: Linker,
    *,
    area: shapely.Geometry | None = None,
    fill: bool = True,
    smooth: bool = True,
) -> Tracks:
    """Link, fill and smooth, and keep the rows inside `area`. `timeline` holds every step."""
    tracks = finish(detections, linker(detections), timeline, fill=fill, smooth=smooth)
    if area is not None:
        tracks = tracks[shapely.intersects_xy(area, *tracks.xy.T)]
    return in_order(tracks)
