"""Tracks and truth, paired up frame by frame."""

from typing import NamedTuple

import numpy as np

from footfall.core.tracks import Positions
from footfall.metrics.frames import Frames


class Comparison(NamedTuple):
    frames: list[Frames]
    """The one sequence, as the metrics take it."""
    numbers: np.ndarray
    confidence: np.ndarray
    radius: float | None
    of_boxes: bool
    true: Positions
