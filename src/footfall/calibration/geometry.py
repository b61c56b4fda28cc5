"""Naming a mistake in the calibrations, by trying each common one undone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from footfall.calibration.findings import Finding, Kind
from footfall.calibration.observations import ViewObservations, agreement
from footfall.geometry.camera import Size
from footfall.geometry.parameters import Calibration
from footfall.scene.placement import impossibility, reread
from footfall.scene.source import CameraSource

LEAST_BOXES = 20
_COMMON_SIZES = (
    (320, 240), (352, 288), (640, 360), (640, 480), (720, 480), (720, 576), (768, 576), (800, 600),
    (960, 540), (1024, 768), (1280, 720), (1280, 960), (1920, 1080), (2560, 1440), (2688, 1520),
    (3840, 2160),
)  # fmt: skip
_SOUND_SHAPE, _SOUND_AGREEMENT = -1.0, 0.8
_FAIR_SHAPE, _ABSURD_SHAPE = -2.5, -5.0
_NOTABLE = 0.8
"""Log odds a box that a repair must gain for a warning, and from the other views for a fault."""


class _Repair(NamedTuple):
    kind: Kind
    mistake: str
    changed: dict[int, ViewObservations]


def repair_geometry(
    views: list[ViewObservations], floor: np.ndarray | None
) -> tuple[list[Finding], dict[int, CameraSource]]:
    """Make the best repair until none helps; return what was wrong, and the corrected sources."""
    views, findings, corrected = list(views), [], {}
    for _ in views:
        gains = [(*_gain(views, repair), repair) for repair in _repairs(views, floor)]
        shape, support, best = max(gains, key=lambda gain: sum(gain[:2]), default=(0, 0, None))
        if best is None or shape + support < _NOTABLE:
            break
        own = views[next(iter(best.changed))]
        # One view alone could be of children, or of people behind desks.
        absurd = own.shape < _ABSURD_SHAPE or bool(impossibility(own.source, floor))
        effect = "disagrees with the others" if support > shape else "sees people of the wrong size"
        message = f"{effect}; the likely cause is {best.mistake}"
        findings.append(Finding(own.source.name, best.kind, message, support > _NOTABLE or absurd))
        for view, observed in best.changed.items():
            views[view], corrected[view] = observed, observed.source
    return findings, corrected


def _gain(views: list[ViewObservations], repair: _Repair) -> tuple[float, float]:
    """Return what a repair adds, a box, by the people's sizes and by the other views' support."""
    repaired = [repair.changed.get(view, observed) for view, observed in enumerate(views)]
    shape = sum(repaired[view].shape - views[view].shape for view in repair.changed)
    return shape, sum(_support(repaired, v) - _support(views, v) for v in repair.changed)


def _support(views: list[ViewObservations], view: int) -> float:
    own, others, times = views[view], views[:view] + views[view + 1 :], views[view].boxes.times
    totals = sorted(own.compare(times, other, times)[0].sum() for other in others)
    # The best two, so that a camera with few neighbours is judged like one with many.
    return float(np.mean(totals[-2:] or 0)) / max(len(own.boxes), 1)


def _repairs(views: list[ViewObservations], floor: np.ndarray | None) -> Iterator[_Repair]:
    for view, own in enumerate(views):
        sound = own.shape > _SOUND_SHAPE and agreement(views, view)[0] > _SOUND_AGREEMENT
        for repair in () if sound or len(own.boxes) < LEAST_BOXES else _repairs_of(views, view):
            changed = repair.changed.values()
            if all(v.shape > _FAIR_SHAPE and not impossibility(v.source, floor) for v in changed):
                yield repair


def _repairs_of(views: list[ViewObservations], view: int) -> Iterator[_Repair]:
    own = views[view]
    source, calibration = own.source, own.source.calibration
    for mistake, other in reread(source):
        yield _Repair("calibration", mistake, {view: ViewObservations(other, own.boxes)})
    scaled = np.outer((1 / 4, 1 / 3, 1 / 2, 2, 3, 4), calibration.size).round().astype(int)
    for width, height in sorted(
        {*_COMMON_SIZES, *map(tuple, scaled.tolist())} - {calibration.size}
    ):
        resized = _recalibrated(own, replace(calibration, size=(width, height)), source.camera.size)
        mistake = f"a wrong image size: set size = [{width}, {height}], or check boxes_size"
        yield _Repair("size", mistake, {view: resized})
    for number, rival in enumerate(views):
        if number != view:
            mistake = f"swapped cameras: it and {rival.source.name!r} have each other's calibration"
            changed = {view: _borrowing(own, rival.source), number: _borrowing(rival, source)}
            yield _Repair("swap", mistake, changed)


def _borrowing(own: ViewObservations, lender: CameraSource) -> ViewObservations:
    size = own.source.camera.size if own.source.footage else lender.camera.size
    return _recalibrated(own, lender.calibration, size)


def _recalibrated(own: ViewObservations, calibration: Calibration, size: Size) -> ViewObservations:
    camera = calibration.camera(size)
    return replace(own, source=replace(own.source, calibration=calibration, camera=camera))
