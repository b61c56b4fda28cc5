"""When cameras report: which moments become frames, and when all that will come for one is in."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from footfall.core.timeline import RATE_SLACK
from footfall.errors import FootfallError

_AWAY = 1.0
"""Seconds beyond its period for which a silent camera is still waited for."""


@dataclass
class _Camera:
    time: float
    period: float
    heard: float
    """The latest time of any camera when this one last reported."""
    call: int


class ReportClock:
    """Frames come at the rate of the quickest camera. `period` is taken for one not yet known."""

    def __init__(self, period: float) -> None:
        self.now = self.last_frame = -math.inf
        self._period, self._cameras, self._calls = period, dict[str, _Camera](), 0
        self._awaited: list[_Camera] = []

    def check(self, time: float, names: Collection[str]) -> None:
        """Refuse a time that is not later than these cameras' last."""
        for name in names:
            if name in self._cameras and time <= (last := self._cameras[name].time):
                cause = f"time must go forwards, and {time} follows {last} for camera {name!r}"
                raise FootfallError(cause)
        if not names and time < self.now:
            raise FootfallError(f"time must go forwards, and {time} follows {self.now}")

    def report(self, time: float, names: Collection[str]) -> bool:
        """Note that these cameras report together, and say whether their time is a new frame."""
        self.now, self._calls = max(self.now, time), self._calls + 1
        known = [self._cameras[name] for name in names if name in self._cameras]
        period = min((time - camera.time for camera in known), default=self._period)
        # One that came with these last time, and not now, is missing and not late.
        together = {camera.call for camera in known}
        for name in names:
            own = time - self._cameras[name].time if name in self._cameras else self._period
            self._cameras[name] = _Camera(time, own, self.now, self._calls)
        self._awaited = [
            camera
            for camera in self._cameras.values()
            if names and camera.call != self._calls and camera.call not in together
            if self.now - camera.heard <= min(camera.period, _AWAY) + _AWAY
        ]
        if is_frame := time >= self.last_frame + RATE_SLACK * period:
            self.last_frame = time
        return is_frame

    @property
    def complete(self) -> float:
        """The time up to which no camera is likely to bring a nearer picture."""
        return min((c.time + min(c.period, _AWAY) / 2 for c in self._awaited), default=math.inf)
