"""Every check that needs boxes, in the order in which one fault would hide the next."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from footfall.calibration.clocks import estimate_clocks
from footfall.calibration.findings import Diagnosis, Finding, Measures
from footfall.calibration.geometry import repair_geometry
from footfall.calibration.observations import LEAST_BOXES, ViewObservations, agreement
from footfall.calibration.walking_speed import POSSIBLE_SPEEDS, walking_speed
from footfall.core.body import HEIGHT
from footfall.core.timeline import Timeline
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError
from footfall.scene import Scene
from footfall.scene.coverage import points_within
from footfall.scene.source import CameraSource

logger = logging.getLogger(__name__)
_CONFIDENT, _RATE = 0.7, 10.0
_WINDOWS, _WINDOW_SECONDS = 4, 60.0
_GEOMETRY_MOMENTS = 48
_POOR_SHAPE, _POOR_AGREEMENT, _SOUND = -4.0, 0.65, 0.8


def diagnose(
    scene: Scene, boxes: list[ViewBoxes], reach: float, height: float = HEIGHT
) -> Diagnosis:
    """Judge a scene by each camera's boxes, searching `reach` seconds each way for offsets.

    `height` is its people's mean height in metres.
    """
    boxes = [_sample(own, scene.timeline.time) for own in boxes]
    busy = np.unique(np.concatenate([own.times[own.step] for own in boxes]))
    moments = busy[:: len(busy) // _GEOMETRY_MOMENTS + 1]
    sparse = [ViewObservations(s, _only(boxes[n], moments)) for n, s in enumerate(scene.sources)]
    floor = points_within(scene.area, 1000) if scene.file.area else None
    sizes = [
        t.boxes_size or s.camera.size for t, s in zip(scene.file.camera, scene.sources, strict=True)
    ]
    findings, sources = repair_geometry(sparse, floor, sizes, height)

    views = list(map(ViewObservations, sources, boxes, strict=True))
    for observed in views:
        if overflow := _overflow(observed.source, observed.boxes):
            findings = [*(f for f in findings if f.camera != overflow.camera), overflow]
    late, views, offsets = estimate_clocks(views, reach)
    measures, unchecked, doubts = {}, [], []
    for view, observed in enumerate(views):
        (share, distance, count), name = agreement(views, view), observed.source.name
        measures[name] = Measures(share, distance, offsets[view])
        if len(observed.boxes) < LEAST_BOXES:
            unchecked.append(f"camera {name!r} sees too few people to be judged by")
        elif count < LEAST_BOXES:
            unchecked.append(f"camera {name!r} shares no people with another, to be compared by")
        if len(observed.boxes) >= LEAST_BOXES and observed.shape < _POOR_SHAPE:
            message = "sees people of the wrong size; check its calibration"
        elif count >= LEAST_BOXES and share < _POOR_AGREEMENT:
            message = (
                f"agrees with the others on only {share:.0%} of the people; its calibration or "
                f"theirs is rough, or has other axes, or it is more than {reach:g} s out of step"
            )
        else:
            continue
        doubts.append(Finding(name, "disagreement", message))
    # Some shift in time helps any camera that misplaces people. The true one cures it.
    for finding in late:
        if (name := str(finding.camera)) in (doubt.camera for doubt in doubts):
            measures[name] = replace(measures[name], offset=np.nan)
        else:
            findings.append(finding)
    # A camera whose picture is mirrored has mirrored axes too, but others confirm its people.
    mirrored = [f for f in mirrors(sources) if not measures[str(f.camera)].agreement > _SOUND]
    if mirrored:
        compared = [measures[str(finding.camera)].agreement >= 0 for finding in mirrored]
        names = [finding.camera for finding in mirrored]
        findings = [
            f for f in findings if f.camera not in names or f.kind in ("calibration", "swap")
        ]
        findings += [replace(f, fault=sure) for f, sure in zip(mirrored, compared, strict=True)]
    else:
        findings += doubts
    speeds = [speed for speed in map(walking_speed, views) if speed > 0]
    if speeds and not POSSIBLE_SPEEDS[0] < (speed := np.median(speeds)) < POSSIBLE_SPEEDS[1]:
        message = (
            f"brisk walkers go at {speed:.1f} m/s, where 1.2 to 1.8 is usual; "
            "the likely cause is a wrong frame rate: check fps"
        )
        findings.append(Finding(None, "rate", message))
    return Diagnosis(findings + unsure(scene.sources), measures, unchecked)


def require_sound(scene: Scene, boxes: list[ViewBoxes]) -> Diagnosis:
    """Refuse a scene that its boxes show to be wrong, and log the lesser findings."""
    diagnosis = diagnose(scene, boxes, reach=2.5)
    for fault in diagnosis.faults:
        raise FileError(scene.path, str(fault))
    for finding in diagnosis.findings:
        logger.warning("%s: %s", scene.path, finding)
    return diagnosis


def mirrors(sources: Sequence[CameraSource]) -> list[Finding]:
    """Find the cameras whose axes are the mirror image of most others', or else left-handed."""
    right = [source.camera.is_right_handed for source in sources]
    usual = 2 * sum(right) >= len(right)
    other = sources[right.index(usual)].name
    message = (
        f"has axes that are the mirror image of those of {other!r}; the likely cause is that "
        "x and y are exchanged, or that one of them runs backwards: calibrate it again"
    )
    odd = (source for source, own in zip(sources, right, strict=True) if own != usual)
    return [Finding(source.name, "mirror", message) for source in odd]


def unsure(sources: Sequence[CameraSource]) -> list[Finding]:
    """Repeat the warnings with which calibrations were saved."""
    return [
        Finding(source.name, "unsure", f"was calibrated with a warning. {' '.join(source.doubts)}")
        for source in sources
        if source.doubts
    ]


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
