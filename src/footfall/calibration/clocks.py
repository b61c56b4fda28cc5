"""Finding cameras that are out of step, from when their people best match the others'."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from footfall.calibration.findings import Finding
from footfall.calibration.observations import ViewObservations
from footfall.calibration.walking_speed import USUAL_PACE, pace

_MOMENTS = 160
_LEAST_MOMENTS = 12
_PARTS = 4
_NEIGHBOURS = 3
_COMMON_RATES = (1, 2, 3, 4, 5, 6, 7, 7.5, 8, 10, 12, 12.5, 15, 20, 24, 25, 29.97, 30, 50, 60)
_SURE = 4.0
"""Standard errors by which another clock must beat the given one."""
_LEAST_GAIN, _DECISIVE_GAIN = 0.02, 0.5
"""As shares of the support under the better clock."""
_TOLERABLE_OFFSET, _TOLERABLE_DRIFT = 0.14, 0.3


class _Verdict(NamedTuple):
    gain: float
    finding: Finding | None
    mended: ViewObservations
    offset: float


def mend_clocks(
    witnesses: list[ViewObservations], reach: float
) -> tuple[list[Finding], list[ViewObservations], list[float]]:
    """Return what was wrong, the witnesses in step, and the offsets, up to `reach` seconds."""
    witnesses, findings = list(witnesses), []
    offsets, open_views = [np.nan] * len(witnesses), list(range(len(witnesses)))
    while open_views:
        verdicts = {view: v for view in open_views if (v := _judge(witnesses, view, reach))}
        if len(witnesses) == len(verdicts) == 2:
            offsets, open_views = [0.0, 0.0], [_to_blame(witnesses, verdicts)]
            verdicts = {view: verdicts[view] for view in open_views}
        for view, verdict in verdicts.items():
            offsets[view] = verdict.offset
        view = max(verdicts, key=lambda view: verdicts[view].gain, default=-1)
        if view < 0 or (finding := verdicts[view].finding) is None:
            break
        findings.append(finding)
        witnesses[view] = verdicts[view].mended
        open_views.remove(view)
    return findings, witnesses, offsets


def _to_blame(witnesses: list[ViewObservations], verdicts: dict[int, _Verdict]) -> int:
    """Of two cameras either could be wrong. The first one's clock is the scene's, if it is sane."""
    rated = [view for view, v in verdicts.items() if v.finding and v.finding.kind == "rate"]
    return max(rated, key=lambda view: abs(np.log(pace(witnesses[view]) / USUAL_PACE)), default=1)


def _judge(witnesses: list[ViewObservations], view: int, reach: float) -> _Verdict | None:
    own, others = witnesses[view], _neighbours(witnesses, view)
    if not others or len(own.boxes.times) < _LEAST_MOMENTS:
        return None
    busy = others[0].boxes.times[np.unique(others[0].boxes.look)]
    moments = busy[np.unique(np.linspace(0, len(busy) - 1, _MOMENTS).astype(int))]

    def support(stamped: np.ndarray) -> np.ndarray:
        """Weigh each row of (clocks, moments): what this camera would call those moments."""
        looks, total = own.looks_at(stamped.ravel()), np.zeros(stamped.size)
        for other in others:
            theirs = np.tile(other.looks_at(moments), len(stamped))
            total += np.nan_to_num(other.support(theirs, own, looks))
        return np.where(looks >= 0, total, np.nan).reshape(stamped.shape)

    step = float(np.median(np.diff(own.boxes.times)))
    shifts = np.arange(-(reach // step), reach // step + 1) * step
    shifted = support(moments - shifts[:, None])
    given, source = shifted[len(shifts) // 2], own.source
    if (_mean(shifted) <= 0).all():
        return None
    best, gain = _better(shifted, given)
    offset = shifts[best] + step * _peak(_mean(shifted), best)

    claimed = np.ptp(source.numbers) / np.ptp(source.times)
    zero = source.times[0] - source.numbers[0] / claimed
    rates = np.array([rate for rate in _COMMON_RATES if abs(rate / claimed - 1) > 5e-4])
    rated = support(zero + (moments - zero) * rates[:, None] / claimed)
    choice, rate_gain = _better(rated, given)
    if rate_gain > gain and _better(rated[[choice]], shifted[best])[1]:
        message = f"has a wrong frame rate, {claimed:.4g}: set its fps = {rates[choice]:g}"
        times = zero + (own.boxes.times - zero) * claimed / rates[choice]
        finding = Finding(source.name, "rate", message, rate_gain > _DECISIVE_GAIN)
        return _Verdict(rate_gain, finding, _retimed(own, times), 0.0)

    parts = np.array_split(np.arange(len(moments)), _PARTS)
    local = np.array([_better(shifted[:, part], shifted[best, part], best)[0] for part in parts])
    if np.ptp(shifts[local]) > max(_TOLERABLE_DRIFT, 1.5 * step):
        middles = [moments[part].mean() for part in parts]
        course = ", ".join(f"{shifts[n]:+.2f} s at {t:.0f} s" for n, t in zip(local, middles))  # noqa: B905
        finding = Finding(source.name, "drift", f"has a clock that drifts; it needs {course}")
        times = own.boxes.times + np.interp(own.boxes.times, middles, shifts[local])
        return _Verdict(max(gain, _LEAST_GAIN), finding, _retimed(own, np.sort(times)), offset)
    if not gain or abs(offset) < _TOLERABLE_OFFSET:
        return _Verdict(0.0, None, own, offset)
    names = ", ".join(repr(other.source.name) for other in others)
    message = f"is out of step with {names}: add {offset:+.2f} s to its offset"
    finding = Finding(source.name, "offset", message, gain > _DECISIVE_GAIN and abs(offset) > 1)
    return _Verdict(gain, finding, _retimed(own, own.boxes.times + shifts[best]), offset)


def _neighbours(witnesses: list[ViewObservations], view: int) -> list[ViewObservations]:
    """Return the few views that see most of this one's people."""
    own = witnesses[view]
    places = own.places[own.lifelike][:: max(len(own.places) // 200, 1)]
    shared = {
        other: other.source.sees(places).sum()
        for other in witnesses
        if other is not own and other.lifelike.sum() >= _LEAST_MOMENTS
    }
    ranked = sorted(shared, key=lambda other: -shared[other])
    return [other for other in ranked[:_NEIGHBOURS] if shared[other] >= _LEAST_MOMENTS]


def _mean(supports: np.ndarray) -> np.ndarray:
    """Average each row over its known moments, drawn towards nothing if they are few."""
    return np.nansum(supports, 1) / ((~np.isnan(supports)).sum(1) + _LEAST_MOMENTS / 2)


def _better(
    supports: np.ndarray, given: np.ndarray, default: int | None = None
) -> tuple[int, float]:
    """Return the best row, and the share of its support that it surely gains on `given`, or 0."""
    best = int(np.argmax(_mean(supports)))
    known = ~np.isnan(supports[best])
    # Where the given clock has no picture, it would have done as it does elsewhere.
    usual = np.nansum(given) / max((~np.isnan(given)).sum(), 1)
    gains = (supports[best] - np.where(np.isnan(given), usual, given))[known]
    if known.sum() >= _LEAST_MOMENTS and gains.mean() > _SURE * gains.std() / np.sqrt(len(gains)):
        share = float(gains.mean() / supports[best, known].mean())
        if share > _LEAST_GAIN:
            return best, share
    return best if default is None else default, 0.0


def _peak(values: np.ndarray, top: int) -> float:
    """Return where between samples a parabola through the top would peak."""
    if not 0 < top < len(values) - 1:
        return 0.0
    low, middle, high = values[top - 1 : top + 2]
    return float((high - low) / max(2 * (2 * middle - low - high), 1e-9))


def _retimed(witness: ViewObservations, times: np.ndarray) -> ViewObservations:
    return ViewObservations(witness.source, replace(witness.boxes, times=times))
