"""The end of a recorded run: which time it lost, and its verdict."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from footfall.core.detections import Detections
from footfall.core.health import Health
from footfall.core.recording import Recording
from footfall.core.timeline import Timeline, nearest, stretches, usual_period, within_stretches
from footfall.core.tracks import Tracks
from footfall.errors import FileError
from footfall.health.verdict import Evidence, judge

logger = logging.getLogger(__name__)
_MOST_WARNINGS = 5


class Outcome:
    """Sees the detections and the tracks of a `timeline` go by."""

    def __init__(self, evidence: Evidence, timeline: Timeline) -> None:
        self.evidence, self._frames = evidence, timeline.time
        self._steps: list[tuple[np.ndarray, np.ndarray | None]] = []
        last = self._frames[-1] + (usual_period(self._frames) or 1)
        self.span = float(self._frames[0]), float(last)

    def detections(self, chunks: Iterable[Detections]) -> Iterator[Detections]:
        """Pass the chunks on."""
        for chunk in chunks:
            self._steps.append((chunk.times, chunk.blind))
            yield chunk

    def tracks(self, pieces: Iterable[Tracks]) -> Iterator[Tracks]:
        """Pass the rows on."""
        for piece in pieces:
            self.evidence.ends.add(piece)
            yield piece

    def lost(self) -> np.ndarray:
        """Mark the frames that lie in a long stretch of steps with no sound picture."""
        times, blind = map(np.concatenate, zip(*self._steps, strict=True))
        if blind.all():
            faults = [fault for fault in self.evidence.faults if fault.state != "absent"]
            cause = f"can be used: {faults[0]}" if faults else "can be decoded"
            raise FileError(self.evidence.scene.path, f"no picture of these frames {cause}")
        seen = within_stretches(self._frames, stretches(times[~blind]))
        return blind[nearest(times, self._frames)] & ~seen

    def judged(self, recording: Recording) -> Health:
        """Return the health of the whole run, and warn of its first faults."""
        start, end = self.span
        self.evidence.period = usual_period(np.concatenate([times for times, _ in self._steps]))
        health = judge(self.evidence, start, end, recording.time)
        faults = [f._replace(start=max(f.start, start), end=min(f.end, end)) for f in health.faults]
        # The footage's own gaps were warned of as it was read.
        notable = [fault for fault in faults if fault.state != "absent"]
        for fault in notable[:_MOST_WARNINGS]:
            logger.warning("%s", fault)
        if len(notable) > _MOST_WARNINGS:
            logger.warning("health.csv has all %d of the cameras' faults", len(faults))
        return replace(health, faults=tuple(faults))
