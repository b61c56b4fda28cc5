"""Every check that needs boxes, in the order in which one fault would hide the next."""

import logging

import numpy as np

from footfall.calibration.clocks import mend_clocks
from footfall.calibration.findings import Diagnosis, Finding, Measures
from footfall.calibration.geometry import LEAST_BOXES, mend_geometry
from footfall.calibration.observations import ViewObservations, agreement
from footfall.calibration.walking_speed import POSSIBLE_PACES, pace
from footfall.core.timeline import Timeline
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError
from footfall.scene import Scene
from footfall.scene.coverage import points_within
from footfall.scene.source import CameraSource

logger = logging.getLogger(__name__)
_CONFIDENT = 0.7
_RATE = 10.0
_WINDOWS, _WINDOW_SECONDS = 4, 60.0
_GEOMETRY_MOMENTS = 48
_POOR_SHAPE, _POOR_AGREEMENT = -4.0, 0.35


def diagnose(scene: Scene, views: list[ViewBoxes], reach: float) -> Diagnosis:
    """Judge a scene by each camera's boxes, looking `reach` seconds each way for offsets."""
    views = [_sample(boxes, scene.timeline.time) for boxes in views]
    busy = np.unique(np.concatenate([boxes.times[boxes.look] for boxes in views]))
    moments = busy[:: len(busy) // _GEOMETRY_MOMENTS + 1]
    glimpses = [
        ViewObservations(f, _only(b, moments)) for f, b in zip(scene.sources, views, strict=True)
    ]
    floor = points_within(scene.area, 1000) if scene.file.area else None
    findings, mended = mend_geometry(glimpses, floor)

    witnesses = [
        ViewObservations(mended.get(n, source), views[n]) for n, source in enumerate(scene.sources)
    ]
    for witness in witnesses:
        if overflow := _overflow(witness.source, witness.boxes):
            findings = [*(f for f in findings if f.camera != overflow.camera), overflow]
    late, witnesses, offsets = mend_clocks(witnesses, reach)
    findings += late
    measures = {}
    for view, witness in enumerate(witnesses):
        share, distance, count = agreement(witnesses, view)
        measures[witness.source.name] = Measures(share, distance, offsets[view])
        if len(witness.boxes) >= LEAST_BOXES and witness.shape < _POOR_SHAPE:
            message = "sees people of the wrong size; check its calibration"
        elif count >= LEAST_BOXES and share < _POOR_AGREEMENT:
            message = (
                f"agrees with the others on only {share:.0%} of the people; check its calibration, "
                f"and that it is not more than {reach:g} s out of step"
            )
        else:
            continue
        findings.append(Finding(witness.source.name, "disagreement", message))
    paces = [speed for speed in map(pace, witnesses) if speed > 0]
    if paces and not POSSIBLE_PACES[0] < (speed := np.median(paces)) < POSSIBLE_PACES[1]:
        message = (
            f"brisk walkers go at {speed:.1f} m/s, where 1.2 to 1.8 is usual; "
            "the likely cause is a wrong frame rate: check fps"
        )
        findings.append(Finding(None, "rate", message))
    return Diagnosis(findings, measures)


def require_sound(scene: Scene, views: list[ViewBoxes]) -> None:
    """Refuse a scene that its boxes show to be wrong, and warn of each doubt."""
    diagnosis = diagnose(scene, views, reach=2.5)
    for fault in diagnosis.faults:
        raise FileError(scene.path, str(fault))
    for doubt in diagnosis.findings:
        logger.warning("%s: %s", scene.path, doubt)


def _overflow(source: CameraSource, boxes: ViewBoxes) -> Finding | None:
    outside = (boxes.edges[:, :2] >= source.camera.size).any(1)
    if outside.sum() < 0.05 * max(len(boxes), LEAST_BOXES * 5):
        return None
    width, height = source.camera.size
    message = (
        f"has {outside.mean():.0%} of its boxes outside its picture of {width} x {height}; "
        "the likely cause is a wrong image size: check size and boxes_size"
    )
    return Finding(source.name, "size", message, fault=True)


def _sample(boxes: ViewBoxes, span: np.ndarray) -> ViewBoxes:
    """Keep the confident boxes of a few stretches, the same ones for every camera."""
    times = boxes.times
    if len(times) > _WINDOWS * _WINDOW_SECONDS * _RATE:
        period = (np.ptp(span) - _WINDOW_SECONDS) / (_WINDOWS - 1)
        times = times[(times - span[0]) % max(period, _WINDOW_SECONDS) <= _WINDOW_SECONDS]
    if not len(times) or not len(boxes):
        return _only(boxes, times[:0])
    boxes = _only(boxes, Timeline(times, times).thinned(_RATE).time)
    return boxes[boxes.score >= min(_CONFIDENT, np.quantile(np.append(boxes.score, 1), 0.6))]


def _only(boxes: ViewBoxes, times: np.ndarray) -> ViewBoxes:
    return boxes.at(times[boxes.at(times)[1]])[0]
