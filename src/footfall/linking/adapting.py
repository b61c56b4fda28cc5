"""Lets the linkers that are made for people on the floor take any detector's output."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from footfall.core.detections import Detections
from footfall.linking.chains import Paths
from footfall.linking.sort import Sort
from footfall.linking.stitch import Stitch


@dataclass(frozen=True)
class OnTheFloor:
    """Gives `linker` each kind apart, with probabilities for scores and metres from a corner."""

    linker: Callable[[Detections], Paths]

    def __call__(self, detections: Detections) -> Paths:
        assert detections.survey is not None
        seen, paths = detections.survey.seen, []
        plain = replace(detections, score=1 / (1 + np.exp(-detections.survey.odds)))
        for kind in np.unique(seen.kind):
            rows = np.flatnonzero(seen.kind == kind)
            own, linker = plain[rows], self.linker
            if own.camera is None:
                place, metre = seen.value[rows, :2], np.median(seen.scale[rows])
                own = replace(own, xy=(place - place.min(0)) / metre)
            if isinstance(linker, Stitch | Sort):
                jitter = max(linker.gait.jitter, seen.gait[kind, :2, 2].mean())
                linker = replace(linker, gait=linker.gait._replace(jitter=float(jitter)))
            paths += [rows[path] for path in linker(own)]
        return paths
