"""Scoring boxes by MOTChallenge's rules: by their overlap, or by their feet on the floor."""

import numpy as np

from footfall.boxes import iou
from footfall.metrics.frames import Frame, closest_matches, identified, pair_up
from footfall.metrics.ground import pair_on_floor
from footfall.tracks import Positions

_PEDESTRIAN = 1
_DISTRACTORS = (2, 7, 8, 12)
"""MOT17's person on a vehicle, static person, distractor and reflection."""


def box_frames(
    tracks: Positions, truth: Positions, frames: np.ndarray, radius: float | None = None
) -> list[Frame]:
    """Match at an IoU of 0.5, or given a `radius` by `xy`.

    Where the truth has a column `counted`, its zeros are left out. Where it has MOT17's `class`,
    only pedestrians count, and boxes that match a distractor are left out too.
    """
    if radius is not None:
        paired = pair_on_floor(tracks, truth, frames, radius)
    else:
        true_box, box = truth.box, tracks.box
        assert true_box is not None and box is not None
        paired = pair_up(tracks, truth, frames, lambda t, f: 2 - 2 * iou(true_box[t, None], box[f]))
    kept = np.isin(tracks.frame, frames)
    counted = np.isin(truth.frame, frames) & (truth.columns.get("counted", 1) != 0)
    if "class" in truth.columns:
        counted &= truth.columns["class"] == _PEDESTRIAN
        distracting = np.isin(truth.columns["class"], _DISTRACTORS)
        for true, found, distance, *_ in paired:
            rows, columns = closest_matches(distance)
            kept[found[columns]] = ~distracting[true[rows]]
    return identified(paired, tracks, truth, kept, counted)
