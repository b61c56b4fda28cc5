"""Finding a clock that slips, from when a camera's footsteps on the floor match the others'."""

from typing import NamedTuple

import numpy as np

from footfall.calibration.clocks import parabola_peak
from footfall.core.config.health import HEALTH
from footfall.core.timeline import nearest, usual_period
from footfall.health.corrections import Remedies
from footfall.health.spells import Spells

_FAINT = 60.0
"""The length of a step's footsteps, of 127 a cell, under which they count for little."""
_LEAST_DEVIATION = 0.06
_FIRST_CAMERA = 0.8
"""The factor on the gain of retiming the first camera, whose clock is the scene's."""
_MOST_CHANGES = 4


def slip_detail(shift: float) -> str:
    """Describe a camera that shows each moment `shift` seconds after the others do."""
    return f"{abs(shift):.2f} s {'behind' if shift > 0 else 'ahead of'} the others; corrected"


class _Slip(NamedTuple):
    gain: float
    camera: int
    start: float
    shift: float


class Clocks:
    """The cameras' recent footsteps, each at the time of the camera's own clock."""

    def __init__(self, names: list[str], sees: np.ndarray) -> None:
        """`sees` is (cameras, cells)."""
        self.spells, self._sees = [Spells(name) for name in names], sees
        self._times, self._own = np.empty(0), np.empty((len(names), 0))
        self._steps = np.empty((len(names), 0, sees.shape[1]), np.int8)

    def add(self, times: np.ndarray, shifts: np.ndarray, footsteps: np.ndarray) -> None:
        """Take (cameras, steps, cells) `footsteps`, read `shifts` late, in place of any as late."""
        kept = slice(*np.searchsorted(self._times, (times[0] - HEALTH.clock.memory, times[0])))
        self._times = np.append(self._times[kept], times)
        self._own = np.hstack([self._own[:, kept], times + shifts])
        self._steps = np.hstack([self._steps[:, kept], footsteps])

    def review(self) -> None:
        """Retime the cameras that surely match better so, the clearest first."""
        if len(self._times) < 2 or not self._steps.any():
            return
        steps = np.multiply(self._steps, self._sees[:, None], dtype=np.float32)
        steps /= np.sqrt(np.vecdot(steps, steps) + _FAINT**2)[..., None]
        suspects = np.flatnonzero(self._sees.any(1))[len(self._sees) == 2 :]
        for _ in range(_MOST_CHANGES):
            shifts = [
                Remedies.of(tuple(own.corrections), own.camera, self._times).shift
                for own in self.spells
            ]
            index, known = zip(
                *map(self._at, self._own, self._times + shifts, strict=True), strict=True
            )
            placed = [own[n] * k[:, None] for own, n, k in zip(steps, index, known, strict=True)]
            everyone = sum(placed)
            slips = [self._slip(n, steps[n], everyone - placed[n], shifts[n]) for n in suspects]
            if (slip := max(filter(None, slips), default=None)) is None:
                return
            spells, start = self.spells[slip.camera], slip.start
            if spells.lasting and 0 < start - spells.faults[-1].start < HEALTH.clock.shortest:
                start = spells.faults[-1].start
            if abs(slip.shift) < HEALTH.clock.least_slip * 0.75:
                spells.end(start)
            else:
                spells.begin(start, "out-of-step", slip_detail(slip.shift), shift=slip.shift)

    def _at(self, own: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the steps nearest to times on a camera's own clock, and which are near."""
        order = np.argsort(own, kind="stable")
        index = order[nearest(own[order], wanted)]
        return index, np.abs(own[index] - wanted) < usual_period(self._times)

    def _slip(
        self, camera: int, own: np.ndarray, others: np.ndarray, shift: np.ndarray
    ) -> _Slip | None:
        """Find the stretch and the lag that gain most on the present `shift`, as CUSUM does."""
        config, times, period = HEALTH.clock, self._times, usual_period(self._times)
        others = others * self._sees[camera]
        length = np.sqrt(np.vecdot(others, others))
        products = others @ own.T / np.maximum(length, 1)[:, None]
        reach = round(config.reach / period)
        lags = shift[-1] + period * np.arange(-reach, reach + 1)
        index, known = self._at(self._own[camera], np.c_[times[:, None] + lags, times + shift])
        both = np.take_along_axis(products, index, 1) * known
        match, present, known = both[:, :-1], both[:, -1:], known[:, :-1]
        busy = np.minimum(length, 1)[:, None] * own.any(1)[index[:, :-1]] * known
        deviation = max(np.sqrt((match**2).sum() / (busy.sum() + 1)), _LEAST_DEVIATION)
        far = np.abs(lags - shift[:, None]) >= config.least_slip
        gains = (match - present) * known * far * (period / deviation)
        net = np.cumsum(np.pad(gains - config.allowance * period * busy, {0: (1, 0)}), 0)
        rises = net - np.minimum.accumulate(net)
        stop, lag = np.unravel_index(rises.argmax(), rises.shape)
        if (gain := rises[stop, lag]) < config.sure:
            return None
        start = int(net[:stop, lag].argmin())
        curve = match[start:stop].sum(0) / (busy[start:stop].sum(0) + 1 / period)
        if curve[lag] < config.least_correlation or not 0 < lag < len(lags) - 1:
            return None
        # Back to the last change, unless the time since then speaks against it.
        earlier = int(np.flatnonzero(shift[:start] != shift[start]).max(initial=-1)) + 1
        total = np.cumsum(np.pad(gains[earlier:stop, lag], (1, 0)))
        start = earlier + (int(total.argmin()) if total.min() < -config.sure / 4 else 0)
        found = lags[lag] + period * np.clip(parabola_peak(curve, int(lag)), -1, 1)
        gain *= _FIRST_CAMERA if camera == 0 else 1
        return _Slip(gain, camera, float(times[start]), round(float(found), 2))
