"""Where on the floor something moves, from a few of a camera's pixels and with no network."""

from typing import NamedTuple

import cv2
import numpy as np
import shapely

from footfall.core.body import HEIGHT, WIDTH
from footfall.core.config.health import HEALTH
from footfall.geometry.camera import Size
from footfall.geometry.grid import Grid
from footfall.scene import Scene
from footfall.scene.source import CameraSource

THUMBNAIL: Size = (128, 96)
_LEGS, _BEYOND = 0.3, 0.25
"""Shares of a person's height: their legs, and the strip above or below them."""
_SURROUNDINGS = 7
"""Cells a side whose mean is taken from each cell's motion."""
_MOST_MISSED = 6
_FEWEST_PIXELS = 12


class Change(NamedTuple):
    """The difference between two thumbnails."""

    moving: np.ndarray
    """(height, width): 1 where it is more than noise."""
    changed: float
    """The share of the pixels that differ plainly, be it by noise."""
    flickering: float
    """The share that differ by more than rounding."""


def thumbnail(picture: np.ndarray) -> np.ndarray:
    """Return a few of a picture's pixels."""
    return cv2.resize(picture, THUMBNAIL)


def change_between(before: np.ndarray, after: np.ndarray, usable: np.ndarray) -> Change:
    """Compare two grey thumbnails, where `usable` is 255."""
    config, difference = HEALTH.motion, cv2.absdiff(before, after) & usable
    counts = cv2.calcHist([difference], [0], None, [256], [0, 256]).ravel().cumsum()
    level = int(min(config.level, 4 + cv2.meanStdDev(after)[1].item() / 3))
    least = max(level, config.noise * int(counts.searchsorted(difference.size / 2)))
    moving = cv2.threshold(difference, least, 1, cv2.THRESH_BINARY)[1]
    return Change(moving, 1 - counts[level] / difference.size, 1 - counts[1] / difference.size)


class Floor:
    """A coarse grid over a scene's floor, and how each camera sees a person in each cell."""

    def __init__(self, scene: Scene) -> None:
        config, bounds = HEALTH.motion, scene.tracked.bounds
        cell = max(config.cell, np.sqrt(shapely.box(*bounds).area / config.most_cells))
        self.grid = Grid.covering(bounds, cell)
        centres = self.grid.centres().reshape(-1, 2)
        inside = shapely.intersects_xy(scene.reported, *centres.T)
        seen = np.array([source.sees(centres) for source in scene.sources])
        self.shared = np.flatnonzero(inside & (seen.sum(0) > 1))
        """The cells of the area that several cameras see."""
        self.views = [
            FloorView(self, source, centres, own, own & inside)
            for source, own in zip(scene.sources, seen, strict=True)
        ]
        self.sees = np.array([view.inside[self.shared] for view in self.views])
        """(cameras, shared cells)."""

    def outlines(self) -> list[shapely.Geometry]:
        """Return the floor that each camera sees."""
        found = []
        for view in self.views:
            turns = np.diff(view.seen.reshape(self.grid.shape), prepend=False, append=False)
            runs = np.argwhere(turns).reshape(-1, 2, 2) + np.array([(-0.5, -0.5), (0.5, -0.5)])
            corners = self.grid.to_metres(runs).round(2).reshape(-1, 4)
            found.append(shapely.union_all(shapely.box(*corners.T)).simplify(0))
        return found

    def cells(self, xy: np.ndarray) -> np.ndarray:
        """Return the number of the cell at each of (n, 2) places."""
        rows, columns = np.rint(self.grid.to_cells(xy)).astype(int).T
        return np.asarray(np.ravel_multi_index((rows, columns), self.grid.shape, "clip"))


