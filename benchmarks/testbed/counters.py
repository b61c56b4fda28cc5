"""Simulated crossings of a line, what faulty counters make of them, and audits of those."""

import numpy as np

from footfall.health.audit.accuracy import Counted
from footfall.health.audit.sample import cut_clips, draw, tally

HOUR = 3600
TIMING = 0.15
"""Seconds: the deviation of a counter's time of a crossing from the person's."""


def _steady(rng, hours, a_minute):
    return rng.uniform(0, hours * HOUR, rng.poisson(60 * hours * a_minute))


def _grouped(rng, times, mean, seconds):
    times = np.repeat(times, rng.geometric(1 / mean, len(times)))
    return times + rng.exponential(seconds, len(times))


TRAFFIC = {  # The hours, and the times of the crossings.
    "steady": (8, lambda rng: _steady(rng, 8, rng.uniform(5, 30))),
    "quiet": (8, lambda rng: _steady(rng, 8, rng.uniform(0.3, 1.5))),
    "a shop's day and night": (
        24,
        lambda rng: _grouped(
            rng, HOUR * rng.triangular(9, 13, 19, rng.integers(500, 2500)), 1.6, 1
        ),
    ),
    "trains": (8, lambda rng: _grouped(rng, _steady(rng, 8, 0.15), rng.uniform(20, 80), 25)),
    "half an hour": (0.5, lambda rng: _steady(rng, 0.5, rng.uniform(5, 30))),
}


def _faulty(rng, times, missed=0.0, doubled=0.0):
    kept = times[rng.random(len(times)) >= missed]
    return np.append(kept, kept[rng.random(len(kept)) < doubled])


def _crowded(rng, times, _):
    near = times.searchsorted(times + 2) - times.searchsorted(times - 2) - 1
    return _faulty(rng, times, 0.01 + np.minimum(rng.uniform(0.02, 0.08) * near, 0.5))


def _ghosts(rng, times, seconds):
    false = rng.uniform(0, seconds, rng.poisson(rng.uniform(0.02, 0.1) * len(times)))
    return np.append(_faulty(rng, times, 0.02), false)


def _spells(rng, times, seconds):
    blind = rng.random(int(seconds // 60) + 1) < rng.uniform(0.02, 0.1)
    return _faulty(rng, times, np.where(blind[(times // 60).astype(int)], 0.8, 0.02))


COUNTERS = {  # From one direction's true times, and the seconds watched, to the counter's times.
    "good": lambda rng, times, _: _faulty(rng, times, *rng.uniform(0.003, 0.02, 2)),
    "misses": lambda rng, times, _: _faulty(rng, times, rng.uniform(0.03, 0.2)),
    "misses and doubles": lambda rng, times, _: _faulty(rng, times, *rng.uniform(0.02, 0.12, 2)),
    "worse in crowds": _crowded,
    "ghosts": _ghosts,
    "blind spells": _spells,
}


class Footage:
    """One counter at one site: every clip, with its count and the true one."""

    def __init__(self, traffic, counter, rng, config):
        hours, crossings = TRAFFIC[traffic]
        times = np.sort(crossings(rng))
        times, seconds = times[times < hours * HOUR], hours * HOUR
        inward = rng.random(len(times)) < rng.uniform(0.4, 0.9)
        true = times[inward], times[~inward]
        found = [COUNTERS[counter](rng, own, seconds) for own in true]
        found = [np.sort(rng.normal(own, TIMING)) for own in found]
        self.true, self.found, self.config = true, found, config
        self.spans = cut_clips([(0, seconds)], np.sort(np.concatenate(found)), config)
        self.counted, person = tally(found, self.spans), tally(true, self.spans)
        self.accuracy = 1 - np.abs(self.counted - person).sum() / person.sum()
        self.bias = (self.counted - person).sum() / person.sum()

    def audit(self, rng):
        """Draw a sample. Returns a function from a number of clips to what is then counted."""
        sample = draw(self.spans, self.counted.sum(1), rng, self.config)
        counter, person = tally(self.found, sample.spans), tally(self.true, sample.spans)

        def after(clips):
            clips = min(clips, len(person))
            return Counted(sample, clips, np.arange(clips), counter[:clips], person[:clips])

        return after
