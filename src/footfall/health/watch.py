"""A scene's cameras with their references, read through gauges and corrections."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from footfall.core.timeline import pictures_at
from footfall.geometry.camera import Size
from footfall.health.corrections import Corrections, Remedies, mended, read_shifted, read_through
from footfall.health.edges import picture_size
from footfall.health.gauges import HISTORY, Gauge, Gauges
from footfall.health.motion import Floor
from footfall.health.recognition import check_views
from footfall.health.reference import FirstView, read_views, sitting_share, taught_name
from footfall.scene import Scene
from footfall.scene.source import CameraSource

_PROBES = 7
"""The moments, spread over a run, by which its views are recognised."""


class Watch:
    """Each camera is held against the view that was taught, or else its own first view."""

    def __init__(self, scene: Scene, references: Mapping[str, np.ndarray]) -> None:
        self.scene, self.floor, self.views = scene, Floor(scene), read_views(references)
        names = [taught_name(self.views, source) for source in scene.sources]
        self.taught = [self.views[name] if name else None for name in names]
        self.sitting = sitting_share(references)
        self._first: dict[int, FirstView] = {}

    def first_view(self, camera: int, retry: bool = False) -> FirstView:
        """Return a new learner of a camera's view. It has any light taught under that name."""
        source = self.scene.sources[camera]
        return FirstView(source, self.taught[camera], self.views.get(source.name), retry)

    def recognise(self, times: np.ndarray) -> list[str]:
        """Do `check_views` on a few of the times."""
        probes = times[np.unique(np.linspace(0, len(times) - 1, _PROBES, dtype=int))]
        readers = (s.read(probes, picture_size(s.camera.size)) for s in self.scene.sources)
        pictures = [[picture for picture in own if picture is not None] for own in readers]
        return check_views(self.scene, self.views, pictures)

    def gauged(
        self, times: np.ndarray, corrections: Corrections
    ) -> tuple[list[CameraSource], Gauges]:
        """Return cameras that each give corrected pictures once, and the gauges that read them.

        They take any consecutive part of `times`, which are all the steps of the run.
        """
        gauges = Gauges(self.scene, self.floor)
        return [
            read_through(source, _Reader(self, n, gauge, times, corrections))
            for n, (source, gauge) in enumerate(zip(self.scene.sources, gauges.each, strict=True))
        ], gauges

    def learner(self, camera: int, times: np.ndarray, size: Size, afresh: bool) -> FirstView:
        """Return a camera's first view of these `times`. If `afresh`, the caller may teach it."""
        known = self._first.get(camera)
        if known is None or not known.done:
            known = self._first[camera] = self.first_view(camera)
            source = self.scene.sources[camera]
            if not (afresh or known.done):
                own = times[pictures_at(source.times, times) >= 0]
                for time, picture in zip(own, source.read(own, size), strict=True):
                    known.at(time, picture)
                    if known.done:
                        break
        return known


@dataclass(frozen=True, eq=False)
class _Reader:
    watch: Watch
    camera: int
    gauge: Gauge
    times: np.ndarray
    corrections: Corrections

    def __call__(self, wanted: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        source, first = self.watch.scene.sources[self.camera], self.times.searchsorted(wanted[0])
        start = max(first - HISTORY, 0)
        times = self.times[start : first + len(wanted)]
        remedies = Remedies.of(self.corrections, source.name, times)
        afresh = start == 0 and not remedies.shift.any()
        view = self.watch.learner(self.camera, self.times, size, afresh)
        pictures = read_shifted(source, times, remedies.shift, size)
        steps = times.tolist(), pictures, remedies.used, remedies.shift, remedies.warps()
        for step, (time, picture, used, shift, warp) in enumerate(zip(*steps, strict=True), start):
            self.gauge.read(time, picture, view.at(time, picture), used, shift, warp)
            if step >= first:
                yield mended(picture, used, warp)
