"""The kinds of lens and picture that a camera may have, before its points are seen.

A level camera's view of a plane does not tell its pixels' shape from its focal length. So each
usual shape is a separate kind, and the points, the people or the user choose between them.
"""

from typing import NamedTuple

import numpy as np

from footfall.calibration.people.prior import is_television
from footfall.geometry.camera import Size

FOCAL, STRETCH, CX, CY, K1, K2, STATURE = range(7)
"""FOCAL (fy, in longer sides), STRETCH (fx / fy) and STATURE (people's mean height, over what is
expected) are logarithms. K1 is as in `people.model`, and K2 is added to its second coefficient."""
_SQUARE_SHAPES = np.log([1, 5 / 4, 4 / 3, 3 / 2, 8 / 5, 16 / 9, 2, 32 / 9])
_HDV = (1440, 1080)
_EXACT = 1e-4


class LensKind(NamedTuple):
    """A prior on a lens's parameters."""

    centre: np.ndarray
    scale: np.ndarray
    rarity: float
    """The nats against it."""
    starts: tuple[float, ...]
    """Focal lengths from which to search, in longer sides."""


def lens_kinds(
    size: Size, focal: float | None, aspect: float | None, stated: float | None
) -> list[LensKind]:
    """Return the kinds worth trying for a picture of `size`.

    `aspect` is the view's true width over its height, if the user knows it, and `stated` is what
    the video says that it is. `focal` is in pixels down the picture.
    """
    kinds, shape = [], size[0] / size[1]

    def add(rarity: float, stretch: float, loose: float, off: float, fisheye: bool = False) -> None:
        usual, focals = (0.32, [0.3]) if fisheye else (0.85, [0.5, 1.0, 2.5])
        # A squeezed picture's longer side is not that of its view.
        length = max(size[0] / np.exp(stretch), size[1]) / max(size)
        centre = np.array([np.log(usual * length), stretch, 0, 0, -0.33 if fisheye else -0.1, 0, 0])
        scale = np.array([0.3 if fisheye else 0.55, loose, off, off, 0.13, 0.03, 0.03])
        scale[K1] /= 2 if fisheye else 1
        starts = tuple(start * length for start in focals)
        if focal:
            centre[FOCAL], scale[FOCAL] = np.log(focal / max(size)), _EXACT
            starts = (focal / max(size),)
        kinds.append(LensKind(centre, scale, rarity, starts))

    shapes = _shapes(size, aspect, stated)
    for view, rarity in shapes.items():
        add(rarity, np.log(shape / view), 0.003 if view == shape else 0.02, 0.015)
    usual = np.log(shape / min(shapes, key=shapes.__getitem__))
    add(3.0, usual, 0.01, 0.015, fisheye=True)
    add(2.5, usual, 0.01 if aspect else 0.05, 0.07)  # Cropped, or resized by a few per cent.
    if not aspect:
        add(6.0, usual, 0.3, 0.015)
    return kinds


def _shapes(size: Size, aspect: float | None, stated: float | None) -> dict[float, float]:
    """Return the nats against each width over height that the view may truly have."""
    shape = size[0] / size[1]
    if aspect:
        return {aspect: 0.0}
    if stated:
        return {shape: 6.0, stated: 0.0}
    if is_television(size) or size == _HDV:
        return {4 / 3: 0.0, 16 / 9: 0.5}
    if np.abs(abs(np.log(shape)) - _SQUARE_SHAPES).min() < 0.02:
        return {16 / 9: 5.0, shape: 0.0} if 1 < shape < 1.7 else {shape: 0.0}
    # Recorders halve the width, as in 1080N's 960 x 1080.
    if np.abs(np.log(2 * shape / np.array([4 / 3, 16 / 9]))).min() < 0.03:
        return {shape: 5.0, 2 * shape: 0.0}
    return {4 / 3: 3.0, 16 / 9: 3.0, shape: 0.0}
