"""Which boxes of a step show the same person, and how sure it is that someone is there."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from footfall.core.jit import kernel
from footfall.fusion.gaussian import (
    Belief,
    BoxMeasurements,
    confirm,
    could_show,
    error_of,
    lean_kernel,
    store,
    stored,
)
from footfall.fusion.measurement_model import FEET, HEAD, SIDE

_FAINTEST = -3.0
_LEAST_GAIN, _HOPELESS = -0.5, -5.0
_BODY_WIDTH = 0.5
_PERSONAL_SPACE = 0.3
_CROWDED = 6.0
"""The log odds against two people on one spot."""


class Watch(NamedTuple):
    """How likely each camera is to report someone who stands in the open, on a grid."""

    recall: np.ndarray
    """(views, rows, columns)."""
    corner: tuple[float, float]
    cell: float


class People(NamedTuple):
    step: np.ndarray
    belief: np.ndarray
    """(n, 9)."""
    odds: np.ndarray
    """The log odds that someone is there."""
    boxes: np.ndarray
    """(n, views): the box in each view, or -1."""
    exposure: np.ndarray
    """(n, views): how much of the person nobody hides."""


@njit(inline="always")
def watched_cell(watch: Watch, x: float, y: float) -> tuple[int, int]:
    _, rows, columns = watch.recall.shape
    row, column = (y - watch.corner[1]) / watch.cell, (x - watch.corner[0]) / watch.cell
    return int(min(max(row, 0), rows - 1)), int(min(max(column, 0), columns - 1))


@lean_kernel
def _exposure(clues: BoxMeasurements, first: int, stop: int, own: int, belief: Belief) -> float:
    """Return the share of a person that one view's boxes of nearer people leave in sight."""
    x, y, h, share, gaze = belief.x, belief.y, belief.h, 1.0, clues.gaze
    for box in range(first, stop):
        distance = gaze[box, 0] * x + gaze[box, 1] * y + gaze[box, 2] * h + gaze[box, 3]
        aside = abs(error_of(clues.planes, box, SIDE, x, y, h))
        across = ((clues.breadth[box] * distance + _BODY_WIDTH) / 2 - aside) / _BODY_WIDTH
        if across <= 0 or box == own:
            continue
        below, above = (
            -error_of(clues.planes, box, FEET, x, y, h),
            error_of(clues.planes, box, HEAD, x, y, h),
        )
        # Feet below the box's are in front of it, unless its own are cut off.
        if below > 0.25 and clues.variance[box, FEET] < np.inf:
            continue
        upright = 1 - max(above, 0) / h * (clues.variance[box, HEAD] < np.inf)
        share *= 1 - min(across, 1) * max(upright, 0) / (1 + math.exp(-clues.odds[box]))
    return share


@lean_kernel
def _grow(
    clues: BoxMeasurements,
    starts: np.ndarray,
    present: np.ndarray,
    watch: Watch,
    taken: np.ndarray,
    shortlist: np.ndarray,
    seed: int,
    boxes: np.ndarray,
    exposure: np.ndarray,
) -> tuple[Belief, float]:
    """Gather the free boxes that best confirm `seed`, into `boxes`; return the belief and odds."""
    belief, odds = stored(clues.alone, seed), clues.odds[seed] + clues.misshapen[seed]
    boxes[:] = -1
    boxes[clues.camera[seed]] = seed
    count = 0
    for box in range(starts[0], starts[-1]):
        shortlist[count] = box
        count += not taken[box]
    while True:
        best, most, best_belief, listed, count = -1, _LEAST_GAIN, belief, count, 0
        for place in range(listed):
            box = shortlist[place]
            if boxes[clues.camera[box]] < 0 and could_show(clues, box, belief):
                after, gain = confirm(clues, box, belief)
                shortlist[count] = box
                count += gain > _HOPELESS
                if gain + clues.odds[box] > most and gain > _FAINTEST:
                    best, most, best_belief = box, gain + clues.odds[box], after
        if best < 0:
            break
        boxes[clues.camera[best]], belief, odds = best, best_belief, odds + most
    row, column = watched_cell(watch, belief.x, belief.y)
    for view in range(len(boxes)):
        exposure[view] = 0
        if present[view] and watch.recall[view, row, column] > 0:
            exposure[view] = _exposure(clues, starts[view], starts[view + 1], boxes[view], belief)
            if boxes[view] < 0:
                odds += math.log1p(-watch.recall[view, row, column] * exposure[view])
    return belief, odds


@kernel(error_model="numpy", nogil=True)
def associate(
    clues: BoxMeasurements, starts: np.ndarray, present: np.ndarray, watch: Watch
) -> People:
    """Explain each step's boxes by people, the surest first.

    The boxes of a step and a view begin at `starts[step * views + view]`.
    """
    (steps, views), total = present.shape, len(clues.odds)
    step_of, beliefs, odds = np.empty(total, np.int64), np.empty((total, 9)), np.empty(total)
    boxes, exposure = np.empty((total, views), np.int32), np.empty((total, views), np.float32)
    taken, promise, count = np.zeros(total, np.bool_), np.full(total, np.inf), 0
    shortlist = np.empty(total, np.int64)
    for step in range(steps):
        own = starts[step * views : (step + 1) * views + 1]
        first, stop, earliest = own[0], own[-1], count
        while stop > first:
            # Odds only fall as boxes are taken, so a seed is grown again only when it leads.
            seed = first + np.argmax(promise[first:stop])
            if promise[seed] < _FAINTEST:
                break
            belief, sureness = _grow(
                clues,
                own,
                present[step],
                watch,
                taken,
                shortlist,
                seed,
                boxes[count],
                exposure[count],
            )
            for other in range(earliest, count):
                apart = (beliefs[other, 0] - belief.x) ** 2 + (beliefs[other, 1] - belief.y) ** 2
                room = 2 * _PERSONAL_SPACE**2
                sureness -= _CROWDED * math.exp(-apart / room) / (1 + math.exp(-odds[other]))
            promise[seed] = sureness if sureness < np.inf else -np.inf
            if sureness >= max(promise[first:stop].max(), _FAINTEST):
                step_of[count], odds[count] = step, sureness
                store(beliefs, count, belief)
                for box in boxes[count]:
                    if box >= 0:
                        taken[box], promise[box] = True, -np.inf
                count += 1
    return People(step_of[:count], beliefs[:count], odds[:count], boxes[:count], exposure[:count])
