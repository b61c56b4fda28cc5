"""Scoring boxes by MOTChallenge's rules: by their overlap, or by their feet on the floor."""

import numpy as np

from footfall.core.boxes import iou
from footfall.core.tracks import Positions
from footfall.metrics.assignment import heaviest
from footfall.metrics.frames import Frames, pair_up
from footfall.metrics.ground import pair_on_floor

_PEDESTRIAN = 1
_DISTRACTORS = (2, 7, 8, 12)
"""MOT17's person on a vehicle, static person, distractor and reflection."""


def box_frames(
    tracks: Positions, truth: Positions, numbers: np.ndarray, radius: float | None = None
) -> Frames:
    """Match at an IoU of 0.5, or given a `radius` by `xy`.

    Where the truth has a column `counted`, its zeros are left out. Where it has MOT17's `class`,
    only pedestrians count, and boxes that match a distractor are left out too.
    """
    if radius is not None:
        paired = pair_on_floor(tracks, truth, numbers, radius)
    else:
        true_box, box = truth.box, tracks.box
        assert true_box is not None and box is not None
        extents = [(side[:, 0], side[:, 0] + side[:, 2]) for side in (true_box, box)]
        paired = pair_up(
            *(tracks, truth, numbers, (extents[0], extents[1])),
            lambda t, f: 2 - 2 * iou(true_box.take(t, 0), box.take(f, 0)),
        )
    kept = np.ones(len(paired.found.row), bool)
    counted = truth.columns.get("counted", np.ones(len(truth)))[paired.true.row] != 0
    if "class" in truth.columns:
        classes, (one, other, distance) = truth.columns["class"][paired.true.row], paired.close()
        counted &= classes == _PEDESTRIAN
        matched = heaviest(one, other, 2 - distance)
        kept[other[matched]] = ~np.isin(classes[one[matched]], _DISTRACTORS)
    return paired.only(counted, kept)
