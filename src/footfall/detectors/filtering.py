"""Leaving out the boxes that are not people, before they can lead the fusion astray."""

import logging

import numpy as np
import shapely

from footfall.core.config.fusion import FusionConfig
from footfall.core.overlaps import suppressed
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.static import lifeless_figures, showing
from footfall.scene import Scene
from footfall.scene.source import CameraSource

logger = logging.getLogger(__name__)
FAINTEST = 0.1


def filter_boxes(
    source: CameraSource, boxes: ViewBoxes, config: FusionConfig = FusionConfig()
) -> ViewBoxes:
    """Drop boxes that are faint, ignored, or suppressed by a better one (NMS)."""
    middle = (boxes.edges[:, :2] + boxes.edges[:, 2:]) / 2 - 0.5
    boxes = boxes[(boxes.score >= FAINTEST) & ~shapely.contains_xy(source.ignore, *middle.T)]
    boxes = boxes[np.lexsort((-boxes.score, boxes.step))]
    return boxes[~suppressed(boxes.step, boxes.box, boxes.score, boxes.step, config.nms_iou)]


def without_still_figures(scene: Scene, views: list[ViewBoxes]) -> list[ViewBoxes]:
    """Drop the boxes of figures that never move, unless the scene keeps them, and warn of each."""
    moving = []
    for source, boxes in zip(scene.sources, views, strict=True):
        figures = [] if scene.file.keep_still else lifeless_figures(source, boxes)
        for figure in figures:
            if np.median(boxes.score[showing(boxes, [figure])]) > 0.5:
                logger.warning(
                    "%s: camera %r: left out a figure that never moves, at pixel %.0f, %.0f; "
                    "if it is a person, set keep_still = true",
                    *(scene.path, source.name, *figure[:2] + figure[2:] / 2),
                )
        moving.append(boxes[~showing(boxes, figures)])
    return moving
