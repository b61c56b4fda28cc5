"""A detector that is a Python function."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from footfall.errors import FootfallError
from footfall.io.classes import PeopleFilter
from footfall.io.frame_boxes import frame_boxes


class FunctionDetector:
    """The function takes an RGB picture, and returns boxes in pixels, as `Tracker` takes them."""

    identity = None
    """Nothing tells whether a function has changed, so its boxes are not cached."""

    def __init__(self, function: Callable[[np.ndarray], Any]) -> None:
        self._function, self._people, self._lock = function, PeopleFilter(), threading.Lock()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Return rows of left, top, right and bottom, as shares of the picture, and the score."""
        with self._lock:  # Few detectors can be called from two threads at once.
            returned = self._function(picture.copy())
            try:
                box, score, _, classes = frame_boxes(returned)
            except FootfallError as error:
                raise FootfallError(f"the detector's result is malformed: {error}") from None
            people = self._people(classes, len(box))
        if len(score) and not 0 <= score.min() <= score.max() <= 1:
            raise FootfallError("the detector's scores must be from 0 to 1")
        edges = box.reshape(-1, 2, 2).cumsum(1) / picture.shape[1::-1]
        return np.column_stack([edges.reshape(-1, 4), score])[people]
