"""Readings of each camera at each step: numbers, from which no picture can be made.

A reading depends only on the last `HISTORY` pictures, so any process can take any part of a run.
"""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from footfall.core.config.health import HEALTH
from footfall.core.detections import Detections
from footfall.health.edges import look_size
from footfall.health.looks import SIGHTS, look_at
from footfall.health.motion import (
    THUMBNAIL,
    Floor,
    FloorView,
    change_between,
    thumbnail,
    usable_pixels,
)
from footfall.health.reference import Reference
from footfall.health.registration import UNMOVED, warped
from footfall.scene import Scene
from footfall.scene.source import CameraSource

_SECOND_LOOK = 3
"""Steps after a sudden change at which the picture is looked at again."""
HISTORY = _SECOND_LOOK + 2
_LIKELY, _WALKING = 0.5, 0.6
"""The least score of a person, and the least metres a second of one who must show as motion."""


def reading_type(cells: int) -> np.dtype:
    """Return the fields of one camera's reading at one step, on a floor of so many shared cells."""
    fields: list[tuple] = [
        ("present", "?"),  # It has a picture, be that left out.
        ("used", "?"),  # These three are the remedies that it was read with.
        ("shift", "f8"),
        ("applied", "f4", (3, 3)),
        ("compared", "?"),  # It had one at the step before too, so the next four are known.
        ("changed", "f4"),  # As in `Change`.
        ("flickering", "f4"),
        ("walking", "f4"),  # As from `FloorView.footsteps`.
        ("footsteps", "i1", (cells,)),
        ("looked", "?"),  # The next three are known, as in `Look`.
        ("sight", "u1"),
        ("warp", "f4", (3, 3)),
        ("unlike", "f4"),
        ("people", "i2"),  # Those found on the area, in its view. The rest are of regular looks.
        ("expected", "i2"),  # Those of them who move, by the network or another camera.
        ("confirmed", "i2"),  # Those of these who move in its picture.
        ("found", "i2"),  # The people who move in its picture.
        ("missed", "i2"),  # The figures that walk in it and were not found.
    ]
    return np.dtype(fields)


class Gauge:
    """Reads one camera step by step, and keeps the readings until their detections come."""

    def __init__(self, source: CameraSource, view: FloorView, kind: np.dtype) -> None:
        self._view, self._kind, self._size = view, kind, look_size(source.camera.size)
        self._usable = usable_pixels(source, THUMBNAIL).astype(np.uint8) * 255
        self._before: np.ndarray | None = None
        self._changed, self._turn = 0.0, np.nan
        self._jumps = deque([False] * _SECOND_LOOK, _SECOND_LOOK + 1)
        self._waiting = deque[tuple[float, np.ndarray, np.ndarray | None]]()

    def read(
        self,
        time: float,
        picture: np.ndarray | None,
        view: Reference | None,
        used: bool,
        shift: float,
        warp: np.ndarray,
    ) -> None:
        """Take the next RGB picture as it came, its reference, and the remedies for it."""
        record, turn = np.zeros(1, self._kind), time // HEALTH.look.period
        reading, due, self._turn = record[0], turn != self._turn, turn
        reading["used"], reading["shift"], reading["applied"] = used, shift, warp
        before, self._before, moving, changed = self._before, None, None, 0.0
        if picture is not None:
            self._before, changed = cv2.cvtColor(small := thumbnail(picture), cv2.COLOR_RGB2GRAY), 1
            if before is not None:
                moving, changed, flickering = change_between(before, self._before, self._usable)
                moving = moving if warp is UNMOVED else warped(moving, warp)
                reading["footsteps"], reading["walking"] = self._view.footsteps(moving)
                reading["compared"], reading["flickering"] = True, flickering
            reading["present"], reading["changed"] = True, changed
        self._jumps.append(changed > 2 * self._changed + HEALTH.look.jump)
        self._changed = changed
        if picture is not None and (due or self._jumps[0] or self._jumps[-1]):
            sight, *measures = look_at(picture, small, self._size, view, warp)
            reading["warp"], reading["unlike"] = measures
            reading["looked"], reading["sight"] = True, SIGHTS.index(sight)
        self._waiting.append((time, record, moving if due and used else None))

    def take(self, times: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray | None, ...]]:
        """Return the readings at the next `times`, and the moving pixels at the regular looks."""
        while self._waiting[0][0] < times[0]:
            self._waiting.popleft()
        _, records, masks = zip(*(self._waiting.popleft() for _ in times), strict=True)
        return np.frombuffer(b"".join(record.tobytes() for record in records), self._kind), masks


class Gauges:
    """A gauge for `each` camera."""

    def __init__(self, scene: Scene, floor: Floor) -> None:
        self._floor, kind = floor, reading_type(len(floor.shared))
        self.each = [Gauge(*both, kind) for both in zip(scene.sources, floor.views, strict=True)]
        self._inside = np.array([view.inside for view in floor.views])

    def readings(self, found: Detections) -> np.ndarray:
        """Return the (steps, cameras) readings at the steps of these, the next, detections."""
        columns, moving = zip(*(gauge.take(found.times) for gauge in self.each), strict=True)
        readings = np.stack(columns, 1)
        cells, likely = self._floor.cells(found.xy), found.score > _LIKELY
        np.add.at(readings["people"], found.step, (self._inside[:, cells] & likely).T)
        walking = np.hypot(*found.behind.T) > _WALKING
        for step, masks in enumerate(zip(*moving, strict=True)):
            if any(mask is not None for mask in masks):
                rows = slice(*np.searchsorted(found.step, (step, step + 1)))
                chosen = likely[rows]
                self._agreement(readings[step], masks, cells[rows][chosen], walking[rows][chosen])
        return readings

    def _agreement(
        self,
        readings: np.ndarray,
        masks: Sequence[np.ndarray | None],
        cells: np.ndarray,
        walking: np.ndarray,
    ) -> None:
        """Hold the people in `cells` against what moves in each picture."""
        inside, stirring = np.zeros((2, len(masks), len(cells)), bool)
        for n, (view, mask) in enumerate(zip(self._floor.views, masks, strict=True)):
            if mask is not None:
                inside[n] = view.inside[cells]
                stirring[n] = view.stirring(mask, cells) & inside[n]
                readings["missed"][n] = view.missed(mask, cells)
        expected = inside & (walking | (stirring.sum(0) > stirring))
        readings["expected"], readings["found"] = expected.sum(1), stirring.sum(1)
        readings["confirmed"] = (expected & stirring).sum(1)
