"""Scores of tracks against the truth."""

from footfall.metrics.ground import Scores, score_ground

__all__ = ["Scores", "score_ground"]
