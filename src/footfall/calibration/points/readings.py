"""The ways in which a table of points may be meant: as it is, or with one mistake in it."""

from itertools import combinations
from typing import Literal, NamedTuple

import cv2
import numpy as np

from footfall.core.config.points import PointsConfig
from footfall.geometry.camera import Size

_MOST_SLIPS, _MOST_SWAPS, _SUSPECTS = 8, 2, 12
_SHRUNK = (4, 3, 2, 1.5)
"""The factors by which a snapshot is commonly smaller than its footage."""


class Reading(NamedTuple):
    """The points, with a mistake undone."""

    mistake: Literal["none", "slip", "swap", "shrunk"]
    rows: tuple[int, ...]
    """The point that is left out, or the two that are swapped."""
    pixels: np.ndarray
    floor: np.ndarray
    rarity: float
    """The nats against it."""
    zoom: float = 1.0

    @property
    def used(self) -> np.ndarray:
        """Which points the camera is fitted to."""
        return ~np.isin(np.arange(len(self.floor)), self.rows if self.mistake == "slip" else ())


def readings(
    pixels: np.ndarray, floor: np.ndarray, size: Size, config: PointsConfig
) -> list[Reading]:
    """Return the points as they are, and then with each mistake that is worth trying."""
    found, rarity = [Reading("none", (), pixels, floor, 0.0)], -np.log(config.slip_rate)
    without = [_misfit(*(np.delete(p, n, 0) for p in (pixels, floor))) for n in range(len(floor))]
    suspects = np.argsort(without, kind="stable")[:_SUSPECTS].tolist()
    found += [Reading("slip", (n,), pixels, floor, rarity) for n in sorted(suspects[:_MOST_SLIPS])]
    swaps = []
    for pair in combinations(sorted(suspects), 2):
        swapped = floor.copy()
        swapped[list(pair)] = floor[list(pair[::-1])]
        swaps.append(Reading("swap", pair, pixels, swapped, rarity + np.log(len(floor))))
    swaps.sort(key=lambda swap: _misfit(pixels, swap.floor))
    found += swaps if len(floor) == 4 else swaps[:_MOST_SWAPS]
    # Points that all lie towards the top left are as likely to be a snapshot's as not.
    zooms = [zoom for zoom in _SHRUNK if ((pixels + 0.5) * zoom <= size).all()][:2]
    return found + [Reading("shrunk", (), (pixels + 0.5) * z - 0.5, floor, 0.0, z) for z in zooms]


def _misfit(pixels: np.ndarray, floor: np.ndarray) -> float:
    """Return the squared pixels that the best homography leaves."""
    if len(floor) <= 4:
        return 0.0
    homography, _ = cv2.findHomography(floor, pixels)
    if homography is None:
        return np.inf
    return float(((cv2.perspectiveTransform(floor[None], homography)[0] - pixels) ** 2).sum())
