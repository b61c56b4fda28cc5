"""From the evidence of a run to one word, and its reasons."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from footfall.core.config.health import HEALTH
from footfall.core.health import TRUSTS, Fault, Health, Trust, Verdict
from footfall.core.timeline import within_stretches
from footfall.health.corrections import Corrections
from footfall.health.evidence import Ends, Looks, Unlike
from footfall.scene import Scene

_LEAST_MINUTES = 0.5
"""Of people being tracked, under which one broken track would say too much."""


class Reason(NamedTuple):
    trust: Trust
    text: str


class Teaching(NamedTuple):
    """What came of checking the network against the teacher."""

    agreement: float | None = None
    """The F1, from 0 to 1, of the network that tracked, by the teacher's people."""
    unavailable: str | None = None
    """Why the teacher could not be had."""
    new_model: str | None = None
    """The file of a model that was taught from this footage."""


@dataclass(eq=False)
class Evidence:
    """All that a run has gathered."""

    scene: Scene
    views: dict[str, shapely.Geometry]
    """The floor that each camera sees."""
    looks: Looks
    ends: Ends = field(default_factory=Ends)
    period: float = 0.0
    """The usual seconds between two steps."""
    faults: list[Fault] = field(default_factory=list)
    corrections: Corrections = ()
    """What was done to the pictures. `corrected_scene` does the same for the teacher."""
    knows_light: bool = False
    """Whether the looks were held against what was taught."""
    sitting: float = 1.0
    """The share of the people who stayed in one place in the footage that was taught."""
    teaching: Teaching = Teaching()
    reasons: list[Reason] = field(default_factory=list)
    """Any that are found elsewhere."""

    def unlike(self) -> list[Unlike]:
        """Return how unlike the taught footage each camera's was, stretch by stretch."""
        return self.looks.unlike() if self.knows_light else []

    def unfamiliar(self, start: float = -np.inf) -> list[Unlike]:
        """Return the stretches unlike what was taught, of the cameras that have more than a few."""
        every = [one for one in self.unlike() if one.end > start]
        stretches = Counter(one.camera for one in every)
        strange = Counter(one.camera for one in every if one.value > 1)
        many = {n for n in strange if strange[n] > HEALTH.verdict.unlike * stretches[n]}
        return [one for one in every if one.value > 1 and one.camera in many]

    def to_check(self, times: np.ndarray) -> np.ndarray:
        """Mark the increasing `times` at which only the teacher can vouch for the network."""
        marked = np.zeros(len(times), bool)
        for one in self.unfamiliar():
            marked[slice(*times.searchsorted((one.start, one.end)))] = True
        return marked


def judge(evidence: Evidence, start: float, end: float, watched: np.ndarray) -> Health:
    """Judge the time from `start` to `end`, of which the (n, 2) stretches `watched` have tracks."""
    faults = sorted(
        (fault for fault in evidence.faults if fault.start < end and fault.end > start),
        key=lambda fault: fault.start,
    )
    area = evidence.scene.reported
    floor = shapely.union_all(list(evidence.views.values())).intersection(area)
    edges, shares = Health(evidence.views, tuple(faults)).unseen_shares(area)
    edges = np.r_[start, edges.clip(start, end), end]
    seen = np.diff(edges) * (1 - np.r_[0, shares, 0][: len(edges) - 1])
    clock = partial(np.interp, xp=edges, fp=np.r_[0, seen.cumsum()])
    accuracy = _Accuracy(evidence, evidence.ends.in_mid_floor(floor, watched, faults), clock)
    measures, reasons = accuracy.during(start, end)
    if _trust(reasons) != "poor":
        reasons += accuracy.worst_stretch(start, end)
    unseen = measures["unseen"] = max(float(1 - seen.sum() / (end - start)), 0)
    text = f"no sound camera saw {unseen:.0%} of the floor and the time"
    reasons += _graded(unseen, HEALTH.verdict.unseen, text)
    reasons += _of_faults(faults, start, end)
    unlike = [one for one in evidence.unlike() if one.end > start]
    if unlike:
        measures["unlike"] = max(one.value for one in unlike)
    if evidence.teaching.agreement is not None:
        measures["teacher"] = evidence.teaching.agreement
    reasons += [*_of_teaching(evidence.teaching, evidence.unfamiliar(start)), *evidence.reasons]
    reasons.sort(key=lambda reason: -TRUSTS.index(reason.trust))
    verdict = Verdict(_trust(reasons), tuple(reason.text for reason in reasons))
    return Health(evidence.views, tuple(faults), verdict, measures)


