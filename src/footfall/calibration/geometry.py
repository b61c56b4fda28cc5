"""Naming a mistake in the calibrations, by trying each common one undone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from footfall.calibration.findings import Finding, Kind
from footfall.calibration.observations import LEAST_BOXES, ViewObservations, agreement
from footfall.core.body import HEIGHT
from footfall.geometry.camera import Size
from footfall.geometry.parameters import Calibration, principal_point, stated_size
from footfall.scene.placement import impossibility, reread
from footfall.scene.source import CameraSource

_COMMON_SIZES = (
    (320, 240), (352, 288), (640, 360), (640, 480), (720, 480), (720, 576), (768, 576), (800, 600),
    (960, 540), (1024, 768), (1280, 720), (1280, 960), (1920, 1080), (2560, 1440), (2688, 1520),
    (3840, 2160),
)  # fmt: skip
_SOUND_SHAPE, _SOUND_AGREEMENT = -1.0, 0.8
_FAIR_SHAPE, _ABSURD_SHAPE = -2.5, -5.0
_REPAIRED_AGREEMENT = 0.7
_STATURES = 0.85, 1.19
"""People's heights, over what is expected, that are no sign of a wrong scale. Boxes are loose."""
_ALIKE = 0.13
"""The log of the factor by which right cameras' measures of the same people may differ."""
_TURN = 1.5
"""Degrees between the turns that are tried: about the width of the peak in support."""
_NOTABLE = 0.8
"""Log odds a box that a repair must gain for a warning, and from the other views for a fault."""


class _Repair(NamedTuple):
    kind: Kind
    mistake: str
    changed: dict[int, ViewObservations]


def repair_geometry(
    views: list[ViewObservations],
    floor: np.ndarray | None,
    boxes_sizes: Sequence[Size],
    height: float = HEIGHT,
) -> tuple[list[Finding], list[CameraSource]]:
    """Make the best repair until none helps; return what was wrong, and the corrected sources.

    `boxes_sizes` are the sizes that the scene says each camera's boxes were found at. The sources
    are scaled so that people of the mean `height` are of the usual one.
    """
    views, findings = [view.rescaled(HEIGHT / height) for view in views], []
    for _ in views:
        repairs = [*_whole_scale(views, height), *_repairs(views, floor, boxes_sizes)]
        gains = [(*_gain(views, repair), repair) for repair in repairs]
        gains = [gain for gain in gains if _explains(views, *gain)]
        shape, support, best = max(gains, key=lambda gain: sum(gain[:2]), default=(0, 0, None))
        if best is None or shape + support < _NOTABLE:
            break
        own = views[next(iter(best.changed))]
        # One view alone could be of children, or of people behind desks.
        absurd = own.shape < _ABSURD_SHAPE or bool(impossibility(own.source, floor))
        effect = "disagrees with the others" if support > shape else "sees people of the wrong size"
        message = f"{effect}; the likely cause is {best.mistake}"
        if best.kind == "scale" and len(best.changed) == len(views):
            findings.append(Finding(None, best.kind, best.mistake))
        else:
            fault = best.kind != "turn" and (support > _NOTABLE or absurd)
            findings.append(Finding(own.source.name, best.kind, message, fault))
        views = _repaired(views, best)
    return findings, [view.source for view in views]


def _repaired(views: list[ViewObservations], repair: _Repair) -> list[ViewObservations]:
    return [repair.changed.get(view, observed) for view, observed in enumerate(views)]


def _explains(views: list[ViewObservations], shape: float, support: float, repair: _Repair) -> bool:
    """Some size, scale or turn helps any rough calibration. The true one cures it."""
    if repair.kind not in ("size", "scale", "turn") or shape + support < _NOTABLE:
        return True
    share = agreement(_repaired(views, repair), next(iter(repair.changed)))[0]
    return not share < _REPAIRED_AGREEMENT


def _whole_scale(views: list[ViewObservations], height: float) -> Iterator[_Repair]:
    """Yield a repair if every camera sees people equally much too tall, or too short."""
    known = np.log([view.stature / HEIGHT for view in views if view.stature > 0])
    if not len(known) or np.abs(known - np.median(known)).max() > _ALIKE:
        return
    if not _STATURES[0] < (factor := float(np.exp(np.median(known)))) < _STATURES[1]:
        mistake = (
            f"people come out {height * factor:.2f} m tall in every view, and not about "
            f"{height:g} m; the likely cause is a wrong scale, with lengths {factor:.2f} times "
            "what they should be: calibrate again, or give --height if people are that tall"
        )
        if abs(np.log(factor)) < 1:  # More is a matter of units.
            yield _Repair(
                "scale", mistake, {n: v.rescaled(1 / factor) for n, v in enumerate(views)}
            )


def _gain(views: list[ViewObservations], repair: _Repair) -> tuple[float, float]:
    """Return what a repair adds, a box, by the people's sizes and by the other views' support."""
    repaired = _repaired(views, repair)
    shape = sum(repaired[view].shape - views[view].shape for view in repair.changed)
    return shape, sum(_support(repaired, v) - _support(views, v) for v in repair.changed)


def _support(views: list[ViewObservations], view: int) -> float:
    own, others, times = views[view], views[:view] + views[view + 1 :], views[view].boxes.times
    totals = sorted(own.compare(times, v, times)[0].sum() if own.overlaps(v) else 0 for v in others)
    # The best two, so that a camera with few neighbours is judged like one with many.
    return float(np.mean(totals[-2:] or 0)) / max(len(own.boxes), 1)


