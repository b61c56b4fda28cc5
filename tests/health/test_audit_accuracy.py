"""The audit's sample and its intervals, on simulated crossings."""

import numpy as np
import pytest
from testbed.counters import COUNTERS, TRAFFIC, Footage

from footfall.core.config.results import AuditConfig
from footfall.health.audit.accuracy import Counted
from footfall.health.audit.sample import cut_clips, draw, tally

CONFIG = AuditConfig()


def counted(counter, person, clips=5000):
    """The first clips of a long recording, in which every clip has the same chance."""
    spans = cut_clips([(0, 20 * clips)], np.empty(0), CONFIG)
    sample = draw(spans, np.zeros(clips), np.random.default_rng(0), CONFIG)
    rows = np.arange(len(person))
    return Counted(
        sample, len(rows), rows, *(np.reshape(x, (len(rows), -1)) for x in (counter, person))
    )


def test_clips_fill_the_watched_time_and_are_cut_away_from_crossings():
    events = np.array([19.8, 40.1, 120.0])
    spans = cut_clips([(0, 60), (100, 141), (200, 203)], events, CONFIG)
    assert np.diff(spans).sum() == pytest.approx(104)
    assert spans[[0, 3, 5], 0].tolist() == [0, 100, 200]
    assert np.abs(spans[..., None] - events).min() >= CONFIG.clear
    assert tally([events], spans).sum() == 3


def test_busy_times_are_favoured_and_the_chances_undo_that():
    spans, rng = cut_clips([(0, 20_000)], np.empty(0), CONFIG), np.random.default_rng(0)
    busy = spans[:, 0] < 4000
    samples = [draw(spans, 5 * busy, rng, CONFIG) for _ in range(300)]
    drawn = np.array([sample.spans[:40, 0] < 4000 for sample in samples])
    weights = np.array([1 / sample.chances(40)[:40] for sample in samples])
    assert 0.6 < drawn.mean() < 0.72
    assert (drawn * weights).sum(1).mean() == pytest.approx(200, rel=0.04)
    assert (~drawn * weights).sum(1).mean() == pytest.approx(800, rel=0.04)


def test_errors_do_not_cancel_and_the_whole_footage_leaves_no_doubt():
    whole = counted([[3, 1], [2, 2], [0, 1]], [[2, 2], [2, 2], [1, 1]], clips=3)
    accuracy, bias = whole.estimates(CONFIG)
    assert accuracy == pytest.approx([0.7] * 3)
    assert bias == pytest.approx([-0.1] * 3)
    assert whole.more(CONFIG) == 0


def test_a_sample_with_no_error_does_not_prove_a_counter_perfect():
    accuracy, bias = counted([2] * 50, [2] * 50).estimates(CONFIG)
    # Jeffreys's interval for no errors in 100 ends at 2.5%.
    assert accuracy == pytest.approx((1, 0.973, 1), abs=0.003)
    assert bias.low < -0.02 < 0.02 < bias.high


def test_a_few_clips_are_never_enough_and_nobody_gives_no_figure():
    assert counted([90] * 5, [90] * 5).more(CONFIG) >= 25
    assert counted([1] * 40, [0] * 40).estimates(CONFIG) is None
    assert counted([1] * 40, [0] * 40).more(CONFIG) == 40
    assert counted([9, 0] * 20, [1, 1] * 20).estimates(CONFIG)[0].value == 0


def test_the_clips_that_are_asked_for_reach_the_margin():
    person, counter = np.full(1000, 3), 3 - (np.arange(1000) % 4 == 0)
    needed = 40 + counted(counter[:40], person[:40]).more(CONFIG)
    _, low, high = counted(counter[:needed], person[:needed]).estimates(CONFIG)[0]
    assert (high - low) / 2 == pytest.approx(CONFIG.margin, rel=0.05)
    assert counted(counter[:40], person[:40]).more(CONFIG._replace(margin=0.001)) is None


def test_the_interval_holds_the_true_accuracy_19_times_in_20():
    rng, held = np.random.default_rng(0), []
    for traffic in [*TRAFFIC] * 8:
        for counter in COUNTERS:
            footage = Footage(traffic, counter, rng, CONFIG)
            found = filter(None, (footage.audit(rng)(60).estimates(CONFIG) for _ in range(6)))
            held += [low <= footage.accuracy <= high for (_, low, high), _ in found]
    assert 0.93 <= np.mean(held) <= 0.97