class _Accuracy:
    """The signs of mistakes. A count is lessened by its standard error before it is graded."""

    def __init__(self, evidence: Evidence, broken: np.ndarray, clock: Callable) -> None:
        """`clock` turns times into seconds of sight, which pass only for floor that is seen."""
        self._cameras, self._broken, self._clock = evidence.looks.cameras, broken, clock
        self._spans, self._motionless = evidence.ends.spans, evidence.ends.motionless
        self._sitting = evidence.sitting
        self._times, self._looks = evidence.looks.columns()
        self._detections, self._period = evidence.ends.detections(), evidence.period

    def during(self, start: float, end: float) -> tuple[dict[str, float], list[Reason]]:
        """Return the measures of a stretch of time, and what is wrong with them."""
        limits, reasons = HEALTH.verdict, list[Reason]()
        lengths = np.diff(self._clock(self._spans.clip(start, end)))
        tracked = lengths.sum() / 60
        minutes = max(tracked, _LEAST_MINUTES)
        broken = int(within_stretches(self._broken, np.array([[start, end]])).sum())
        text = f"{broken} tracks begin or end in mid-floor, in {minutes:.1f} minutes of people"
        reasons += _graded(_surely(broken) / minutes, limits.broken, text)
        measures = {"broken": broken / minutes}
        if tracked:
            share = measures["motionless"] = lengths[self._motionless].sum() / lengths.sum()
            text = f"{share:.0%} of the people never move, and may not be people"
            reasons += _graded(share - 2 * self._sitting, limits.motionless, text)
        if tracked and self._period:
            steps = 60 * tracked / self._period + np.count_nonzero(lengths)
            during = slice(*self._detections[:, 0].searchsorted((start - 0.5, end + 0.5)))
            share = measures["undetected"] = max(1 - self._detections[during, 1].sum() / steps, 0)
            text = f"people go undetected for {share:.0%} of the time that they are tracked"
            reasons += _graded(share * tracked / minutes, limits.undetected, text)
        looks = self._looks[slice(*self._times.searchsorted((start, end)))]
        expected, confirmed, found, missed = looks[..., :4].sum(0, dtype=float).T
        if figures := (found + missed).sum():
            share = measures["missed"] = missed.sum() / figures
            text = f"nobody was found at {share:.0%} of the figures that move in the pictures"
            reasons += _graded(_surely(missed.sum()) / figures, limits.missed, text)
        if expected.any():
            denied, expected = expected - confirmed, expected.clip(1)
            worst = int(np.argmax(_surely(denied) / expected))
            share = measures["unconfirmed"] = denied[worst] / expected[worst]
            text = (
                f"camera {self._cameras[worst]!r} shows no movement at {share:.0%} of the people "
                "who were found to move in its view"
            )
            reasons += _graded(_surely(denied[worst]) / expected[worst], limits.unconfirmed, text)
        return measures, reasons

    def worst_stretch(self, start: float, end: float) -> list[Reason]:
        """Say so if parts of a long run are poor, which the whole would hide."""
        cuts = np.linspace(start, end, int((end - start) // HEALTH.verdict.window) + 1)
        parts = [(span, self.during(*span)[1]) for span in pairwise(cuts)]
        if not (poor := [part for part in parts if _trust(part[1]) == "poor"]):
            return []
        (first, last), reasons = poor[0]
        cause = next(reason.text for reason in reasons if reason.trust == "poor")
        text = f"{len(poor)} of {len(parts)} stretches are poor; from {first:.0f} to {last:.0f} s"
        return [Reason("doubtful", f"{text}, {cause}")]


def _of_faults(faults: Sequence[Fault], start: float, end: float) -> Iterator[Reason]:
    seconds, lost = defaultdict[tuple[str, str], float](float), defaultdict[str, float](float)
    for fault in faults:
        length = min(fault.end, end) - max(fault.start, start)
        seconds[fault.camera, fault.state] += length
        lost[fault.camera] += length * fault.left_out
    for fault in {(fault.camera, fault.state): fault for fault in faults}.values():
        length = seconds[fault.camera, fault.state]
        text = f"camera {fault.camera!r} was {fault.state.replace('-', ' ')} for {length:.0f} s"
        if not fault.left_out:
            yield Reason("good", f"{text}: {fault.detail}")
        else:
            is_long = lost[fault.camera] > HEALTH.verdict.left_out * (end - start)
            yield Reason("doubtful" if is_long else "good", f"{text}, and was left out")


def _of_teaching(teaching: Teaching, unfamiliar: Sequence[Unlike]) -> Iterator[Reason]:
    """Other light is no fault, but only the teacher can vouch for the network in it."""
    names = sorted({one.camera for one in unfamiliar})
    if teaching.agreement is not None:
        text = f"the network agrees with the teacher on {teaching.agreement:.0%} of the people"
        yield from _graded(1 - teaching.agreement, HEALTH.verdict.teacher, text) or [
            Reason("good", text)
        ]
    elif names or teaching.unavailable:
        cameras = f" of {', '.join(map(repr, names))}" if names else ""
        text = f"the footage{cameras} is unlike what was taught, and was not checked"
        cause = (
            teaching.unavailable and f", as the teacher could not be had: {teaching.unavailable}"
        )
        yield Reason("doubtful", text + (cause or " against the teacher"))
    if teaching.new_model:
        yield Reason("good", f"a new model was taught from this footage: {teaching.new_model}")


def _surely(count: float | np.ndarray) -> float | np.ndarray:
    return count - np.sqrt(count)


def _graded(value: float | np.ndarray, limits: tuple[float, float], text: str) -> list[Reason]:
    level = sum(bool(value >= limit) for limit in limits)
    return [Reason(TRUSTS[level], text)] if level else []


def _trust(reasons: Sequence[Reason]) -> Trust:
    return max((reason.trust for reason in reasons), key=TRUSTS.index, default="good")
