"""Feeding the counter from live cameras, whose tracking has a thread of its own."""

import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from queue import Empty, Queue
from typing import Protocol

import numpy as np

from footfall.core.health import Health
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.scene.live import Live
from footfall.service.live.counter import LiveCounter

logger = logging.getLogger(__name__)
WIDEST_PICTURE = 960
_TICK, _MOST_WAITING = 0.25, 1000
_ENDED, _BEHIND = "the cameras' streams have ended", "tracking is not keeping up"
_STALL = 4.0
"""Seconds beyond the lag with no rows, after which the machine is not keeping up."""
_LAST_ROWS = 8.0
"""Seconds that a stop waits for the rows that are still to come."""


class Update(Protocol):
    """What `footfall.follow` yields."""

    @property
    def tracks(self) -> Tracks: ...
    @property
    def until(self) -> float: ...
    @property
    def start(self) -> datetime: ...
    @property
    def health(self) -> Health: ...


def picture(live: Live, camera: str) -> np.ndarray | None:
    """Return the latest picture of the camera of this name, if it has one."""
    return next((s.latest(WIDEST_PICTURE) for s in live.streams if s.name == camera), None)


def count_live(
    counter: LiveCounter, live: Live, updates: Iterable[Update], lag: float, stop: threading.Event
) -> None:
    """Count the `updates` of the cameras `live` until `stop` is set, even if they end before."""
    feed = _Feed(counter, live, updates, lag)
    try:
        while not (stop.is_set() or feed.ended):
            feed.take()
    finally:
        live.stop()
    if not stop.is_set():
        logger.warning("The cameras' streams have ended; the service stays up")
        counter.end(_ENDED, {stream.name: ("ended", "") for stream in live.streams})
        while not stop.wait(_TICK):
            counter.pause(_ENDED)
    deadline = time.monotonic() + _LAST_ROWS
    with suppress(FootfallError):  # Such as that no camera had answered by then.
        while not feed.ended and time.monotonic() < deadline:
            feed.take()


class _Feed:
    """Hands the tracking thread's updates to the counter, so that neither waits for the other."""

    def __init__(
        self, counter: LiveCounter, live: Live, updates: Iterable[Update], lag: float
    ) -> None:
        self._counter, self._live, self._patience = counter, live, lag + _STALL
        self._queue = Queue[Update | BaseException | None](_MOST_WAITING)
        self._until = self._heard = 0.0
        self.begun = self.ended = False
        threading.Thread(target=self._track, args=[updates], daemon=True).start()

    def take(self) -> None:
        """Count the next update, or say why none has come. Tracking's errors are raised here."""
        counter, streams = self._counter, self._live.streams
        try:
            update = self._queue.get(timeout=_TICK)
        except Empty:
            if not self.begun:
                away = {stream.name: ("absent", stream.cause) for stream in streams if stream.fault}
                counter.pause("the service is starting", away)
            elif time.monotonic() > self._heard + self._patience:
                counter.pause(_BEHIND)
            return
        if isinstance(update, BaseException):
            raise update
        if update is None:
            self.ended = True
            return
        if not self.begun:
            counter.begin(self._live.scene(), self._live.fps)
        elif update.until > self._until + self._patience:
            counter.pause(_BEHIND)
        self.begun, self._until, self._heard = True, update.until, time.monotonic()
        sizes = {stream.name: list(stream.size) for stream in streams if stream.size}
        counter.ledger.note(sizes=counter.ledger.meta.get("sizes", {}) | sizes)
        counter.add(update.tracks, update.until, update.start, update.health)

    def _track(self, updates: Iterable[Update]) -> None:
        try:
            for update in updates:
                self._queue.put(update)
            self._queue.put(None)
        except BaseException as error:
            self._queue.put(error)
