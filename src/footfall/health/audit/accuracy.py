"""A counter's accuracy and bias over all its footage, from the clips that were counted.

With sums over every clip, and over a line's two directions:

    accuracy = 1 - sum(|counter - person|) / sum(person)
    bias = sum(counter - person) / sum(person)
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from footfall.core.config.results import AuditConfig
from footfall.health.audit.sample import Sample

_LEVEL = 0.95
_MOST_SKEW = 4.0
"""Beyond it, Wilson and Hilferty's quantiles no longer grow with the skewness."""
_WAYS = np.array([-1, 1])


class Estimate(NamedTuple):
    """A ratio, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


class Counted(NamedTuple):
    """The clips that a person has counted: the first `seen` of the sample, less those skipped."""

    sample: Sample
    seen: int
    rows: np.ndarray
    """Their places in the sample."""
    counter: np.ndarray
    """(clips, kinds)."""
    person: np.ndarray

    def estimates(self, config: AuditConfig) -> tuple[Estimate, Estimate] | None:
        """Return the accuracy and the bias; None until two clips and one person are counted."""
        return self._projected(self.seen, config) if self._telling else None

    def enough(self, config: AuditConfig) -> bool:
        """Say whether the accuracy's interval is within the margin, and can be relied on."""
        return self._telling and self._least(config) == self.seen and self._fine(self.seen, config)

    def more(self, config: AuditConfig) -> int | None:
        """Return how many more clips will be `enough`, if they are like those so far.

        None if all that were drawn would not be.
        """
        least, total = self._least(config), len(self.sample.size)
        if not self._telling:  # As many again, since these say nothing of what it will take.
            return min(max(least, 2 * self.seen), total) - self.seen or None
        if not self._fine(least, config):
            least = bisect_left(range(total + 1), True, least, key=lambda n: self._fine(n, config))
        return least - self.seen if least <= total else None

    @property
    def _telling(self) -> bool:
        whole = self.sample.key[self.seen] == np.inf
        return bool(self.person.any() and (len(self.rows) > 1 or whole))

    def _least(self, config: AuditConfig) -> int:
        return min(self.seen + max(config.least_clips - len(self.rows), 0), len(self.sample.size))

    def _fine(self, drawn: int, config: AuditConfig) -> bool:
        _, low, high = self._projected(drawn, config)[0]
        return high - low <= 2 * config.margin

    def _projected(self, drawn: int, config: AuditConfig) -> tuple[Estimate, Estimate]:
        """Return the accuracy and the bias as they would be after `drawn` clips like these.

        A clip that had the chance p stands for a number of others that has the gamma distribution
        of shape 1 - p and scale 1 / p. Each ratio is linearised in those numbers.
        """
        now, chance = (self.sample.chances(n)[self.rows] for n in (self.seen, drawn))
        copies, error, people = chance / now, self.counter - self.person, self.person.sum(1)
        shape, scale = copies * (1 - chance), 1 / (chance * (people / now).sum())
        share = people * scale
        left = 1 - 1 / (copies @ (share / chance))  # Of the people, about those not yet watched.
        # Without the prior, a sample with no error would prove a counter perfect.
        one = _cumulants(config.prior_errors * max(left, 0), (copies * share) @ scale)
        failure = _cumulants(config.prior_failures, max(left, 0) * (copies @ share**2))
        # Kish's effective number of clips: a few busy ones tell little, however many are empty.
        weight = (people + error.clip(0).sum(1)) * scale
        clips = (copies @ weight) ** 2 / (copies @ weight**2)
        reach = stdtrit(max(clips - 1, 1), (1 + _LEVEL) / 2)

        def ratio(errors: np.ndarray, priors: np.ndarray) -> Estimate:
            value = float((copies * scale) @ errors)
            spread = _cumulants(shape, scale * (errors - value * people))
            ends = _quantiles(priors + np.append(value, spread[1:]), reach * _WAYS)
            return Estimate(value, min(float(ends[0]), value), max(float(ends[1]), value))

        wrong, least, most = ratio(np.abs(error).sum(1), np.array([one, one + failure]))
        accuracy = Estimate(*np.clip(1 - np.array([wrong, most, least]), 0, 1).tolist())
        bias = ratio(error.sum(1), np.array([(one + failure) * (-1, 1, -1), one]))
        return accuracy, bias._replace(low=max(bias.low, -1.0))


def _cumulants(shape: np.ndarray | float, scale: np.ndarray | float) -> np.ndarray:
    """Return the first three cumulants of a sum of independent gamma variables."""
    return np.array([np.sum(shape * scale**n) * times for n, times in ((1, 1), (2, 1), (3, 2))])


def _quantiles(cumulants: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Return the quantiles, at normal deviates, of shifted gammas with these (n, 3) cumulants.

    This is Wilson and Hilferty's approximation.
    """
    mean, variance, third = cumulants.T
    skew = np.clip(third / (variance**1.5 + 1e-30), -_MOST_SKEW, _MOST_SKEW)
    skew[np.abs(skew) < 1e-4] = 1e-4
    cube = np.maximum(1 + skew * normal / 6 - skew**2 / 36, 0) ** 3
    return mean + np.sqrt(variance) * 2 / skew * (cube - 1)
