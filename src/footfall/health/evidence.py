"""What a run shows of its own accuracy, with no truth to go by."""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from footfall.core.config.health import HEALTH
from footfall.core.health import Fault
from footfall.core.tracks import Tracks

_COUNTS = ("expected", "confirmed", "found", "missed")
_EDGE = 1.5
"""Seconds from an end of the footage or of a fault, within which tracks are cut, not broken."""
_DOOR_WIDTH, _DOOR_ENDS, _DOOR_SHARE, _WALKED = 0.75, 5, 0.05, 2.0
"""A door is where at least so many ends, and this share of all, lie within these metres, of tracks
that have gone so many metres."""


class Unlike(NamedTuple):
    """How unlike the taught footage a camera's was, from `start` to `end` seconds."""

    camera: str
    start: float
    end: float
    value: float
    """Over 1 is unlike it, in light, colour, shadows, grain or furniture."""


class Looks:
    """The readings of the steps that were looked at."""

    def __init__(self, cameras: list[str]) -> None:
        self.cameras = cameras
        self._parts = deque[tuple[np.ndarray, np.ndarray]]()

    def add(self, times: np.ndarray, readings: np.ndarray) -> None:
        """Take the (steps, cameras) readings of the next steps."""
        if (steps := readings["looked"].any(1)).any():
            unlike = np.where(readings["looked"] & readings["used"], readings["unlike"], np.nan)
            values = np.stack([*(readings[name] for name in _COUNTS), unlike], -1)
            self._parts.append((times[steps], values[steps]))

    def forget(self, before: float) -> None:
        """Drop what is older than this time."""
        while self._parts and self._parts[0][0][-1] < before:
            self._parts.popleft()

    def columns(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the looks' times, and (looks, cameras, 5): the `_COUNTS`, then the unlikeness."""
        none = np.empty(0), np.empty((0, len(self.cameras), 5), np.float32)
        times, values = map(np.concatenate, zip(none, *self._parts, strict=True))
        return times, values

    def unlike(self) -> list[Unlike]:
        """Return a value for each stretch of time, and each camera that was sound in it."""
        (times, values), found = self.columns(), []
        stretch = (times - times[:1]) // HEALTH.light.stretch
        for first, stop in pairwise(np.flatnonzero(np.diff(stretch, prepend=-1, append=-1))):
            span = float(times[first]), float(times[stop - 1]) + HEALTH.look.period
            for camera, own in zip(self.cameras, values[first:stop, :, -1].T, strict=True):
                if len(known := own[~np.isnan(own)]):
                    found.append(Unlike(camera, *span, float(np.quantile(known, 1 / 3))))
        return found


class Ends:
    """Where and when each track begins and ends, and how often its person is detected."""

    def __init__(self) -> None:
        self._tracks: dict[int, list[list[float]]] = {}
        self._counts, self._moved = deque[np.ndarray](), set[int]()

    def add(self, tracks: Tracks) -> None:
        """Take the next rows."""
        if not len(tracks):
            return
        rows = np.column_stack([tracks.time, tracks.xy])
        who, first, owner = np.unique(tracks.id, return_index=True, return_inverse=True)
        last = len(tracks) - 1 - np.unique(tracks.id[::-1], return_index=True)[1]
        for track, begins, ends in zip(who.tolist(), rows[first], rows[last], strict=True):
            self._tracks.setdefault(track, [begins.tolist(), []])[1] = ends.tolist()
        origins = np.array([self._tracks[track][0][1:] for track in who.tolist()])
        away = np.hypot(*(tracks.xy - origins[owner]).T) > HEALTH.verdict.spot
        self._moved.update(np.unique(tracks.id[away]).tolist())
        seconds, counts = np.unique(tracks.time[tracks.observed] // 1, return_counts=True)
        self._counts.append(np.column_stack([seconds + 0.5, counts]))

    def detections(self) -> np.ndarray:
        """Return (n, 2): the middle of a second, and the rows in it that were observed."""
        return np.concatenate([np.empty((0, 2)), *self._counts])

    def forget(self, before: float) -> None:
        """Drop the tracks that ended before this time."""
        self._tracks = {k: ends for k, ends in self._tracks.items() if ends[1][0] >= before}
        self._moved &= self._tracks.keys()
        while self._counts and (self._counts[0][:, 0] < before).all():
            self._counts.popleft()

    @property
    def spans(self) -> np.ndarray:
        """(n, 2): each track's first and last second."""
        return self._rows[..., 0]

    @property
    def motionless(self) -> np.ndarray:
        """Whether each track has stayed for some time where it began."""
        stayed = np.array([track not in self._moved for track in self._tracks], bool)
        return stayed & (np.diff(self.spans)[:, 0] >= HEALTH.verdict.stay)

    @property
    def _rows(self) -> np.ndarray:
        return np.reshape(list(self._tracks.values()), (-1, 2, 3))

    def in_mid_floor(
        self, floor: shapely.Geometry, watched: np.ndarray, faults: list[Fault]
    ) -> np.ndarray:
        """Return the times of the ends that lie well inside `floor` and the (n, 2) `watched` times.

        Those at doors do not count, nor those as a camera goes or comes.
        """
        rows = self._rows
        walked = np.repeat(np.hypot(*(rows[:, 1, 1:] - rows[:, 0, 1:]).T) > _WALKED, 2)
        time, xy = rows[..., 0].ravel(), rows[..., 1:].reshape(-1, 2)
        cuts = np.sort(np.append(watched, [(f.start, f.end) for f in faults if f.left_out]))
        cut = cuts.searchsorted(time - _EDGE) < cuts.searchsorted(time + _EDGE)
        deepest = 0 if floor.is_empty else shapely.maximum_inscribed_circle(floor, 0.1).length
        inner = floor.buffer(-min(HEALTH.verdict.mid_floor, deepest / 2))
        broken = ~cut & shapely.intersects_xy(inner, *xy.T)
        if broken.sum() >= _DOOR_ENDS:
            doors = KDTree(xy[walked & ~cut])
            near = doors.query_ball_point(xy[broken], _DOOR_WIDTH, return_length=True)
            broken[broken] = near < max(_DOOR_ENDS, _DOOR_SHARE * doors.n)
        return time[broken]
