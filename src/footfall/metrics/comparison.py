"""Tracks and truth, paired up frame by frame."""

from typing import NamedTuple

import numpy as np

from footfall.core.tracks import Positions
from footfall.metrics.frames import Frames
from footfall.metrics.scores import Scores, summarise


class Comparison(NamedTuple):
    frames: list[Frames]
    """The one sequence, as the metrics take it."""
    numbers: np.ndarray
    """The frames that are scored."""
    confidence: np.ndarray
    radius: float | None
    of_boxes: bool
    true: Positions

    def scores(self) -> Scores:
        """Return the scores: by TrackEval's rules for boxes, and py-motmetrics' for points."""
        return summarise(self.frames, self.radius, trackeval=self.of_boxes)
