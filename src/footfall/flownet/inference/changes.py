"""Change detection: which parts of a fixed camera's view need encoding again."""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from footfall.flownet.model.encoder import STRIDE

_SAMPLES = 2
"""Colours compared along a feature's side. Each is a mean, which quietens a sensor's noise."""
_LEVELS = np.round(100 * np.log1p(np.arange(256) / 64)).astype(np.uint8)
_THRESHOLD = 6
"""Of these levels: 4 of 255 in black and 12 in mid grey, so that dim figures count too."""
_OF_THE_CONTRAST = 0.3
"""In fog or glare the threshold falls to this share of the levels' standard deviation."""
_REACH, _CONTEXT = 2, 2
"""Features around a change that are renewed, and those around them that the encoder is shown."""
_SIDES = np.array([4, 10, 14, 20, 28, 40, 56, 80, 112, 160, 2**30])
"""Regions keep to a few sizes, as each one compiles kernels of its own."""
_MOST_CHANGED, _MOST_REGIONS = 0.75, 16
"""Beyond this share of the view, or this many regions, the whole view is done sooner."""

type Box = tuple[int, int, int, int]
"""The left, top, right and bottom, in features."""


class Region(NamedTuple):
    """The encoder is `shown` one box, and the features in a smaller one are `renewed`."""

    shown: Box
    renewed: Box

    def cut(self, picture: np.ndarray) -> np.ndarray:
        """Return the pixels that the encoder is shown."""
        left, top, right, bottom = (STRIDE * edge for edge in self.shown)
        return picture[top:bottom, left:right]

    def renew(self, features: np.ndarray, found: np.ndarray) -> None:
        """Write into a view's `features` what the encoder `found`."""
        (left, top, right, bottom), (x, y, _, _) = self.renewed, self.shown
        features[top:bottom, left:right] = found[top - y : bottom - y, left - x : right - x]


class ChangeDetector:
    """A reference pixel is updated only when it counts as changed, so slow changes add up."""

    def __init__(self) -> None:
        self._reference: np.ndarray = np.empty(0, np.uint8)

    def stale(self, picture: np.ndarray, refresh: bool) -> list[Region]:
        """Return the regions to encode: the whole view, if `refresh`."""
        rows, columns = (-(-side // STRIDE) for side in picture.shape[:2])
        # Halving averages, and is far quicker than averaging over areas of any other size.
        small = cv2.resize(picture, (2 * _SAMPLES * columns, 2 * _SAMPLES * rows))
        levels = cv2.LUT(cv2.resize(small, (_SAMPLES * columns, _SAMPLES * rows)), _LEVELS)
        if not refresh:
            least = min(_THRESHOLD, int(_OF_THE_CONTRAST * cv2.meanStdDev(levels)[1].mean()))
            changed = cv2.absdiff(levels, self._reference) > least
            if not changed.any():
                return []
            if regions := _regions(changed.view(np.uint8).reshape(len(changed), -1)):
                cv2.copyTo(levels, changed.view(np.uint8), self._reference)
                return regions
        self._reference = levels
        return [Region((0, 0, columns, rows), (0, 0, columns, rows))]


def _regions(changed: np.ndarray) -> list[Region]:
    """Cover the changed samples' colours with regions; with none, if the whole view is cheaper."""
    around = np.ones(np.multiply((1, 3), _SAMPLES * (1 + 2 * _REACH)), np.uint8)
    anchor = 3 * _SAMPLES * _REACH, _SAMPLES * _REACH
    nearby = cv2.dilate(changed, around, None, anchor)[::_SAMPLES, :: 3 * _SAMPLES]
    (rows, columns), parts = nearby.shape, cv2.connectedComponentsWithStats(nearby)[2][1:]
    if len(parts) > _MOST_REGIONS:
        return []
    boxes = [(x, y, x + width, y + height) for x, y, width, height, _ in parts.tolist()]
    while cheaper := next(filter(_cheaper_together, combinations(boxes, 2)), None):
        boxes = [*(box for box in boxes if box not in cheaper), _union(*cheaper)]
    regions, area = [], 0
    for box in boxes:
        (left, right), (top, bottom) = _shown(*box[::2], columns), _shown(*box[1::2], rows)
        regions.append(Region((left, top, right, bottom), box))
        area += (right - left) * (bottom - top)
    return regions if area <= _MOST_CHANGED * rows * columns else []


def _union(one: Box, other: Box) -> Box:
    left, top, right, bottom = zip(one, other, strict=True)
    return min(left), min(top), max(right), max(bottom)


def _cheaper_together(boxes: tuple[Box, Box]) -> bool:
    one, other, both = (
        (right - left + 3 * _CONTEXT) * (bottom - top + 3 * _CONTEXT)
        for left, top, right, bottom in (*boxes, _union(*boxes))
    )
    return both <= one + other


def _shown(start: int, stop: int, limit: int) -> tuple[int, int]:
    start, stop = max(start - _CONTEXT, 0), min(stop + _CONTEXT, limit)
    side = min(int(_SIDES[_SIDES.searchsorted(stop - start)]), limit)
    start = min(max((start + stop - side) // 2, 0), limit - side)
    return start, start + side
