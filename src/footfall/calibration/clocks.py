"""Finding cameras that are out of step, from when their people best match the others'."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from footfall.calibration.findings import Finding
from footfall.calibration.observations import ViewObservations
from footfall.calibration.walking_speed import USUAL_SPEED, walking_speed
from footfall.core.timeline import pictures_at

_MOMENTS, _LEAST_MOMENTS = 160, 12
_PARTS = 4
_NEIGHBOURS = 3
_COMMON_RATES = (1, 2, 3, 4, 5, 6, 7, 7.5, 8, 10, 12, 12.5, 15, 20, 24, 25, 29.97, 30, 50, 60)
_SURE = 4.0
"""Standard errors by which another clock must beat the given one."""
_LEAST_GAIN, _DECISIVE_GAIN = 0.02, 0.5
"""As shares of the support under the better clock."""
_TOLERABLE_OFFSET, _TOLERABLE_DRIFT = 0.14, 0.3


class _Estimate(NamedTuple):
    gain: float
    finding: Finding | None
    corrected: ViewObservations
    offset: float


def estimate_clocks(
    views: list[ViewObservations], reach: float
) -> tuple[list[Finding], list[ViewObservations], list[float]]:
    """Find time offsets of up to `reach` seconds, wrong rates and drift, the clearest first.

    Returns the findings, the views in step, and the seconds to add to each clock.
    """
    views, findings = list(views), []
    offsets, open_views = [np.nan] * len(views), list(range(len(views)))
    while open_views:
        estimates = {view: v for view in open_views if (v := _estimate(views, view, reach))}
        if len(views) == len(estimates) == 2:
            offsets, open_views = [0.0, 0.0], [_to_blame(views, estimates)]
            estimates = {view: estimates[view] for view in open_views}
        for view, estimate in estimates.items():
            offsets[view] = estimate.offset
        view = max(estimates, key=lambda view: estimates[view].gain, default=-1)
        if view < 0 or (finding := estimates[view].finding) is None:
            break
        findings.append(finding)
        views[view] = estimates[view].corrected
        open_views.remove(view)
    return findings, views, offsets


def _to_blame(views: list[ViewObservations], estimates: dict[int, _Estimate]) -> int:
    """Of two cameras either could be wrong. The first one's clock is the scene's, if it is sane."""
    rated = [view for view, v in estimates.items() if v.finding and v.finding.kind == "rate"]
    return max(
        rated, key=lambda view: abs(np.log(walking_speed(views[view]) / USUAL_SPEED)), default=1
    )


def _estimate(views: list[ViewObservations], view: int, reach: float) -> _Estimate | None:
    own, others = views[view], _neighbours(views, view)
    if not others or len(own.boxes.times) < _LEAST_MOMENTS:
        return None
    busy = others[0].boxes.times[np.unique(others[0].boxes.step)]
    moments = busy[np.unique(np.linspace(0, len(busy) - 1, _MOMENTS).astype(int))]

    def support(stamped: np.ndarray) -> np.ndarray:
        """Return the support for (clocks, moments), given as this camera would stamp them."""
        theirs = np.tile(moments, len(stamped))
        total = sum(other.compare(theirs, own, stamped.ravel())[0] for other in others)
        present = pictures_at(own.boxes.times, stamped.ravel()) >= 0
        return np.where(present, total, np.nan).reshape(stamped.shape)

    step = float(np.median(np.diff(own.boxes.times)))
    shifts = np.arange(-(reach // step), reach // step + 1) * step
    shifted = support(moments - shifts[:, None])
    given, source = shifted[len(shifts) // 2], own.source
    if (_mean(shifted) <= 0).all():
        return None
    best, gain = _better(shifted, given)
    offset = shifts[best] + step * parabola_peak(_mean(shifted), best)

    claimed = np.ptp(source.numbers) / np.ptp(source.times)
    zero = source.times[0] - source.numbers[0] / claimed
    rates = np.array([rate for rate in _COMMON_RATES if abs(rate / claimed - 1) > 5e-4])
    rated = support(zero + (moments - zero) * rates[:, None] / claimed)
    choice, rate_gain = _better(rated, given)
    if rate_gain > gain and _better(rated[[choice]], shifted[best])[1]:
        message = f"has a wrong frame rate, {claimed:.4g}: set its fps = {rates[choice]:g}"
        times = zero + (own.boxes.times - zero) * claimed / rates[choice]
        finding = Finding(source.name, "rate", message, rate_gain > _DECISIVE_GAIN)
        return _Estimate(rate_gain, finding, own.retimed(times), 0.0)

    parts = np.array_split(np.arange(len(moments)), _PARTS)
    rivals = (_better(shifted[:, part], shifted[best, part]) for part in parts)
    local = np.array([rival if surely else best for rival, surely in rivals])
    peaks = np.array([_mean(shifted[:, part]).argmax() for part in parts])
    if np.ptp(shifts[local]) > max(_TOLERABLE_DRIFT, 1.5 * step) and _is_trend(peaks):
        middles = [moments[part].mean() for part in parts]
        course = ", ".join(f"{shifts[n]:+.2f} s at {t:.0f} s" for n, t in zip(local, middles))  # noqa: B905
        finding = Finding(source.name, "drift", f"has a clock that drifts; it needs {course}")
        times = own.boxes.times + np.interp(own.boxes.times, middles, shifts[local])
        return _Estimate(max(gain, _LEAST_GAIN), finding, own.retimed(np.sort(times)), offset)
    if not gain or abs(offset) < _TOLERABLE_OFFSET:
        return _Estimate(0.0, None, own, offset)
    names = ", ".join(repr(other.source.name) for other in others)
    message = f"is out of step with {names}: add {offset:+.2f} s to its offset"
    # Cameras may be placed by their files' times, which an offset replaces and does not add to.
    placed = {other.source.name: other.source.offset for other in others}
    if source.offset or any(placed.values()):
        placed[source.name] = source.offset + offset
        message += ", so set offset = " + ", ".join(f"{v:.2f} for {k!r}" for k, v in placed.items())
    finding = Finding(source.name, "offset", message, gain > _DECISIVE_GAIN and abs(offset) > 1)
    return _Estimate(gain, finding, own.retimed(own.boxes.times + shifts[best]), offset)


def _is_trend(values: np.ndarray) -> bool:
    """Say whether values go one way throughout, and would still without any one of them."""
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    rests = [np.ptp(np.delete(values, n)) for n in range(len(values))]
    return bool((steps >= 0).all() and min(rests) >= np.ptp(values) / 4)


def _neighbours(views: list[ViewObservations], view: int) -> list[ViewObservations]:
    """Return the few views that see most of this one's people."""
    own = views[view]
    others = [v for v in views if v is not own and v.plausible.sum() >= _LEAST_MOMENTS]
    shared = Counter({other: other.source.sees(own.some_places).sum() for other in others})
    return [other for other, count in shared.most_common(_NEIGHBOURS) if count >= _LEAST_MOMENTS]


def _mean(supports: np.ndarray) -> np.ndarray:
    """Average each row over its known moments, drawn towards nothing if they are few."""
    return np.nansum(supports, 1) / ((~np.isnan(supports)).sum(1) + _LEAST_MOMENTS / 2)


def _better(supports: np.ndarray, given: np.ndarray) -> tuple[int, float]:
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
    return best, 0.0


def parabola_peak(values: np.ndarray, top: int) -> float:
    """Return where between samples a parabola through the top would peak."""
    if not 0 < top < len(values) - 1:
        return 0.0
    low, middle, high = values[top - 1 : top + 2]
    return float((high - low) / max(2 * (2 * middle - low - high), 1e-9))