class FloorView:
    """A person's box, in a camera's thumbnail, for each cell that it has `seen`."""

    def __init__(
        self,
        floor: Floor,
        source: CameraSource,
        centres: np.ndarray,
        seen: np.ndarray,
        inside: np.ndarray,
    ) -> None:
        self._floor, self.seen, self.inside = floor, seen, inside
        self._boxes = np.zeros((len(centres), 2, 2))
        self._boxes[seen] = person_boxes(source, centres[seen], THUMBNAIL)
        self._cells = np.flatnonzero(inside)
        self._feet = _Strips(self._boxes[inside], [1 - _LEGS, 1, 1 + _BEYOND])
        self._body = _Strips(self._boxes[inside], [-_BEYOND, 0, 1, 1 + _BEYOND])
        self._plain = self._body.areas[1] >= _FEWEST_PIXELS

    def footsteps(self, moving: np.ndarray) -> tuple[np.ndarray, float]:
        """Return how much the shared cells' motion stands out, of 127, and the most of any cell.

        A cell's motion is the moving share of the legs of someone there, less that of the floor
        below them. Whole bodies would say little of distance to a camera at head height.
        """
        legs, below = self._feet.filled(moving)
        motion = np.zeros(self._floor.grid.shape, np.float32)
        motion.put(self._cells, feet := np.maximum(legs - below, 0))
        motion -= cv2.blur(motion, (_SURROUNDINGS, _SURROUNDINGS))
        return motion.take(self._floor.shared) * 127, float(feet.max(initial=0))

    def stirring(self, moving: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Say whether anything moves in the box of someone in each of the `cells`."""
        return _Strips(self._boxes[cells], [0, 1]).filled(moving)[0] > HEALTH.motion.stirring

    def missed(self, moving: np.ndarray, cells: np.ndarray) -> int:
        """Count the figures that walk on the area and are none of the people in `cells`."""
        left = moving.copy()
        for count in range(_MOST_MISSED):
            for low, high in self._boxes[cells].tolist():
                across, up = 0.7 * (high[0] - low[0]), 0.2 * (high[1] - low[1])
                corners = low[0] - across, low[1] - up, high[0] + across, high[1] + up
                x0, y0, x1, y1 = (max(round(side), 0) for side in corners)
                left[y0:y1, x0:x1] = 0
            above, body, below = self._body.filled(left)
            figures = (body - np.maximum(above, below)) * self._plain
            if figures.max(initial=0) < HEALTH.motion.walking:
                return count
            cells = self._cells[[figures.argmax()]]
        return _MOST_MISSED


class _Strips:
    """Boxes, each cut across at some shares of its height, whose sums take a few look-ups."""

    def __init__(self, boxes: np.ndarray, cuts: list[float]) -> None:
        (left, top), (right, bottom) = boxes.transpose(1, 2, 0)
        rows = np.rint(top + np.c_[cuts] * (bottom - top)).clip(0, THUMBNAIL[1]).astype(np.intp)
        columns = np.rint([left, right]).clip(0, THUMBNAIL[0]).astype(np.intp)
        self._corners = rows * (THUMBNAIL[0] + 1) + columns[:, None]
        self.areas = (rows[1:] - rows[:-1]) * (columns[1] - columns[0])
        self._weights = (1 / np.maximum(self.areas, 3)).astype(np.float32)

    def filled(self, mask: np.ndarray) -> np.ndarray:
        """Return (strips, boxes): the share of each that a mask of ones fills."""
        left, right = cv2.integral(mask, sdepth=cv2.CV_32F).take(self._corners)
        right -= left
        return (right[1:] - right[:-1]) * self._weights


def person_boxes(source: CameraSource, floor: np.ndarray, size: Size) -> np.ndarray:
    """Return (n, 2, 2): the low and high corners of people on the floor, in a picture of `size`."""
    camera = source.camera
    ends = camera.project(floor[:, None], np.array([0, HEIGHT]))[0] + 0.5
    half = np.hypot(*camera.jacobian(floor).transpose(2, 1, 0)).max(0) * WIDTH / 2
    low, high = np.minimum(ends[:, 0], ends[:, 1]), np.maximum(ends[:, 0], ends[:, 1])
    # Seen from above or from the side, a person is still as thick as they are wide.
    margin = np.column_stack([half, np.maximum(half - (high - low)[:, 1] / 2, 0)])
    return np.nan_to_num(np.stack([low - margin, high + margin], 1) * size / camera.size)


def usable_pixels(source: CameraSource, size: Size) -> np.ndarray:
    """Mark the pixels of a picture of `size` that the scene does not `ignore`."""
    if source.ignore.is_empty:
        return np.ones(size[::-1], bool)
    pixels = (np.indices(size).T + 0.5) * source.camera.size / size - 0.5
    return ~shapely.contains_xy(source.ignore, pixels[..., 0], pixels[..., 1])
