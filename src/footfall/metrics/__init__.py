"""Scores of tracks against the truth."""

from footfall.metrics.ground import score_ground
from footfall.metrics.scores import Scores

__all__ = ["Scores", "score_ground"]
