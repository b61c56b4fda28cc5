"""People cut out of a fixed camera's pictures, by how they differ from the background."""

from typing import NamedTuple

import cv2
import numpy as np

from footfall.core.body import HEIGHT
from footfall.geometry.camera import Camera
from footfall.scene.coverage import person_pixels

_PARTS, _PICTURES = 4, 21
"""The light changes, so each part of the footage has its own background: a median of pictures."""
_NOISE, _CERTAIN = 10, 26
"""The differences from the background, of 255, between which a pixel becomes foreground."""
_CORE, _REACH, _RING = 0.1, 0.4, 0.52
"""Metres from the body's axis: surely the person, perhaps the person, and surely not."""


class Figure(NamedTuple):
    """Where a camera shows someone who stands. Pixels are x + iy."""

    feet: complex
    head: complex
    metre: float
    """Its length in pixels, at the person."""

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        """The left, top, right and bottom of all that may be the person, and a little more."""
        (left, right), (top, bottom) = map(sorted, zip(_xy(self.feet), _xy(self.head), strict=True))
        margin = _RING * self.metre
        return int(left - margin), int(top - margin), int(right + margin) + 1, int(bottom + margin)


class Cutout(NamedTuple):
    """A person's pixels."""

    colour: np.ndarray
    alpha: np.ndarray
    figure: Figure
    """In those pixels."""
    clean: bool
    """Whether the person stands out, whole and alone, from a background that is known."""


def figures(camera: Camera, people: np.ndarray) -> tuple[list[Figure], np.ndarray]:
    """Return the figures at (n, 2) floor positions, and (n, 3): feet, waist and head in view."""
    pixels, visible = camera.project(people[:, None], np.linspace(0, HEIGHT, 3))
    feet, _, head = (pixels @ (1, 1j)).T.tolist()
    metre = (person_pixels(camera, people) / HEIGHT).tolist()
    return list(map(Figure, feet, head, metre, strict=True)), visible


def backgrounds(frames: np.ndarray, present: np.ndarray) -> list[np.ndarray]:
    """Return the background of each of one camera's frames."""
    found = []
    for part in np.array_split(np.arange(len(frames)), min(len(frames) // _PICTURES + 1, _PARTS)):
        usable = part[present[part]] if present[part].any() else part
        sample = frames[usable[np.linspace(0, len(usable) - 1, _PICTURES, dtype=int)]]
        # The median, bit by bit: far quicker than sorting each pixel's few bytes.
        median = np.zeros_like(sample[0])
        for bit in (128, 64, 32, 16, 8, 4, 2, 1):
            median += np.uint8(bit) * ((sample >= median + bit).sum(0, np.uint8) > _PICTURES // 2)
        found += [median] * len(part)
    return found


def cut_out(picture: np.ndarray, background: np.ndarray, figure: Figure) -> Cutout | None:
    """Return the part of a figure that is in the picture, if any is."""
    left, top, right, bottom = np.clip(figure.bounds, 0, 2 * picture.shape[1::-1]).tolist()
    if min(right - left, bottom - top) < 4:
        return None
    colour, corner = picture[top:bottom, left:right], complex(left, top)
    red, green, blue = cv2.split(cv2.absdiff(colour, background[top:bottom, left:right]))
    change = cv2.max(cv2.max(red, green), blue)
    change = cv2.morphologyEx(change, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    alpha = ((change - np.float32(_NOISE)) / (_CERTAIN - _NOISE)).clip(0, 1)
    # The outermost pixels are partly background, and would give a pasted person away.
    alpha = (2.5 * cv2.blur(alpha, (3, 3)) - 1.3).clip(0, 1)
    figure = Figure(figure.feet - corner, figure.head - corner, figure.metre)

    def around(low: float, high: float, radius: float) -> np.ndarray:
        ends = (figure.feet + (figure.head - figure.feet) * h / HEIGHT for h in (low, high))
        start, stop = ((round(end.real), round(end.imag)) for end in ends)
        width = min(max(round(2 * radius * figure.metre), 1), sum(change.shape))
        return cv2.line(np.zeros_like(change), start, stop, (1,), width).view(bool)

    core, body = around(0.9, 1.3, _CORE), around(0.15, 1.55, _REACH)
    ring, legs = around(0.9, 1.55, _RING) & ~body, around(0.3, 0.5, 2 * _CORE)
    # Foreground in the ring is a neighbour, and none at the legs means that something hides them.
    share = [alpha[part].sum() / max(part.sum(), 1) for part in (core, legs, ring)]
    clean = share[0] > 0.6 and share[1] > 0.25 and share[2] < 0.05
    return Cutout(colour, np.maximum(alpha * body, core), figure, clean)


def draw(picture: np.ndarray, cutout: Cutout, figure: Figure, mirrored: bool = False) -> None:
    """Paint a cutout on a picture, in place, turned and scaled to stand as `figure` does."""
    left, top, right, bottom = np.clip(figure.bounds, 0, 2 * picture.shape[1::-1]).tolist()
    if right <= left or bottom <= top:
        return
    own, side = cutout.figure, -1 if mirrored else 1
    feet, head = (complex(side * end.real, end.imag) for end in own[:2])
    turn = np.exp(1j * np.angle((figure.head - figure.feet) * np.conj(head - feet)))
    factor = turn * figure.metre / own.metre
    shift = figure.feet - complex(left, top) - factor * feet
    affine = np.array([_xy(side * factor), _xy(1j * factor), _xy(shift)]).T
    colour, alpha = (
        cv2.warpAffine(values, affine, (right - left, bottom - top)) for values in cutout[:2]
    )
    under = picture[top:bottom, left:right]
    under[:] = cv2.blendLinear(colour, under, alpha, 1 - alpha)


def _xy(pixel: complex) -> tuple[float, float]:
    return pixel.real, pixel.imag
