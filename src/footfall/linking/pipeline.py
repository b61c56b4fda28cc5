"""The stages from detections to tracks, which every command runs in the same way."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.linking.base import BuiltInLinker, Linker
from footfall.linking.chains import Chains
from footfall.linking.estimation import measure
from footfall.linking.faint import without_faint_ends
from footfall.linking.postprocess import postprocess, within

if TYPE_CHECKING:
    import shapely


@dataclass(frozen=True)
class Pipeline:
    """A linker, and what is done to its paths. Only rows inside `area` are kept."""

    linker: Linker
    config: TrackerConfig = TrackerConfig()
    area: shapely.Geometry | None = None
    fill: bool = True
    smooth: bool = True

    def __call__(self, detections: Detections, timeline: Timeline) -> tuple[Chains, Tracks]:
        """Return the tracks' detections, and their rows track by track, with ids from 1."""
        if not detections:
            rows = replace(Tracks.empty(), box=detections.box, columns=dict(detections.columns))
            return Chains.of([]), rows
        m = measure(detections, self.config)
        if isinstance(self.linker, BuiltInLinker):
            chains = Chains.of(paths := self.linker.link(detections, m, self.config))
            if detections.raw and self.linker.trims_faint_ends:
                chains = without_faint_ends(detections, m, chains, self.config)
        else:
            chains = _checked(paths := self.linker(detections), detections)
        rows = postprocess(
            detections, m, chains, timeline, self.config, fill=self.fill, smooth=self.smooth
        )
        return chains, replace(
            within(rows, self.area), optimality=getattr(paths, "optimality", None)
        )


def _checked(paths: list[np.ndarray], detections: Detections) -> Chains:
    """Lay a user's paths end to end. The kernels would read out of bounds on malformed ones."""
    chains = Chains.of([np.asarray(path, np.int64) for path in paths if len(path)])
    known = np.isin(chains.rows, np.arange(len(detections))).all()
    if (
        not known
        or ((np.diff(detections.step[chains.rows]) <= 0) & (np.diff(chains.owner) == 0)).any()
    ):
        raise FootfallError(
            "a linker must return each track's detections, by index, in order of time"
        )
    return chains
