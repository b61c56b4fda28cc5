"""One camera's boxes linked in its picture, so that they can be read between its pictures."""

from dataclasses import replace

import numpy as np

from footfall.core.body import HEIGHT
from footfall.core.boxes import feet
from footfall.core.detections import Detections
from footfall.core.ranges import ragged_ranges
from footfall.core.timeline import Timeline, nearest
from footfall.core.view_boxes import ViewBoxes
from footfall.geometry.camera import Size
from footfall.linking import Tracklets, make_tracks


def identities(boxes: ViewBoxes, size: Size) -> np.ndarray:
    """Link the boxes, and return the track of each, counting from 1; 0 if it is in none."""
    track, box = np.zeros(len(boxes), int), boxes.box
    if len(boxes) and len(boxes.times) > 1:
        middle = box[:, :2] + box[:, 2:] / 2
        inside = np.minimum(middle, size - middle).min(1) / box[:, 3] * HEIGHT
        found = Detections.at(
            boxes.times, boxes.step, feet(box), boxes.score,
            inside=inside, box=box, raw=True, columns={"row": np.arange(len(box))},
        )  # fmt: skip
        steps = Timeline(boxes.times, np.arange(len(boxes.times), dtype=float))
        tracks = make_tracks(found, steps, Tracklets(), fill=False, smooth=False)
        track[tracks.columns["row"]] = tracks.id
    return track


def interpolated(boxes: ViewBoxes, size: Size, times: np.ndarray) -> ViewBoxes:
    """Return the nearest picture's boxes at each of `times`, moved along their tracks to then."""
    track, pictures = identities(boxes, size), nearest(boxes.times, times)
    step, rows = ragged_ranges(*np.searchsorted(boxes.step, [pictures, pictures + 1]))
    found = replace(boxes[rows], times=times, step=step)
    for number in np.unique(track[track > 0]):
        own, wanted = track == number, track[rows] == number
        for side, edge in enumerate(boxes.edges[own].T):
            known = boxes.times[boxes.step[own]]
            found.edges[wanted, side] = np.interp(times[step[wanted]], known, edge)
    return found
