"""Leaving out the boxes that are not people, before they can lead the fusion astray."""

import logging

import numpy as np
import shapely

from footfall.core.view_boxes import ViewBoxes, overlap
from footfall.detectors.static import rows_showing, still_figures
from footfall.scene import Scene
from footfall.scene.source import CameraSource

logger = logging.getLogger(__name__)
FAINTEST = 0.1
_DUPLICATE = 0.7


def filter_boxes(source: CameraSource, boxes: ViewBoxes) -> ViewBoxes:
    """Drop boxes that are faint, ignored, or a second report of a better one."""
    middle = (boxes.edges[:, :2] + boxes.edges[:, 2:]) / 2 - 0.5
    boxes = boxes[(boxes.score >= FAINTEST) & ~shapely.contains_xy(source.ignore, *middle.T)]
    boxes = boxes[np.lexsort((-boxes.score, boxes.look))]
    kept, rows, back = np.ones(len(boxes), bool), np.arange(len(boxes)), 0
    while len(rows):
        back += 1
        rows = rows[(rows >= back) & (boxes.look[rows] == boxes.look[np.maximum(rows - back, 0)])]
        kept[rows] &= overlap(boxes.edges[rows], boxes.edges[rows - back]) < _DUPLICATE
    return boxes[kept]


def without_still_figures(scene: Scene, views: list[ViewBoxes]) -> list[ViewBoxes]:
    if scene.file.keep_still:
        return views
    moving = []
    for source, boxes in zip(scene.sources, views, strict=True):
        kept = np.ones(len(boxes), bool)
        for figure in still_figures(boxes):
            rows = rows_showing(boxes, figure)
            kept[rows] = False
            if np.median(boxes.score[rows]) > 0.5:
                logger.warning(
                    "%s: camera %r: left out a figure that never moves, at pixel %.0f, %.0f; "
                    "if it is a person, set keep_still = true",
                    *(scene.path, source.name, *(figure[:2] + figure[2:]) / 2),
                )
        moving.append(boxes[kept])
    return moving
