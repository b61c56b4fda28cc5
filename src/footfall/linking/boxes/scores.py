"""What a detector's scores are worth, learnt from those that it has given lately."""

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.scores import ranks
from footfall.linking.estimation.scores import calibrate_scores
from footfall.linking.faint import usual_score

_KEPT, _KNOTS, _FEWEST = 4096, 12, 60
_PRIOR_ODDS = 3.0


class ScoreModel:
    """As `link` calibrates scores: by how often boxes of a rank lack one in the frame before."""

    def __init__(self, config: TrackerConfig) -> None:
        self._config, self._due, self._count = config, 0, 0
        self._score, self._followed = [np.empty(0)], [np.empty(0, bool)]
        self._knots, self._odds = np.zeros(1), np.full(1, _PRIOR_ODDS)
        self._top, self._usual = -np.inf, 0.0

    def weigh(self, score: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the boxes' log odds, and the usual score, which is 0 on a scale that has none."""
        if len(score) and (top := score.max()) > self._top:
            # The scores so far may all have been faint, or have only seemed to be probabilities.
            among = np.concatenate([*self._score, score])
            self._top, self._usual = top, usual_score(among, self._config.faint.share) or 0.0
        return np.interp(score, self._knots, self._odds) + self._config.bias, self._usual

    def learn(self, score: np.ndarray, followed: np.ndarray) -> None:
        """Take a frame's scores, and whether each box followed one in the frame before."""
        self._score.append(score)
        self._followed.append(followed)
        self._count += len(score) + 1
        if self._count < max(self._due, _FEWEST):
            return
        score, followed = (np.concatenate(own)[-_KEPT:] for own in (self._score, self._followed))
        self._score, self._followed = [score], [followed]
        self._due = self._count + min(self._count, _KEPT // 2)
        if not len(score):
            return
        inner = np.ones(len(score), bool)
        odds, _ = calibrate_scores(ranks(score), followed - 1.0, inner, self._config.boxes)
        knots = np.argsort(score)[np.linspace(0, len(score) - 1, _KNOTS).astype(int)]
        self._knots, self._odds = score[knots], np.log(odds[knots])
        self._top = score.max()
        self._usual = usual_score(score, self._config.faint.share) or 0.0
