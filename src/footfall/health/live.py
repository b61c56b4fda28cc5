"""The watch on live cameras, which can correct only the pictures that are still to come."""

import logging
import math
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from footfall.core.config.health import HEALTH
from footfall.core.detections import Detections
from footfall.core.health import Fault, Health, Verdict
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.health.corrections import Corrections, Remedies, mended
from footfall.health.gauges import Gauges
from footfall.health.monitor import Monitor, evidence_for, untaught
from footfall.health.recognition import check_views
from footfall.health.verdict import Evidence, judge
from footfall.health.watch import Watch
from footfall.io.health import write_health
from footfall.scene import Scene

logger = logging.getLogger(__name__)
_CLOCKS, _VERDICT, _SAVE, _MEMORY = 6.0, 10.0, 60.0, 3600.0
"""Seconds between two checks of the clocks, two verdicts and two savings, and of evidence kept."""
_MOST_FAULTS = 2000
"""Of those that ended before that."""
_PROBES = 3
"""Pictures, a second apart, by which each view is recognised at the start."""


class LiveWatch:
    """Takes each step's pictures, then its detections, and then the rows that become final."""

    def __init__(
        self,
        scene: Scene,
        references: Mapping[str, np.ndarray],
        period: float,
        cause: Callable[[str], str],
    ) -> None:
        """Steps are `period` seconds apart. `cause` says why the camera of a name is away."""
        self._scene, self._period, self._watch = scene, period, Watch(scene, references)
        floor, cameras = self._watch.floor, range(len(scene.sources))
        self._gauges, self._monitor = Gauges(scene, floor), Monitor(scene, floor, period)
        self._views = [self._watch.first_view(n, retry=True) for n in cameras]
        self._delayed = [deque[tuple[float, np.ndarray | None]]() for _ in cameras]
        self._probes: list[Sequence[np.ndarray | None]] | None = [] if self._watch.views else None
        self._evidence, self._unchecked = evidence_for(self._watch), list[tuple]()
        self._remedies = self._looked_up(())
        self._health, self._judged, self._probed = Health(), -math.inf, -math.inf
        self._cause, self._causes = cause, dict[tuple[str, float], str]()
        self._past = deque[Fault](maxlen=_MOST_FAULTS)

    def pictures(
        self, time: float, given: Mapping[str, np.ndarray]
    ) -> dict[str, np.ndarray | None]:
        """Return each camera's picture corrected. The others wait for a camera that is late."""
        self._recognise(time, found := [given.get(name) for name in self._evidence.views])
        remedies, ready = self._remedies[1], []
        latest = max(shift for _, shift, _ in remedies)
        for n, (picture, (used, shift, warp)) in enumerate(zip(found, remedies, strict=True)):
            waiting, wanted = self._delayed[n], time + shift - latest
            waiting.append((time, picture))
            while len(waiting) > 1 and abs(waiting[1][0] - wanted) <= abs(waiting[0][0] - wanted):
                waiting.popleft()
            taken, picture = waiting[0]
            picture = picture if abs(taken - wanted) <= self._period else None
            view = self._views[n].at(time, picture)
            self._gauges.each[n].read(time, picture, view, used, taken - time, warp)
            ready.append(mended(picture, used, warp))
        return dict(zip(self._evidence.views, ready, strict=True))

    def detected(self, found: Detections) -> None:
        """Take the detections of the next step."""
        times, readings = found.times, self._gauges.readings(found)
        self._monitor.watch(times, readings)
        self._evidence.looks.add(times, readings)
        self._unchecked.append((times, readings))
        if times[-1] >= self._unchecked[0][0][0] + _CLOCKS:
            steps, readings = map(np.concatenate, zip(*self._unchecked, strict=True))
            self._monitor.check_clocks(steps, readings)
            self._evidence.period = float(np.diff(steps).mean())
            self._unchecked.clear()
        if (lasting := self._monitor.corrections(since=times[-1])) != self._remedies[0]:
            self._remedies = self._looked_up(lasting)

    def health(self, tracks: Tracks, until: float) -> Health:
        """Take the rows up to `until`, and return the health of the last minutes."""
        evidence, since = self._evidence, max(until - HEALTH.verdict.window, 0)
        evidence.ends.add(tracks)
        faults = [self._explained(fault) for fault in self._monitor.faults(since)]
        if faults != evidence.faults or until >= self._judged + _VERDICT:
            for fault in (fault for fault in faults if fault not in evidence.faults):
                if fault.end == math.inf and fault.state != "absent":  # Streams tell of that.
                    logger.warning("%s", fault)
            self._forget(until - _MEMORY)
            evidence.faults, self._judged = faults, until
            self._health = self._judge(evidence, since, until)
        return self._health

    def whole(self, until: float) -> Health:
        """Return the faults of the run so far, and the verdict on its last hour."""
        faults = list(map(self._explained, self._monitor.faults()))
        hour = self._judge(replace(self._evidence, faults=faults), max(until - _MEMORY, 0), until)
        return replace(hour, faults=tuple(sorted([*self._past, *faults], key=lambda f: f.start)))

    def _forget(self, before: float) -> None:
        self._evidence.looks.forget(before)
        self._evidence.ends.forget(before)
        for fault in self._monitor.forget(before):
            self._past.append(self._explained(fault))
            self._causes.pop(fault[:2], None)

    def _judge(self, evidence: Evidence, start: float, until: float) -> Health:
        end = max(until, start + self._period)
        return judge(evidence, start, end, np.array([[0, end]]))

    def _explained(self, fault: Fault) -> Fault:
        if fault.state != "absent":
            return fault
        if fault.end == math.inf:
            self._causes[fault[:2]] = self._cause(fault.camera)
        return fault._replace(detail=self._causes.get(fault[:2]) or fault.detail)

    def _looked_up(self, lasting: Corrections) -> tuple[Corrections, list[tuple]]:
        ever = np.array([np.finfo(float).max])
        found = (Remedies.of(lasting, source.name, ever) for source in self._scene.sources)
        return lasting, [(own.used[0], own.shift[0], own.warps()[0]) for own in found]

    def _recognise(self, time: float, found: Sequence[np.ndarray | None]) -> None:
        if self._probes is None or time < self._probed + 1 or all(p is None for p in found):
            return
        self._probed = time
        self._probes.append(found)
        if len(self._probes) == _PROBES:
            pictures = [
                [p for p in own if p is not None] for own in zip(*self._probes, strict=True)
            ]
            self._probes = None
            new = check_views(self._scene, self._watch.views, pictures)
            self._evidence.reasons += untaught(new)


@contextmanager
def kept_health(
    watch: LiveWatch, folder: Path | str | None
) -> Iterator[Callable[[Tracks, float], Health]]:
    """Yield `watch.health`, made to log each change of trust and to keep the files in `folder`."""
    last, reached, written = Health(), 0.0, -math.inf

    def write() -> Verdict:
        whole = watch.whole(reached)
        if folder is not None:
            write_health(Path(folder), whole, 0, reached)
        return whole.verdict

    def health(tracks: Tracks, until: float) -> Health:
        nonlocal last, reached, written
        now, reached = watch.health(tracks, until), until
        if changed := now.verdict.trust != last.verdict.trust:
            logger.warning("%s", now.verdict)
        if folder is not None and (changed or now.faults != last.faults or until > written + _SAVE):
            write()
            written = until
        last = now
        return now

    try:
        yield health
    finally:
        if reached and not isinstance(sys.exception(), FootfallError):
            logger.info("%s", write())
