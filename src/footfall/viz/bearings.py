"""What tells a reader of a picture where on the floor they are: axes, numbers, lines and zones."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from footfall.geometry.camera import Camera
from footfall.geometry.floor_lines import in_picture
from footfall.io.scene_file import SceneFile
from footfall.viz.drawing import arrow, label, stroke
from footfall.viz.site import inward

Trace = Callable[[list[np.ndarray]], list[np.ndarray]]
"""From paths on the floor to the pieces of them that are in a picture."""
_X, _Y, _MARK = (235, 70, 60), (40, 170, 90), (30, 160, 235)
_WHITE, _INK = (255, 255, 255), (35, 40, 50)
_NUMBERS, _ROOM = 6, (70, 26)
"""About how many places are numbered along a side, and the pixels that each needs."""


def through(camera: Camera) -> Trace:
    """Return the trace of a camera's picture."""
    return lambda paths: in_picture(camera, paths)


def draw_bearings(
    picture: np.ndarray, trace: Trace, bounds: Sequence[float], file: SceneFile | None = None
) -> None:
    """Draw the axes, the coordinates of some places within `bounds`, and a scene's marks."""
    low, high = np.reshape(bounds, (2, 2))
    spacing = math.ceil((high - low).max() / _NUMBERS)
    xs, ys = (np.arange(np.ceil(a / spacing), b / spacing + 1e-6) for a, b in zip(low, high))  # noqa: B905
    places = [spacing * np.array([x, y]) + 0.0 for y in ys for x in xs]
    places = [np.zeros(2), *(place for place in places if place.any())]

    def step(start: np.ndarray, move: np.ndarray) -> np.ndarray | None:
        """Return the ends of a move in the picture, if both are in it."""
        ends = [trace([np.array([end, end + 1e-3])]) for end in (start, start + move)]
        return np.array([end[0][0] for end in ends]) if all(ends) else None

    # The axes stand at the origin, or else at the first numbered place that has room for them.
    for place in places:
        axes = [ends for move in np.eye(2) if (ends := step(place, move)) is not None]
        if len(axes) == 2:
            for (start, end), name, colour in zip(axes, "xy", (_X, _Y), strict=True):
                arrow(picture, start, end, colour)
                beyond = end + 12 * (end - start) / (np.hypot(*(end - start)) or 1)
                label(picture, name, beyond, _WHITE, colour)
            break
    taken = np.empty((0, 2))
    for place in places:
        ends = step(place, np.zeros(2))
        if ends is not None and not (np.abs(taken - ends[0]) < _ROOM).all(1).any():
            taken = np.vstack([taken, ends[0]])
            stroke(picture, [ends[0] + [(-4, 0), (4, 0)], ends[0] + [(0, -4), (0, 4)]], _INK, 2)
            label(picture, "{:.0f}, {:.0f}".format(*place), ends[0] + (0, 14), _WHITE, _INK, 0.4)

    marks = (
        [(zone.name, [*zone.polygon, zone.polygon[0]], False) for zone in file.zone] if file else []
    )
    marks += [(line.name, line.points, True) for line in file.line] if file else []
    for name, corners, is_line in marks:
        stroke(picture, pieces := trace([np.array(corners)]), _MARK, 2)
        if is_line and (ends := step(*inward(np.array(corners)))) is not None:
            arrow(picture, ends[0], ends[1], _MARK)
            label(picture, "in", ends[1] - (0, 12), _WHITE, _MARK, 0.4)
        if pieces:
            points = np.vstack(pieces)
            label(picture, name, points[points[:, 1].argmin()] - (0, 14), _WHITE, _MARK)
