"""Labels on a picture that keep clear of each other, as `Pen.label` does in the page."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from footfall.viz import drawing
from footfall.viz.palette import Colour

type Patch = tuple[float, float, float, float]
"""Left, top, right and bottom."""
_MOVES = sorted(
    product((0, -0.5, 0.5, -1, 1), range(-6, 7)), key=lambda m: abs(m[0]) * 3 + abs(m[1])
)
"""The places to try, nearest first, in a label's own widths and heights."""


class Labels:
    def __init__(self, picture: np.ndarray, taken: Iterable[Patch] = ()) -> None:
        self.picture, self.taken = picture, list(taken)

    def write(
        self,
        text: str,
        at: np.ndarray | tuple[float, float],
        colour: Colour,
        patch: Colour,
        scale: float = 0.5,
    ) -> None:
        """Write at the free place nearest to `at`; if there is none near, nowhere."""
        half = np.add(drawing.label_size(text, scale), 2) / 2
        home = np.clip(at, half, self.picture.shape[1::-1] - half)
        places = np.clip(home + 2 * half * _MOVES, half, self.picture.shape[1::-1] - half)
        low, high, taken = places - half, places + half, np.reshape(self.taken, (-1, 1, 4))
        free = ~((low < taken[..., 2:] - 0.5) & (high > taken[..., :2] + 0.5)).all(2).any(0)
        if not free[best := free.argmax()]:
            return
        self.taken.append((*low[best], *high[best]))
        drawing.label(self.picture, text, places[best], colour, patch, scale)
