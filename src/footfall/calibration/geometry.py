"""Naming a mistake in the calibrations, by trying each common one undone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from footfall.calibration.findings import Finding, Kind
from footfall.calibration.observations import ViewObservations, agreement
from footfall.geometry.camera import Size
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
"""Log odds a box that a repair must gain to be a doubt, and from the other views to be a fault."""


class _Repair(NamedTuple):
    kind: Kind
    mistake: str
    changed: dict[int, ViewObservations]


def mend_geometry(
    witnesses: list[ViewObservations], floor: np.ndarray | None
) -> tuple[list[Finding], dict[int, CameraSource]]:
    """Make the best repair until none helps; return what was wrong, and the mended feeds."""
    witnesses, findings, mended = list(witnesses), [], {}
    for _ in witnesses:
        gains = {
            number: (_gain(witnesses, repair), repair)
            for number, repair in enumerate(_repairs(witnesses, floor))
        }
        if not gains:
            break
        (shape, support), best = max(gains.values(), key=lambda pair: sum(pair[0]))
        if shape + support < _NOTABLE:
            break
        view = next(iter(best.changed))
        # One view alone could be of children, or of people behind desks.
        absurd = witnesses[view].shape < _ABSURD_SHAPE or impossibility(
            witnesses[view].source, floor
        )
        sure = support > _NOTABLE or bool(absurd)
        effect = "disagrees with the others" if support > shape else "sees people of the wrong size"
        message = f"{effect}; the likely cause is {best.mistake}"
        findings.append(Finding(witnesses[view].source.name, best.kind, message, sure))
        for view, witness in best.changed.items():
            witnesses[view], mended[view] = witness, witness.source
    return findings, mended


def _gain(witnesses: list[ViewObservations], repair: _Repair) -> tuple[float, float]:
    """Return what a repair adds, a box, by the people's sizes and by the other views' support."""
    repaired = [repair.changed.get(view, witness) for view, witness in enumerate(witnesses)]
    shape = sum(repaired[view].shape - witnesses[view].shape for view in repair.changed)
    return shape, sum(_support(repaired, v) - _support(witnesses, v) for v in repair.changed)


def _support(witnesses: list[ViewObservations], view: int) -> float:
    own, others = witnesses[view], witnesses[:view] + witnesses[view + 1 :]
    looks, times = np.arange(len(own.boxes.times)), own.boxes.times
    totals = sorted(np.nansum(own.support(looks, other, other.looks_at(times))) for other in others)
    # The best two, so that a camera with few neighbours is judged like one with many.
    return float(np.mean(totals[-2:] or 0)) / max(len(own.boxes), 1)


def _repairs(witnesses: list[ViewObservations], floor: np.ndarray | None) -> Iterator[_Repair]:
    suspects = [
        view
        for view, witness in enumerate(witnesses)
        if len(witness.boxes) >= LEAST_BOXES
        and not (witness.shape > _SOUND_SHAPE and agreement(witnesses, view)[0] > _SOUND_AGREEMENT)
    ]
    for view in suspects:
        for repair in _repairs_of(witnesses, view):
            if all(
                witness.shape > _FAIR_SHAPE and not impossibility(witness.source, floor)
                for witness in repair.changed.values()
            ):
                yield repair


def _repairs_of(witnesses: list[ViewObservations], view: int) -> Iterator[_Repair]:
    own = witnesses[view]
    source, calibration = own.source, own.source.calibration
    for mistake, other in reread(source):
        yield _Repair("calibration", mistake, {view: ViewObservations(other, own.boxes)})
    for width, height in _other_sizes(calibration.size):
        resized = replace(calibration, size=(width, height))
        other = replace(source, calibration=resized, camera=resized.camera(source.camera.size))
        mistake = f"a wrong image size: set size = [{width}, {height}], or check boxes_size"
        yield _Repair("size", mistake, {view: ViewObservations(other, own.boxes)})
    for number, rival in enumerate(witnesses):
        if number != view:
            mistake = f"swapped cameras: it and {rival.source.name!r} have each other's calibration"
            changed = {view: _borrowing(own, rival.source), number: _borrowing(rival, source)}
            yield _Repair("swap", mistake, changed)


def _other_sizes(size: Size) -> list[Size]:
    scaled = [(round(size[0] * k), round(size[1] * k)) for k in (1 / 4, 1 / 3, 1 / 2, 2, 3, 4)]
    return sorted({*_COMMON_SIZES, *scaled} - {size})


def _borrowing(witness: ViewObservations, lender: CameraSource) -> ViewObservations:
    size = witness.source.camera.size if witness.source.footage else lender.camera.size
    camera = lender.calibration.camera(size)
    return ViewObservations(
        replace(witness.source, calibration=lender.calibration, camera=camera), witness.boxes
    )
