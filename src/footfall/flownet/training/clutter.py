"""Things that are not people, added to a view so that a moved chair or a shadow is not one."""

from collections.abc import Sequence
from itertools import compress

import cv2
import numpy as np
from numpy.random import Generator

from footfall.core.boxes import intersection
from footfall.flownet.training.cutouts import figures
from footfall.geometry.camera import Camera

_THINGS, _TRIES = 4, 5
_METRES = (0.25, 1.9)
"""The least and the most that a thing or a shadow measures."""


def cluttered(
    pictures: Sequence[np.ndarray],
    background: np.ndarray,
    camera: Camera,
    people: np.ndarray,
    floor: np.ndarray,
    rng: Generator,
) -> list[np.ndarray]:
    """Put shadows, and pieces of the background, on some (m, 2) floor in a pair's pictures.

    No piece is taken from, or covers, the (n, 2) `people`.
    """
    pictures, limit = [picture.copy() for picture in pictures], np.array(camera.size)
    standing, visible = figures(camera, people)
    shown = visible.any(1)
    taken = np.reshape([figure.bounds for figure in standing], (-1, 4))[shown]
    taken[:, 2:] -= taken[:, :2]
    places, visible = figures(camera, rng.choice(floor, _THINGS))
    for place in (places := list(compress(places, visible.all(1)))):
        size = place.metre * np.exp(rng.uniform(np.log(_METRES[0]), np.log(_METRES[1]), 2))
        size = np.minimum(size, limit / 2).astype(int) + 1
        feet = place.feet.real, place.feet.imag
        corner = np.clip(feet - size * (0.5, 1), 0, limit - size).astype(int)
        corners = np.vstack([corner, rng.integers(0, limit - size + 1, (_TRIES, 2))])
        boxes = np.hstack([corners, np.broadcast_to(size, corners.shape)])
        free = ~(intersection(boxes[:, None], taken) > 0).any(1)
        windows = [np.s_[y : y + size[1], x : x + size[0]] for x, y in corners[free]]
        if free[0] and len(windows) > 1:
            piece = max((background[own] for own in windows[1:]), key=np.std)
            piece = cv2.convertScaleAbs(piece[..., rng.permutation(3)], alpha=rng.uniform(0.4, 1.2))
            for picture in pictures:
                picture[windows[0]] = piece
    if len(shaded := [*compress(standing, shown), *places][: rng.integers(3 * _THINGS)]):
        shade, slant = np.zeros(limit[::-1], np.uint8), rng.uniform(0, np.pi)
        reach = rng.uniform(*_METRES) * complex(np.cos(slant), 0.5 * np.sin(slant))
        for figure in shaded:
            ends = np.array([[figure.feet], [figure.feet + figure.metre * reach]]).view(float)
            start, stop = np.nan_to_num(ends).clip(-1e4, 1e4).astype(int).tolist()
            cv2.line(shade, start, stop, (1,), int(np.clip(0.2 * figure.metre, 1, 99)))
        gain = rng.uniform(0.25, 0.7)
        for picture in pictures:
            cv2.copyTo(cv2.convertScaleAbs(picture, alpha=gain), shade, picture)
    return pictures
