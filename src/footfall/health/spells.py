"""From one camera's readings, in order, to the stretches in which it is not sound.

A fault is sure only some time after it has begun, so each start and end is set back.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from footfall.core.config.health import HEALTH
from footfall.core.health import Fault, State
from footfall.geometry.camera import Size
from footfall.health.corrections import Correction
from footfall.health.edges import look_size
from footfall.health.looks import Sight
from footfall.health.registration import UNMOVED, apart

DETAILS: dict[State, str] = {
    "absent": "no picture",
    "black": "the picture is black",
    "frozen": "the picture does not change",
    "covered": "much or all of the view is hidden",
    "blurred": "the picture is out of focus",
    "moved": "it shows another view, or has turned too far to be corrected",
}


class Spells:
    """A camera's faults of one kind, which never overlap, and the correction of each."""

    def __init__(self, camera: str) -> None:
        self.camera = camera
        self.faults: list[Fault] = []
        self.corrections: list[Correction] = []

    @property
    def lasting(self) -> State | None:
        """The state of the fault that has not ended, if there is one."""
        return self.faults[-1].state if self.faults and self.faults[-1].end == math.inf else None

    def first_after(self, time: float) -> int:
        """Return the number of the first fault that ends after `time`."""
        return bisect_right(self.faults, time, key=lambda fault: fault.end)

    def forget(self, before: float) -> list[Fault]:
        """Drop the faults that had ended by a time, and return them."""
        old = self.faults[: (count := self.first_after(before))]
        del self.faults[:count], self.corrections[:count]
        return old

    def begin(self, time: float, state: State, detail: str = "", **remedy: object) -> None:
        """End any fault, and begin one. With no `remedy`, the camera is left out."""
        self.end(time)
        fault = Fault(self.camera, time, math.inf, state, detail or DETAILS[state])
        self.faults.append(fault)
        self.corrections.append(Correction(*fault[:3], fault.left_out, **cast(dict, remedy)))

    def end(self, time: float) -> None:
        """Have no fault from `time` on."""
        while self.faults and self.faults[-1].start >= time:
            del self.faults[-1], self.corrections[-1]
        if self.faults and self.faults[-1].end > time:
            self.faults[-1] = self.faults[-1]._replace(end=time)
            self.corrections[-1] = self.corrections[-1]._replace(end=time)


class Absences(Spells):
    """Time with no picture, be there steps in it or none."""

    def __init__(self, camera: str, period: float) -> None:
        """`period` is the usual seconds between two of its pictures, or two steps if longer."""
        super().__init__(camera)
        self._period, self._due = period, math.nan
        self._least = max(HEALTH.fault.absent, 3 * period)

    def step(self, time: float, present: bool) -> None:
        """Take the next step."""
        self._due = time if math.isnan(self._due) else self._due
        if time - self._due >= self._least and not self.lasting:
            self.begin(self._due, "absent")
        if present:
            self.end(time)
            self.until(time)

    def until(self, time: float) -> None:
        """Take it that there were pictures from the last step up to `time`."""
        self._due = time + self._period


class Freezes(Spells):
    """A still picture alone is no fault: an encoder repeats an empty room exactly."""

    def __init__(self, camera: str) -> None:
        super().__init__(camera)
        self._still: _Stillness | None = None
        self._last, self._noise, self._walking = math.nan, 0.0, math.nan

    def step(
        self, time: float, flickering: float, walking: float, people: bool, witnessed: bool
    ) -> None:
        """Take a step's reading, and whether other cameras see someone walk in this one's view."""
        config, still = HEALTH.fault, self._still
        seconds = 0.0 if math.isnan(self._last) else min(time - self._last, 1.0)
        moves, flickers = walking > HEALTH.motion.stirring, flickering > config.still
        if still is None and not moves and (not flickers or witnessed):
            still = self._still = _Stillness(time - seconds, self._walking, self._noise > 0.5)
        elif still is not None and moves:
            still = self._still = None
            self.end(time)
        self._last, self._walking = time, walking
        self._noise += (flickers - self._noise) / 16
        if still is None:
            return
        still.witnessed += seconds * witnessed
        still.dead += seconds * (not flickers)
        still.peopled += seconds * (people and not flickers)
        # A keyframe or a printed clock flickers now and then, and a sensor all the time.
        still.flickered = still.flickered + seconds if flickers else 0
        if self.lasting and still.flickered > config.frozen > still.witnessed:
            self.end(time - still.flickered)
        if not self.lasting and still.is_frozen(time - still.start):
            self.begin(still.start, "frozen")
        elif not self.lasting and still.flickered > config.frozen and not witnessed:
            self._still = None

    def interrupt(self, time: float) -> None:
        """Start afresh, as the camera has no picture or a fault of another kind."""
        self.end(time)
        self._still, self._walking, self._last = None, 0.0, time


