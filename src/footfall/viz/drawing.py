"""Smooth lines and labels on RGB pictures, in place."""

from collections.abc import Iterable

import cv2
import numpy as np

from footfall.viz.fonts import lettering
from footfall.viz.palette import Colour

_FRACTION_BITS = 4
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(points, -1e5, 1e5) * 2**_FRACTION_BITS).astype(np.int32)


def stroke(
    picture: np.ndarray, paths: Iterable[np.ndarray], colour: Colour, width: int = 1
) -> None:
    """Draw (n, 2) polylines, leaving out any with a point that is not finite."""
    lines = [_fixed(path) for path in paths if np.isfinite(path).all()]
    cv2.polylines(picture, lines, False, colour, width, cv2.LINE_AA, _FRACTION_BITS)


def fill(picture: np.ndarray, rings: Iterable[np.ndarray], colour: Colour) -> None:
    """Fill polygons; a ring inside another is a hole."""
    cv2.fillPoly(picture, list(map(_fixed, rings)), colour, cv2.LINE_AA, _FRACTION_BITS)


def disc(picture: np.ndarray, centre: np.ndarray, radius: float, colour: Colour) -> None:
    """Draw a filled circle."""
    size = round(radius * 2**_FRACTION_BITS)
    cv2.circle(picture, _fixed(centre).tolist(), size, colour, -1, cv2.LINE_AA, _FRACTION_BITS)


def arrow(picture: np.ndarray, start: np.ndarray, end: np.ndarray, colour: Colour) -> None:
    """Draw an arrow with its head at `end`."""
    back = complex(*(start - end))
    barbs = back / (abs(back) or 1) * 8 * np.exp(np.array([0.55j, -0.55j]))
    left, right = end + np.column_stack([barbs.real, barbs.imag])
    stroke(picture, [np.array([start, end]), np.array([left, end, right])], colour, 2)


def label_size(text: str, scale: float) -> tuple[int, int]:
    """Return the width and the height of a label's patch."""
    width, height = _extent(text, scale)
    return width + 10, height + 8


def label(
    picture: np.ndarray,
    text: str,
    at: np.ndarray | tuple[float, float],
    colour: Colour,
    patch: Colour | None = None,
    scale: float = 0.5,
    from_left: bool = False,
) -> None:
    """Write text centred on `at`, or starting there, moved if need be to lie in the picture."""
    (width, height), (text, face) = _extent(text, scale), lettering(text)
    half = np.array([width + 10, height + 8]) // 2
    middle = np.add(at, (half[0] * from_left, 0))
    x, y = np.clip(middle, half, picture.shape[1::-1] - half).round().astype(int).tolist()
    if patch is not None:
        cv2.rectangle(picture, (x - half[0], y - half[1]), (x + half[0], y + half[1]), patch, -1)
    capital = cv2.getTextSize("0", _FONT, scale, 1)[0][1]
    corner = x - width // 2, y + round(0.42 * capital)
    if face is None:
        cv2.putText(picture, text, corner, _FONT, scale, colour, 1, cv2.LINE_AA)
    else:
        cv2.putText(picture, text, corner, colour, face, capital)


def _extent(text: str, scale: float) -> tuple[int, int]:
    text, face = lettering(text)
    width, height = cv2.getTextSize(text, _FONT, scale, 1)[0]
    return cv2.getTextSize((0, 0), text, (0, 0), face, height)[2] if face else width, height
