"""The one place where a run's readings, in order, become faults and corrections."""

import numpy as np

from footfall.core.config.health import HEALTH
from footfall.core.health import Fault
from footfall.core.timeline import usual_period
from footfall.health.clocks import Clocks
from footfall.health.corrections import Corrections, Remedies
from footfall.health.evidence import Looks
from footfall.health.looks import SIGHTS
from footfall.health.motion import Floor
from footfall.health.spells import Absences, Freezes, Sights, Spells
from footfall.health.verdict import Evidence, Reason
from footfall.health.watch import Watch
from footfall.scene import Scene

_SAME_WARP = 1e-4
_STANDING_OUT = 0.7 * 127
"""The footstep of a cell whose motion is 1, beside its surroundings."""


class Monitor:
    """Follows every camera of a scene, whose steps are about `period` seconds apart."""

    def __init__(self, scene: Scene, floor: Floor, period: float) -> None:
        self._sees, sources = floor.sees, scene.sources
        self._absences = [Absences(s.name, max(period, usual_period(s.times))) for s in sources]
        self._freezes = [Freezes(s.name) for s in sources]
        self._sights = [Sights(s.name, s.camera.size) for s in sources]
        self._clocks = Clocks([s.name for s in sources], floor.sees)

    @property
    def _corrected(self) -> list[Spells]:
        return [*self._freezes, *self._sights, *self._clocks.spells]

    def corrections(self, since: float = -np.inf) -> Corrections:
        """Return what should be done to the pictures, as far as is known, after a time."""
        return tuple(
            c for own in self._corrected for c in own.corrections[own.first_after(since) :]
        )

    def faults(self, since: float = -np.inf) -> list[Fault]:
        """Return the faults that had not ended by a time."""
        every = self._absences + self._corrected
        return [fault for own in every for fault in own.faults[own.first_after(since) :]]

    def forget(self, before: float) -> list[Fault]:
        """Drop the faults that had ended by a time, and return them."""
        return [fault for own in self._absences + self._corrected for fault in own.forget(before)]

    def watch(self, times: np.ndarray, readings: np.ndarray) -> None:
        """Take the (steps, cameras) readings of the next steps."""
        names = "present", "compared", "changed", "flickering", "walking", "people", "looked"
        columns = [readings[name].T.tolist() for name in names]
        for n, own in enumerate(zip(*columns, strict=True)):
            absences, freezes, sights = self._absences[n], self._freezes[n], self._sights[n]
            rows = enumerate(zip(times.tolist(), *own, strict=True))
            for step, (time, present, compared, changed, flicker, walking, people, looked) in rows:
                absences.step(time, present)
                if present:
                    sights.step(time, changed)
                if looked:
                    reading = readings[step, n]
                    sights.look(time, SIGHTS[reading["sight"]], reading["warp"].astype(float))
                if present:
                    sights.settle(time)
                if absences.lasting or sights.is_suspect:
                    freezes.interrupt(time)
                elif compared:
                    witnessed = walking <= HEALTH.motion.stirring and self._walks(readings[step], n)
                    freezes.step(time, flicker, walking, people > 0, witnessed)

    def _walks(self, readings: np.ndarray, camera: int) -> bool:
        """Say whether another camera sees someone walk on floor that this one sees."""
        least = HEALTH.motion.walking
        walked = readings["footsteps"][readings["walking"] > least]
        return bool(walked[:, self._sees[camera]].max(initial=0) > least * _STANDING_OUT)

    def check_clocks(self, times: np.ndarray, readings: np.ndarray) -> None:
        """Take the readings of steps that were watched, again if they have been read again."""
        if not self._sees.size:
            return
        footsteps, due = readings["footsteps"].swapaxes(0, 1).copy(), self.corrections(times[0])
        for n, spells in enumerate(self._sights):
            right = Remedies.of(due, spells.camera, times)
            misplaced = np.abs(readings["applied"][:, n] - right.warp).max((1, 2)) > _SAME_WARP
            footsteps[n, ~right.used | misplaced] = 0
        self._clocks.add(times, readings["shift"].T, footsteps)
        self._clocks.review()


def evidence_for(watch: Watch) -> Evidence:
    """Return the evidence of a run that has not begun."""
    names = [source.name for source in watch.scene.sources]
    views = dict(zip(names, watch.floor.outlines(), strict=True))
    return Evidence(
        watch.scene, views, Looks(names), knows_light=bool(watch.views), sitting=watch.sitting
    )


def untaught(cameras: list[str]) -> list[Reason]:
    """Return a reason for each camera whose view the model does not know."""
    text = "camera {!r} shows a view that the model was not taught"
    return [Reason("doubtful", text.format(name)) for name in cameras]
