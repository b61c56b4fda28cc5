"""footfall check."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from footfall.calibration.diagnosis import diagnose
from footfall.calibration.findings import Diagnosis, Finding
from footfall.core.progress import Progress, silent
from footfall.core.timeline import DEFAULT_RATE
from footfall.detectors import DEFAULT_DETECTOR
from footfall.detectors.sampling import Budget, box_steps, sample_boxes
from footfall.detectors.static import rows_showing, still_figures
from footfall.geometry.parameters import stated_size
from footfall.io.files import atomic_write, check_output, file_name
from footfall.jobs import require_vision
from footfall.scene import Scene, load_scene
from footfall.scene.placement import placement_fault
from footfall.viz.diagnostics import draw_coverage, draw_view

_SAMPLE = Budget(pixels=200e6, steps=(100, 400), clip_seconds=10.0)
_FARTHEST_OFFSET = 10.0
_SHORTEST_WATCH = 10.0


def check(
    scene: Path | str,
    output: Path | str | None = None,
    *,
    detect: bool = True,
    detector: str = DEFAULT_DETECTOR,
    device: str | None = None,
    progress: Progress = silent,
) -> Diagnosis:
    """Find what is wrong with a scene, and draw its views and coverage into the folder `output`.

    Cameras with no boxes are shown to `detector`. Without `detect`, only their geometry is checked.
    """
    loaded = load_scene(scene, with_boxes=True, strict=False)
    names = [file_name(source.name) for source in loaded.sources]
    files = [*(f"view-{n}-{name}.png" for n, name in enumerate(names, 1)), "coverage.png"]
    paths = [] if output is None else [Path(output) / file for file in files]
    for path in paths:
        check_output(path, loaded.files)

    diagnosis, still = Diagnosis([]), [np.empty((0, 4))] * len(names)
    has_boxes = all(source.boxes is not None for source in loaded.sources)
    if has_boxes or detect:
        if not has_boxes:
            require_vision("transformers")
        times = box_steps(loaded, loaded.timeline, DEFAULT_RATE)
        _, views = sample_boxes(
            loaded, times, _SAMPLE, detector=detector, device=device, progress=progress
        )
        still = [still_figures(boxes[boxes.score > 0.5], _SHORTEST_WATCH) for boxes in views]
        for view, figures in enumerate(still):
            for figure in figures:
                rows = np.arange(len(views[view]))
                views[view] = views[view][np.delete(rows, rows_showing(views[view], figure))]
        diagnosis = diagnose(loaded, views, _FARTHEST_OFFSET)
    findings = _misplaced(loaded, diagnosis) + diagnosis.findings
    findings += _two_sizes(loaded) + _never_moving(loaded, still)

    if paths:
        pictures = [draw_view(loaded, *pair) for pair in zip(loaded.sources, still, strict=True)]
        for path, picture in zip(paths, [*pictures, draw_coverage(loaded)], strict=True):
            with atomic_write(path) as scratch:
                cv2.imencode(".png", picture[..., ::-1])[1].tofile(scratch)
    return replace(diagnosis, findings=findings)


def _misplaced(scene: Scene, diagnosis: Diagnosis) -> list[Finding]:
    """Return the faults of geometry alone, for the cameras whose boxes have not named a cause."""
    named = {finding.camera for finding in diagnosis.faults}
    area = scene.area if scene.file.area else None
    faults = {source.name: placement_fault(source, area) for source in scene.sources}
    return [
        Finding(name, "calibration", fault, fault=True)
        for name, fault in faults.items()
        if fault and name not in named
    ]


def _two_sizes(scene: Scene) -> list[Finding]:
    message = "may have a wrong image size: its size is {} x {}, and its calibration says {} x {}"
    return [
        Finding(source.name, "size", message.format(*source.calibration.size, *stated))
        for source in scene.sources
        if (stated := stated_size(source.calibration.parts)) and stated != source.calibration.size
    ]


def _never_moving(scene: Scene, still: list[np.ndarray]) -> list[Finding]:
    findings = []
    for source, figures in zip(scene.sources, still, strict=True):
        for left, top, right, bottom in figures.round().astype(int).tolist():
            corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
            message = (
                f"shows a figure that never moves; if it is no person, add {corners} to ignore"
            )
            findings.append(Finding(source.name, "still", message))
    return findings
