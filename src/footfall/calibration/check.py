"""Everything that `footfall check` tests: the boxes' diagnosis, geometry alone, and figures."""

from dataclasses import replace

import numpy as np

from footfall.calibration.diagnosis import diagnose, mirrors, unsure
from footfall.calibration.findings import Diagnosis, Finding
from footfall.core.body import HEIGHT
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.static import lifeless_figures, showing
from footfall.geometry.parameters import stated_size
from footfall.scene import Scene
from footfall.scene.placement import placement_fault

_TWO_SIZES = "may have a wrong image size: its size is {} x {}, and its calibration says {} x {}"
_NO_PEOPLE = "no people were looked for, so the views, the scale and the clocks were not compared"


def check_scene(
    scene: Scene, views: list[ViewBoxes], height: float = HEIGHT
) -> tuple[Diagnosis, list[np.ndarray]]:
    """Return the diagnosis, and the (n, 4) edges of each camera's figures that never move.

    With no `views`, only the calibrations are judged. `height` is people's mean, in metres.
    """
    still = [
        lifeless_figures(source, boxes[boxes.score > 0.5], shortest=10.0)
        for source, boxes in zip(scene.sources, views, strict=False)
    ]
    moving = [boxes[~showing(boxes, found)] for boxes, found in zip(views, still, strict=True)]
    if views:
        diagnosis = diagnose(scene, moving, 10.0, height)
    else:
        diagnosis = Diagnosis(mirrors(scene.sources) + unsure(scene.sources), {}, [_NO_PEOPLE])
    named, misplaced, others, edges = {fault.camera for fault in diagnosis.faults}, [], [], []
    for source, figures in zip(scene.sources, still or [[]] * len(scene.sources), strict=True):
        fault = placement_fault(source, scene.area if scene.file.area else None)
        if fault and source.name not in named:
            misplaced.append(Finding(source.name, "calibration", fault, fault=True))
        size, stated = source.calibration.size, stated_size(source.calibration.parts)
        if stated and stated != size:
            others.append(Finding(source.name, "size", _TWO_SIZES.format(*size, *stated)))
        edges.append(np.reshape(figures, (-1, 2, 2)).cumsum(1).reshape(-1, 4))
        for left, top, right, bottom in edges[-1].round().astype(int).tolist():
            corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
            text = f"shows a figure that never moves; if it is no person, add {corners} to ignore"
            others.append(Finding(source.name, "still", text))
    return replace(diagnosis, findings=misplaced + diagnosis.findings + others), edges
