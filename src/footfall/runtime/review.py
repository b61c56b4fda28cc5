"""Watching recorded cameras: steps that prove to have needed a correction are done again.

Readings are reviewed here, in order and in blocks of a fixed size. So the result does not depend
on the size of the chunks, or on who worked them out and when.
"""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from footfall.core.detections import Detections
from footfall.core.timeline import usual_period
from footfall.health.corrections import Corrections, differ
from footfall.health.looks import SIGHTS
from footfall.health.monitor import Monitor, evidence_for, untaught
from footfall.health.watch import Watch

BLOCK = 128
_MOST_TRIES = 3
"""Of one block: as it comes, with its pictures corrected, and with its clocks corrected too."""

type Detect = Callable[[Corrections, int], Generator[Detections]]
"""Yields chunks with their readings, under some corrections, from the first step of a block."""


class Review:
    """The watch on a run, whose steps are at `times`."""

    def __init__(self, watch: Watch, times: np.ndarray) -> None:
        self._watch, self._times, self.evidence = watch, times, evidence_for(watch)
        self._monitor = Monitor(watch.scene, watch.floor, usual_period(times))

    @property
    def _corrections(self) -> Corrections:
        return self._monitor.corrections()

    def checked(self, detect: Detect) -> Generator[Detections]:
        """Yield the detections from corrected pictures, block by block, and gather `evidence`."""
        applied, tries = self._corrections, Counter[int]()
        held, number = deque[Detections](), 0
        while number * BLOCK < len(self._times):
            with closing(detect(applied, number * BLOCK)) as chunks:
                for block in _blocks(chunks):
                    self._review(block, number, again=tries[number] > 0)
                    held.append(block)
                    tries[number] += 1
                    number += 1
                    # A fault near the end of a block is sure only in the next one.
                    if len(held) > 2:
                        yield self._released(held.popleft())
                    stale = [
                        earlier
                        for earlier, its in enumerate(held, number - len(held))
                        if tries[earlier] < _MOST_TRIES
                        and differ(applied, self._corrections, its.times)
                    ]
                    if stale or differ(
                        applied, self._corrections, self._times[number * BLOCK :][:1]
                    ):
                        break
                else:
                    break
            applied = self._corrections
            while stale and number > stale[0]:
                held.pop()
                number -= 1
        self.evidence.faults, self.evidence.corrections = self._monitor.faults(), self._corrections
        yield from map(self._released, held)

    def _review(self, block: Detections, number: int, again: bool) -> None:
        readings = block.readings
        assert readings is not None
        if not again:
            if number == 0:
                self._recognise(readings)
            self._monitor.watch(block.times, readings)
        self._monitor.check_clocks(block.times, readings)

    def _recognise(self, readings: np.ndarray) -> None:
        """Only a camera that starts on a view that is not known costs a search of the footage."""
        known = (readings["looked"] & (readings["sight"] == SIGHTS.index("sound"))).any(0)
        if self._watch.views and not (all(self._watch.taught) and known.all()):
            self.evidence.reasons += untaught(self._watch.recognise(self._times))

    def _released(self, block: Detections) -> Detections:
        assert block.readings is not None
        self.evidence.looks.add(block.times, block.readings)
        return replace(block, readings=None)


def _blocks(chunks: Iterator[Detections]) -> Iterator[Detections]:
    """Join chunks, whose size divides a block's, into blocks."""
    parts: list[Detections] = []
    for chunk in chunks:
        parts.append(chunk)
        if sum(len(part.times) for part in parts) >= BLOCK:
            yield Detections.joined(parts)
            parts = []
    if parts:
        yield Detections.joined(parts)
