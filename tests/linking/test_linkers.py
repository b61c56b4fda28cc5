import numpy as np
import pytest
from scipy.stats import multivariate_normal

import footfall
from footfall.core.config import MotionModel, TrackerConfig
from footfall.core.config.linking import AppearanceConfig
from footfall.core.detections import Appearance, Detections, FloorMaps
from footfall.core.timeline import Timeline
from footfall.geometry.grid import Grid
from footfall.linking import KSP, LINKERS, MuSSP, Stitch, make_tracks
from footfall.linking.appearance import learn_embedding
from footfall.linking.chains import Chains
from footfall.linking.costs.tracklet import Filters, run_filters, tracklet_cost
from footfall.linking.kalman import smooth
from footfall.linking.measurements import packed
from footfall.simulation.crowd import walk

FPS = 8
TIMES = np.arange(81) / FPS
LINE = Timeline(TIMES, np.arange(81.0))


def walking(*corners):
    """Positions along (time, x, y) corners; NaN before the first and after the last."""
    time, *axes = np.array(corners, float).T
    return np.column_stack([np.interp(TIMES, time, axis, np.nan, np.nan) for axis in axes])


def detected(*people, hidden=(0, 0), appearance=False, jitter=0.02, inside=5.0):
    """Return detections with true velocities, and who each one really is."""
    rng, xy = np.random.default_rng(0), np.stack(people, 1)
    shown = ~np.isnan(xy[..., 0]) & ~((hidden[0] < TIMES) & (hidden[1] > TIMES))[:, None]
    step, who = np.nonzero(shown)
    velocity = np.diff(xy, axis=0, prepend=np.nan, append=np.nan) * FPS
    vectors = rng.normal(size=(len(people), 1, 6))[who] + rng.normal(0, 0.2, (len(who), 1, 6))
    detections = Detections(
        TIMES, step, xy[shown] + rng.normal(0, jitter, (len(who), 2)), np.full(len(who), 0.9),
        velocity[1:][shown], velocity[:-1][shown], np.full(len(who), inside),
        appearance=Appearance(vectors, np.ones((len(who), 1))) if appearance else None,
    )  # fmt: skip
    return detections, who


def identities(linker, detections, who):
    return sorted(sorted(set(who[path])) for path in linker(detections))


CROSSING = walking((0, -6, 0), (10, 6, 0)), walking((0, 6, 0.3), (10, -6, 0.3))
BOUNCING = (
    walking((0, -5, 0), (5, 0, 0), (10, -5, 0)),
    walking((0, 5, 0.1), (5, 0, 0.1), (10, 5, 0.1)),
)


def test_flow_tells_who_went_where_behind_an_occlusion():
    crossing = detected(*CROSSING, hidden=(4.7, 5.3))
    assert identities(MuSSP(flow=False), *crossing) == [[0, 1], [0, 1]]
    for name in ("mussp-flow", "sort", "stitch"):
        assert identities(LINKERS[name], *crossing) == [[0], [1]]


def test_equation_11():
    detections, _ = detected(walking((0, 0, 0), (10, 10, 0)), jitter=0)
    m, ahead = packed(detections, MotionModel()), detections.ahead * 0.5
    costs = MuSSP(fading=0.25, distance=2, flow_distance=0.5).link_costs(m, ahead, [0], [4])
    assert costs == pytest.approx(-np.exp(-3 / 8 / 0.25) * np.exp(-(0.25**2)) * np.exp(-(0.5**2)))


def test_tracklets_merge_into_the_same_tracks():
    detections, _ = detected(*CROSSING, hidden=(4.7, 5.3))
    whole, merged = (MuSSP(tracklet_steps=steps)(detections) for steps in (None, 40))
    assert [path.tolist() for path in merged] == [path.tolist() for path in whole]


def test_flow_on_the_grid_tells_a_crossing_from_a_bounce():
    grid = Grid.covering((0, 0, 8, 2), 1.0)
    columns = np.column_stack([np.arange(8), np.arange(8)[::-1]])
    for course in (columns, np.sort(columns, 1)):
        step, who = np.indices(course.shape).reshape(2, -1)
        maps = FloorMaps(grid, np.zeros((8, 2, 8)), np.zeros((8, 2, 8, 3, 3)), np.full((2, 8), 5.0))
        maps.flow[step[:-2], 0, course[:-1].ravel(), 1, 1 + np.diff(course, axis=0).ravel()] = 1
        xy = np.column_stack([course.ravel() + 0.5, np.full(16, 0.5)])
        detections = Detections(
            TIMES[:8], step, xy, np.full(16, 0.9), xy, xy, np.ones(16), maps=maps
        )
        assert identities(KSP(flow=True), detections, who) == [[0], [1]]
        assert [len(path) for path in KSP()(detections)] == [8, 8]


def test_appearance_undoes_a_swap_that_motion_would_make():
    assert identities(Stitch(), *detected(*BOUNCING, hidden=(4.2, 5.8))) == [[0, 1], [0, 1]]
    assert identities(Stitch(), *detected(*BOUNCING, hidden=(4.2, 5.8), appearance=True)) == [
        [0],
        [1],
    ]


