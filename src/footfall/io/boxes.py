"""Telling apart the ways in which four numbers give a box."""

from dataclasses import replace

import numpy as np

from footfall.core.tracks import Positions, Tracks

_AT_THE_EDGE = 1.5
"""Pixels."""


def in_fractions(box: np.ndarray | None) -> bool:
    """Say whether (n, 4) boxes are in fractions of the picture, and not in pixels."""
    return bool(box is not None and len(box) and (box[:, :2] + box[:, 2:]).max() <= 2)


def scaled[T: Positions](rows: T, factor: np.ndarray | tuple[float, float]) -> T:
    """Return boxes, with their feet and any velocities, stretched by a factor along x and y."""
    assert rows.box is not None
    more: dict = {"velocity": rows.velocity * factor} if isinstance(rows, Tracks) else {}
    return replace(rows, xy=rows.xy * factor, box=rows.box * np.tile(factor, 2), **more)


def are_corners(values: np.ndarray) -> bool:
    """Say whether (n, 4) values are left, top, right and bottom.

    The last two then exceed the first two, by an amount that varies less than they do.
    """
    low, high = values[:, :2], values[:, 2:]
    return bool(len(low) > 9 and (high > low).all() and (high - low).std(0)[0] < high.std(0)[0] / 2)


def are_centred(values: np.ndarray) -> bool | None:
    """Say whether the x and y of (n, 4) x, y, w and h are centres; None if nothing shows it.

    Detectors cut boxes at the picture's edges. Under the right reading none lies far outside,
    and boxes of many sizes end at the same edge.
    """
    place, size = values[:, :2], values[:, 2:]
    pixel = 1e-3 if in_fractions(values) else 1
    if (place - size / 2 < -0.1 * size - 2 * pixel).mean() > 0.001:
        return False

    def cut(low: np.ndarray) -> int:
        high, near = low + size, _AT_THE_EDGE * pixel
        ends = (np.abs(low) < near) | (high > high.max(0) - near)
        return max(len(np.unique((size[ends[:, a], a] / pixel).round())) for a in (0, 1))

    as_corners, as_centres = cut(place), cut(place - size / 2)
    if max(as_corners, as_centres) < max(5, 2 * min(as_corners, as_centres)):
        return None
    return as_centres > as_corners
