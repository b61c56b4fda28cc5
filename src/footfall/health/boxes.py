"""The faults that show in a camera's boxes, with no pictures to look at."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from footfall.calibration.findings import Diagnosis
from footfall.core.config.health import HEALTH
from footfall.core.health import Fault
from footfall.core.timeline import stretches, usual_period
from footfall.core.view_boxes import ViewBoxes
from footfall.health.clocks import slip_detail
from footfall.health.spells import DETAILS, Absences
from footfall.health.verdict import Reason
from footfall.scene import Scene
from footfall.scene.source import CameraSource


def absences(source: CameraSource, times: np.ndarray) -> list[Fault]:
    """Return the stretches, within the steps at `times`, in which nobody was looked for."""
    period = max(map(usual_period, [times, *source.examined[:1]]))
    spans = np.concatenate([stretches(own) for own in source.examined if len(own)])
    spans = spans[(spans[:, 1] >= times[0]) & (spans[:, 0] <= times[-1])].clip(*times[[0, -1]])
    found, reached = Absences(source.name, period), -np.inf
    found.step(float(times[0]), False)
    for first, last in sorted(spans.tolist()):
        if first > reached:
            found.step(first, True)
        found.until(reached := max(reached, last))
    found.step(float(times[-1]), reached >= times[-1])
    return found.faults


def without_freezes(
    scene: Scene, views: Sequence[ViewBoxes]
) -> tuple[list[ViewBoxes], list[Fault]]:
    """Leave out the pictures whose boxes all stop at once, and then repeat to the last digit."""
    kept, faults = [], []
    for source, boxes in zip(scene.sources, views, strict=True):
        sound = np.ones(len(boxes.times), bool)
        for first, stop in _repeats(boxes, alone=len(views) == 1):
            end = boxes.times[stop] if stop < len(sound) else np.inf
            faults.append(Fault(source.name, boxes.times[first], end, "frozen", DETAILS["frozen"]))
            sound[first:stop] = False
        if not sound.all():
            rows = boxes[sound[boxes.step]]
            boxes = replace(rows, times=boxes.times[sound], step=(sound.cumsum() - 1)[rows.step])
        kept.append(boxes)
    return kept, faults


def _repeats(boxes: ViewBoxes, alone: bool) -> Iterator[tuple[int, int]]:
    """Yield each long run's first repeated step, and the step after its last."""
    count = np.bincount(boxes.step, minlength=len(boxes.times))
    sums = np.bincount(boxes.step, boxes.edges @ np.sqrt([2, 3, 5, 7]), len(count))
    same = (np.diff(sums) == 0) & (count[1:] > alone)
    for first, stop in np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2):
        if first and boxes.times[stop] - boxes.times[first] >= HEALTH.fault.frozen:
            before, after = (boxes.edges[boxes.step == step] for step in (first - 1, first))
            if len(before) and not (before[:, None] == after).all(2).any():
                yield first + 1, stop + 1


def retimed(
    scene: Scene, views: Sequence[ViewBoxes], diagnosis: Diagnosis
) -> tuple[list[ViewBoxes], list[Fault], list[Reason]]:
    """Put right the clocks that a diagnosis finds to be out, and give its other findings."""
    views, names = list(views), [source.name for source in scene.sources]
    faults, reasons = [], []
    for finding in diagnosis.findings:
        offset = diagnosis.cameras[finding.camera].offset if finding.camera else 0
        if finding.camera and finding.kind == "offset" and abs(offset) >= HEALTH.clock.least_slip:
            n = names.index(finding.camera)
            views[n] = replace(views[n], times=views[n].times + offset)
            faults.append(Fault(names[n], -np.inf, np.inf, "out-of-step", slip_detail(-offset)))
        else:
            is_slight = finding.kind in ("offset", "drift")
            reasons.append(Reason("good" if is_slight else "doubtful", str(finding)))
    return views, faults, reasons