def test_an_occlusion_of_seconds_is_bridged_and_filled():
    path = walking((0, 0, 0), (10, 10, 5))
    detections, who = detected(path, hidden=(3, 7))
    assert len(identities(MuSSP(), detections, who)) == 2
    tracks = make_tracks(detections, LINE, Stitch())
    assert set(tracks.id) == {1}
    np.testing.assert_allclose(tracks.xy, path, atol=0.1)
    np.testing.assert_allclose(tracks.velocity[8:-8], [[1, 0.5]] * 65, atol=0.1)
    np.testing.assert_array_equal(tracks.observed, (TIMES <= 3) | (TIMES >= 7))
    raw = make_tracks(detections, LINE, Stitch(), fill=False, smooth=False)
    np.testing.assert_array_equal(raw.xy, detections.xy)


def test_someone_who_steps_out_and_back_keeps_their_identity_and_no_path_is_made_up():
    returning, other = walking((0, 3, 0), (5, -2, 0), (10, 3, 0.5)), walking((0, 9, 9), (10, 9, 0))
    detections, who = detected(returning, other, hidden=(3, 7), appearance=True, inside=0.3)
    assert identities(Stitch(), detections, who) == [[0], [1]]
    assert make_tracks(detections, LINE, Stitch()).observed.all()


def test_a_flicker_is_a_person_at_the_border_but_not_in_the_middle():
    brief = walking((4, 0, 0), (4.3, 0.3, 0))
    assert len(Stitch()(detected(brief, inside=0.1)[0])) == 1
    assert len(Stitch()(detected(brief, inside=5.0)[0])) == 0


def test_smoothing_helps_at_two_frames_a_second():
    rng = np.random.default_rng(0)
    person = walk((8, 8), 1, 240, 2, rng)
    times, xy = np.arange(240) / 2, person.xy + rng.normal(0, 0.06, (240, 2))
    unknown = np.full((240, 2), np.nan)
    detections = Detections(times, person.frame, xy, np.ones(240), unknown, unknown, np.ones(240))
    paths = np.split(np.arange(240), np.flatnonzero(np.diff(person.id)) + 1)
    tracks = make_tracks(detections, Timeline(times, np.arange(240.0)), lambda _: paths)
    assert np.abs(tracks.xy - person.xy).mean() < 0.85 * np.abs(xy - person.xy).mean()


def test_smoothing_removes_jitter_and_keeps_the_speed():
    angle = TIMES * 1.3 / 3
    circle = 3 * np.column_stack([np.cos(angle), np.sin(angle)])
    detections, _ = detected(circle, jitter=0.1)
    tracks = make_tracks(detections, LINE, Stitch())
    assert np.abs(tracks.xy - circle).mean() < 0.6 * np.abs(detections.xy - circle).mean()
    assert np.hypot(*tracks.velocity.T).mean() == pytest.approx(1.3, rel=0.03)


def test_smoothing_follows_the_settings_and_not_the_command():
    detections, _ = detected(walking((0, 0, 0), (5, 5, 0), (10, 5, 5)), jitter=0.1)
    tracks = make_tracks(detections, LINE, Stitch())
    rows = np.column_stack([detections.step, detections.xy, detections.score])
    np.testing.assert_allclose(footfall.link(rows, fps=FPS).xy, tracks.xy, atol=0.01)
    stiff = TrackerConfig().updated({"motion.time_constant": 500})
    stiffer = make_tracks(detections, LINE, lambda _: [np.arange(81)], config=stiff)
    assert np.abs(stiffer.xy - tracks.xy).max() > 0.1


def test_the_filters_agree_with_the_gaussian_process_that_they_stand_for():
    model, rng = MotionModel(), np.random.default_rng(0)
    time, variance = np.cumsum(rng.uniform(0.1, 1, 9)), rng.uniform(0.01, 0.1, 9)
    xy, rows = np.cumsum(rng.normal(0, 0.4, (9, 2)), 0), np.arange(9)
    m = packed(Detections.at(time, rows, xy, np.ones(9)), model)
    m = m._replace(variance=np.column_stack([variance, variance]))

    def wander(seconds):
        tau = model.time_constant
        return (model.speed * tau) ** 2 * (seconds / tau + np.expm1(-seconds / tau))

    prior = 1e5 + wander(time)[:, None] + wander(time) - wander(np.abs(time[:, None] - time))
    noisy = prior + np.diag(variance)
    smoothed = smooth(m, Chains.of([rows]), 2)[0]
    np.testing.assert_allclose(smoothed, prior @ np.linalg.solve(noisy, xy), atol=1e-4)

    def surprise(part):
        return -multivariate_normal(cov=noisy[part, part]).logpdf(xy[part].T).sum()

    halves = Chains.of([rows[:4], rows[4:]])
    filters = Filters.empty(m, learn_embedding(None, m, halves, AppearanceConfig()))
    run_filters(m, filters, halves, np.inf)
    joining = surprise(slice(9)) - surprise(slice(4)) - surprise(slice(4, 9)) + np.log(2e5 * np.pi)
    assert tracklet_cost(m, filters, 3, 4, 1e9) == pytest.approx(joining, abs=1e-3)