@dataclass
class _Stillness:
    """Seconds of each kind since nothing has moved in a picture."""

    start: float
    walking: float
    """How much someone moved just before; NaN at the start of a run."""
    noisy: bool
    witnessed: float = 0.0
    dead: float = 0.0
    peopled: float = 0.0
    flickered: float = 0.0

    def is_frozen(self, seconds: float) -> bool:
        config = HEALTH.fault
        if self.dead < seconds / 2:  # Whoever the others see may be behind a shelf.
            return False
        if self.witnessed >= config.frozen or (self.noisy and self.dead > config.frozen_and_empty):
            return True
        if math.isnan(self.walking):
            return self.peopled >= config.frozen_from_the_start
        return self.walking > HEALTH.motion.walking and self.peopled >= max(
            config.frozen, seconds / 2
        )


@dataclass
class _Suspicion:
    start: float
    sight: Sight
    warps: list[np.ndarray] = field(default_factory=list)


class Sights(Spells):
    """What the looks find. A change counts once two looks in a row agree on it."""

    def __init__(self, camera: str, size: Size) -> None:
        super().__init__(camera)
        self._size, self._look = size, look_size(size)
        self._sight, self._warp = cast(Sight, "sound"), UNMOVED
        self._suspicion: _Suspicion | None = None
        self._turn = -math.inf, math.nan
        """The greatest change of the picture since the last look, and its time."""

    @property
    def is_suspect(self) -> bool:
        """Whether the last look found the picture to be of no use."""
        return (self._suspicion.sight if self._suspicion else self._sight) != "sound"

    def step(self, time: float, changed: float) -> None:
        """Take the share of the picture that changed at this step."""
        if changed > self._turn[0]:
            self._turn = changed, time

    def look(self, time: float, sight: Sight, warp: np.ndarray) -> None:
        """Take a look at this step."""
        (_, since), self._turn = self._turn, (-math.inf, math.nan)
        if sight == "unrecognised":
            sight, warp = "sound", self._warp
        self.settle(since)
        old = self._suspicion
        if self._is_same(sight, warp, self._sight, self._warp):
            self._suspicion = None
        elif old and self._is_same(sight, warp, old.sight, old.warps[-1]):
            old.warps.append(warp)
        else:  # A hand on the lens may look like several faults in turn.
            goes_on = old and "sound" not in (old.sight, sight)
            start = old.start if old and (goes_on or self._sight == "sound") else since
            self._suspicion = _Suspicion(start, sight, [warp])
            self._suspicion.warps *= 2 if goes_on and self._sight == "sound" else 1
        self.settle(time)

    def settle(self, time: float) -> None:
        """Accept a change that has lasted long enough by `time`."""
        if (new := self._suspicion) is None or len(new.warps) < 2:
            return None
        least = HEALTH.fault.black if new.sight == "black" else HEALTH.fault.other
        if time - new.start < least and not (new.sight == "sound" != self._sight):
            return None
        self._sight, self._suspicion = new.sight, None
        if new.sight != "sound":
            return self.begin(new.start, cast(State, new.sight))
        self._warp = np.mean(new.warps, 0, dtype=float)
        if apart(self._warp, UNMOVED, self._look) < 0.75 * HEALTH.look.nudge:
            self._warp = UNMOVED
            return self.end(new.start)
        detail = f"moved by {apart(self._warp, UNMOVED, self._size):.0f} pixels; corrected"
        return self.begin(new.start, "nudged", detail, warp=tuple(self._warp.ravel().tolist()))

    def _is_same(self, sight: Sight, warp: np.ndarray, other: Sight, its: np.ndarray) -> bool:
        return sight == other and (
            sight != "sound" or apart(warp, its, self._look) < HEALTH.look.nudge
        )