def _repairs(
    views: list[ViewObservations], floor: np.ndarray | None, sizes: Sequence[Size]
) -> Iterator[_Repair]:
    for view, own in enumerate(views):
        sound = own.shape > _SOUND_SHAPE and agreement(views, view)[0] > _SOUND_AGREEMENT
        if sound or len(own.boxes) < LEAST_BOXES:
            continue
        for repair in chain(
            _misread(views, view),
            _resized(own, view, sizes[view]),
            _rescaled(views, view),
            _turned(views, view),
        ):
            changed = repair.changed.values()
            if all(v.shape > _FAIR_SHAPE and not impossibility(v.source, floor) for v in changed):
                yield repair


def _misread(views: list[ViewObservations], view: int) -> Iterator[_Repair]:
    own = views[view]
    for mistake, other in reread(own.source):
        yield _Repair("calibration", mistake, {view: ViewObservations(other, own.boxes)})
    for number, rival in enumerate(views):
        if number != view:
            mistake = f"swapped cameras: it and {rival.source.name!r} have each other's calibration"
            changed = {view: _borrowing(own, rival.source), number: _borrowing(rival, own.source)}
            yield _Repair("swap", mistake, changed)


def _resized(own: ViewObservations, view: int, boxes_size: Size) -> Iterator[_Repair]:
    """Yield other sizes for the calibration and for the boxes, where there is a sign of one."""
    calibration, shown = own.source.calibration, own.source.camera.size
    stated, centre = stated_size(calibration.parts), principal_point(calibration.parts)

    def others(size: Size) -> list[Size]:
        scaled = np.outer((1 / 4, 1 / 3, 1 / 2, 2, 3, 4), size).round().astype(int)
        return sorted({*_COMMON_SIZES, *map(tuple, scaled.tolist()), stated or size} - {size})

    def off_centre(size: Size) -> float:
        return 0.0 if centre is None else np.abs(centre / size - 0.5).max()

    for size in others(calibration.size):
        # With a homography alone, nothing but the people speaks for a size.
        unknown = centre is None and stated is None
        if unknown or size == stated or off_centre(size) < off_centre(calibration.size) - 0.03:
            mistake = "a wrong image size: set size = [{}, {}]".format(*size)
            resized = _recalibrated(own, replace(calibration, size=size), shown)
            yield _Repair("size", mistake, {view: resized})
    reach = own.boxes.edges[:, 2:].max(0) / shown * boxes_size
    middles = (own.boxes.edges[:, :2] + own.boxes.edges[:, 2:]) / 2
    beyond = (middles > shown).mean(0) > 0.005
    for size in others(boxes_size) if own.source.boxes is not None else ():
        if (np.greater(size, boxes_size) & ~beyond).any():
            continue  # Boxes from a larger picture would overflow this one.
        if (reach < np.add(size, 2)).all() and (reach > np.multiply(size, 0.9)).any():
            mistake = "a wrong image size: set boxes_size = [{}, {}]".format(*size)
            # Boxes that are too small for a camera fit one for a larger picture.
            width, height = np.multiply(calibration.size, boxes_size) // size
            resized = _recalibrated(own, replace(calibration, size=(width, height)), shown)
            yield _Repair("size", mistake, {view: resized})


def _rescaled(views: list[ViewObservations], view: int) -> Iterator[_Repair]:
    """Yield scales about that by which it sees people taller than the other cameras do."""
    own = views[view]
    others = [other.stature for other in views if other is not own and other.stature > 0]
    if not others or not own.stature > 0:
        return
    # Of two groups of cameras, the one that sees people at an odder height is the wrong one.
    if abs(np.log(own.stature / HEIGHT)) < abs(np.log(np.median(others) / HEIGHT)):
        return
    for change in np.log(own.stature / np.median(others)) + np.linspace(-_ALIKE, _ALIKE, 9):
        if _ALIKE < abs(change) < 1:
            mistake = f"a wrong scale: its lengths are {np.exp(change):.2f} times the others'"
            yield _Repair("scale", mistake, {view: own.rescaled(np.exp(-change))})


def _turned(views: list[ViewObservations], view: int) -> Iterator[_Repair]:
    """Yield the best small tilt and pan. With no such rival, a scale or a clock gets the blame."""
    if not agreement(views, view)[2]:
        return

    def worth(degrees: np.ndarray) -> float:
        own = views[view].turned(degrees)
        return own.shape + _support([*views[:view], own, *views[view + 1 :]], view)

    best = np.zeros(3)
    for steps in (np.arange(-5, 6) * _TURN, np.array([-0.5, 0, 0.5]) * _TURN):
        for axis in np.eye(2, 3):
            best = max(best + np.outer(steps, axis), key=worth)
    if (angle := np.linalg.norm(best)) >= _TURN:
        mistake = f"a knock or a rough calibration, by about {angle:.0f} degrees: calibrate again"
        yield _Repair("turn", mistake, {view: views[view].turned(best)})


def _borrowing(own: ViewObservations, lender: CameraSource) -> ViewObservations:
    size = own.source.camera.size if own.source.footage else lender.camera.size
    return _recalibrated(own, lender.calibration, size)


def _recalibrated(own: ViewObservations, calibration: Calibration, size: Size) -> ViewObservations:
    camera = calibration.camera(size)
    return replace(own, source=replace(own.source, calibration=calibration, camera=camera))
