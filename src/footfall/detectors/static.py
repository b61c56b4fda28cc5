"""Figures that never move: mannequins, posters, and whatever else a detector takes for a person."""

import numpy as np

from footfall.core.boxes import area, intersection, iou
from footfall.core.config.teacher import LivenessConfig
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.liveness import liveness
from footfall.scene.source import CameraSource

_PARTS, _PICTURES, _SEED_PICTURES = 6, 240, 14
_SAME, _LEAST_PRESENCE = 0.6, 0.35
"""The IoU of a figure's boxes, and the share of the pictures that must have one."""
_SWAY = 0.02
"""The share of its height that a figure may seem to move. Those who stand for minutes sway more."""


def lifeless_figures(
    source: CameraSource,
    boxes: ViewBoxes,
    shortest: float = 60.0,
    config: LivenessConfig = LivenessConfig(),
) -> list[np.ndarray]:
    """Return the `still_figures` that the camera's footage, if it has any, never shows to stir."""
    figures = still_figures(boxes, shortest)
    if not figures or source.footage is None:
        return figures
    # A figure often has fainter boxes too, of its parts.
    box, kept = boxes.box[:, None], np.array(figures)
    own = (intersection(box, kept) > 0.8 * area(box)).any(1) & (boxes.score < 0.7)
    passers = boxes[~showing(boxes, figures) & ~own]
    return list(kept[liveness(source, passers, figures, config) < config.least])


def still_figures(boxes: ViewBoxes, shortest: float = 60.0) -> list[np.ndarray]:
    """Return the left, top, width and height of whatever stays put in every part of the footage.

    In under `shortest` seconds of footage, someone could just be standing there.
    """
    if len(boxes.times) < 4 * _PARTS or np.ptp(boxes.times) < shortest:
        return []
    sample, _ = boxes.at(boxes.times[:: -(-len(boxes.times) // _PICTURES)])
    steps, box = len(sample.times), sample.box
    part, figures, spent = sample.step * _PARTS // steps, [], np.zeros(len(sample), bool)
    # A figure is in a good share of the pictures, so a few of them are enough to meet it again.
    few = np.flatnonzero(np.isin(sample.step, np.linspace(0, steps - 1, _SEED_PICTURES) // 1))
    recurs = (iou(box[few, None], box[few]) > _SAME).sum(1)
    for seed in few[recurs >= _LEAST_PRESENCE * _SEED_PICTURES]:
        if spent[seed]:
            continue
        rows = showing(sample, [box[seed]])
        spent |= rows
        fewest = np.bincount(part[rows], minlength=_PARTS).min()
        if fewest < _LEAST_PRESENCE * steps / _PARTS:
            continue
        figure, middles = np.median(box[rows], 0), box[rows, :2] + box[rows, 2:] / 2
        places = [np.median(middles[part[rows] == n], 0) for n in range(_PARTS)]
        noise = np.median(np.abs(np.diff(middles, axis=0)), 0)
        if (np.ptp(places, axis=0) <= _SWAY * figure[2:].max() + 5 * noise / fewest**0.5).all():
            figures.append(figure)
    return figures


def showing(boxes: ViewBoxes, figures: list[np.ndarray]) -> np.ndarray:
    """Mark each figure's best box in each picture. Someone who passes has a box of their own."""
    marked = np.zeros(len(boxes), bool)
    for figure in figures:
        overlap = iou(boxes.box, figure)
        rows = np.flatnonzero(overlap > _SAME)
        rows = rows[np.argsort(-overlap[rows], kind="stable")]
        marked[rows[np.unique(boxes.step[rows], return_index=True)[1]]] = True
    return marked
