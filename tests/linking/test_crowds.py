"""One camera, people who hide each other, people who stay, and people who run."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from testbed.crowds import playground

from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.linking import Pipeline, Stitch, make_tracks
from footfall.linking.ground.pace import warn_of_long_strides
from footfall.linking.online import link_in_windows
from footfall.metrics import score_ground

EYE = np.array([0.0, -12, 2.5])


def seen(times, *people, jitter=0.03):
    """Return the detections of people who are at NaN while they are not seen."""
    xy = np.stack(people, 1)
    step, who = np.nonzero(~np.isnan(xy[..., 0]))
    noise = np.random.default_rng(0).normal(size=(len(step), 2)) * jitter
    return Detections.at(times, step, xy[step, who] + noise, np.full(len(step), 0.9))


def line_of(detections):
    return Timeline(detections.times, np.arange(len(detections.times), dtype=float))


def tracked(detections, **changes):
    config = TrackerConfig().updated(changes)
    return make_tracks(detections, line_of(detections), Stitch(), config=config)


def test_a_gap_is_bridged_if_a_nearer_person_explains_it():
    times = np.arange(160) / 8
    far = np.column_stack([times - 10, np.zeros(160)])
    near, beside = (far + EYE[:2]) / 2, far + np.array([0, 3])
    far[(times > 5.5) & (times < 14.5)] = np.nan

    def count(other):
        found = seen(times, far, other)
        return tracked(replace(found, viewpoints=np.tile(EYE, (len(found), 1, 1)))).id.max()

    assert (count(near), count(beside)) == (2, 3)


@pytest.mark.parametrize("angle", [0.0, 0.7, 2.0])
def test_a_position_is_smoothed_most_along_the_line_of_sight(angle):
    times = np.arange(240) / 8
    path = np.column_stack([np.sin(times * 1.2), 0.3 * times])
    found = seen(times, path, jitter=(0.03, 0.3))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    found = replace(found, xy=found.xy @ turn)
    covariance = np.tile(turn.T @ np.diag([0.03, 0.3]) ** 2 @ turn, (240, 1, 1))

    def error(detections):
        tracks = make_tracks(detections, line_of(detections), lambda _: [np.arange(240)])
        return np.abs(tracks.xy @ turn.T - path).mean(0)

    known, unknown = error(replace(found, covariance=covariance)), error(found)
    assert known[0] < 0.7 * unknown[0]
    assert known[1] < 1.1 * unknown[1]


def test_someone_who_sits_for_an_hour_and_is_often_hidden_keeps_one_identity():
    times, rng = np.arange(3600.0), np.random.default_rng(0)
    seats = [np.tile(place, (3600, 1)) for place in ((2.0, 3), (2.9, 3))]
    for seat in seats:
        for start in range(30, 3500, 77):
            seat[start + rng.integers(10) :][: rng.integers(11, 38)] = np.nan
    found = seen(times, *seats, jitter=0.08)
    pieces = list(link_in_windows([found], line_of(found), Pipeline(Stitch())))
    assert np.bincount(np.concatenate([piece.id for piece in pieces])).tolist() == [0, 3600, 3600]
    assert tracked(found.during(0, 300), **{"ground.rest.longest_gap": 0}).id.max() > 2


def test_runners_are_followed_at_three_frames_a_second():
    found, truth = playground(3)

    def recall(**changes):
        return score_ground(tracked(found, **changes), truth[truth.id >= 1000], radius=1).recall

    assert recall() > 80
    assert score_ground(tracked(found), truth, radius=1).idf1 > 88
    assert recall(**{"ground.pace.least_stride": 99}) < 60


@pytest.mark.parametrize(
    ("fps", "walkers", "warned"), [(1, 40, True), (1.5, 10, False), (4, 40, False)]
)
def test_too_few_frames_for_the_crowd_are_reported(fps, walkers, warned, caplog):
    tracks = tracked(playground(fps, walkers=walkers, runners=0, seconds=15)[0])
    with caplog.at_level(logging.WARNING):
        warn_of_long_strides(tracks)
    assert ("frames a second" in caplog.text) == warned


@pytest.mark.parametrize(
    ("score", "missed", "kept"),
    [(0.5, slice(0), 0), (0.8, slice(0), 1), (0.9, slice(1, None, 2), 0), (0.8, slice(20, 80), 1)],
)
def test_the_network_must_support_a_track_throughout(score, missed, kept):
    xy = np.zeros((100, 2))
    xy[missed] = np.nan
    found = seen(np.arange(100) / 5, xy)
    found = replace(
        found, score=np.full(len(found), score), ahead=0 * found.xy, behind=0 * found.xy
    )
    assert len(np.unique(tracked(found).id)) == kept
