import json
from dataclasses import replace

import numpy as np
import pytest
from testbed.street import CALIBRATION, detect, drive, heads, scored, street

import footfall
from footfall.core.tracks import Positions
from footfall.io.detections import detections_of
from footfall.io.table import Table
from footfall.linking import Pairs, Round, Tracklets
from footfall.linking.estimation import measure
from footfall.linking.measurements import NOISE
from footfall.linking.preprocessing import as_detections, steps_of
from footfall.metrics import score_ground

FPS = 15
TRUTH = street()
ROWS = detect(TRUTH)
NAMES = ("frame", "left", "top", "width", "height", "score")


def link(rows, **options):
    return footfall.link(rows, **{"fps": FPS} | options)


def table(rows, **others):
    return dict(zip(NAMES, rows.T, strict=True)) | others


def measured(rows):
    found = detections_of(Table.in_memory(rows))
    return measure(
        as_detections(found, steps_of(found, FPS, None)[0], None), footfall.TrackerConfig()
    )


def walker(frames, left, speed=0.0, score=0.9):
    frames = np.array(frames)
    return np.column_stack(np.broadcast_arrays(frames, left + speed * frames, 50, 40, 100, score))


def assert_same(one, other):
    assert np.array_equal(one.id, other.id)
    assert one.box == pytest.approx(other.box)


@pytest.mark.parametrize("fps", [5, 15, 30])
@pytest.mark.parametrize("shake", [0, 12])
def test_tracks_a_street_at_any_rate_from_a_moving_camera(fps, shake):
    truth = street(fps=fps, shake=shake)
    scores = scored(link(detect(truth), fps=fps), truth)
    assert min(scores.mota, scores.idf1) > 90


@pytest.mark.parametrize(("fps", "speed"), [(10, 6), (25, 1.3)])
def test_tracks_from_a_camera_that_drives_and_turns(fps, speed):
    truth = drive(3, fps, speed, 0.2, 0.25)
    rows = detect(truth)
    tracks = link(rows, fps=fps)
    assert scored(tracks, truth).mota > 90
    assert tracks.xy[:, 0].max() < (rows[:, 1] + rows[:, 3]).max()


def test_the_scale_of_the_scores_and_the_order_of_the_rows_change_nothing():
    rescaled = ROWS.copy()
    rescaled[:, 5] = 40 * np.log(ROWS[:, 5]) - 3
    tracks = link(np.random.default_rng(0).permutation(rescaled))
    assert_same(tracks, link(ROWS))
    assert set(tracks.score[tracks.observed]) <= set(rescaled[:, 5])


def test_the_size_of_the_picture_changes_nothing():
    small = link(ROWS * (1, *[1 / 1024] * 4, 1))
    assert_same(replace(small, box=small.box * 1024), link(ROWS))


def test_faint_boxes_continue_a_track_but_neither_start_nor_prolong_one():
    people = [walker(range(1, 200), 200 * n, 2, score) for n, score in enumerate((0.2, 0.9, 0.9))]
    people[1][30:60, 5] = people[2][100:, 5] = 0.2
    tracks = link(rows := np.concatenate(people))
    assert np.bincount(tracks.id)[1:].tolist() == [199, 100] and tracks.observed.all()
    assert len(link(rows * (1, 1, 1, 1, 1, 100))) == 299
    assert len(link(rows * (1, 1, 1, 1, 1, 0.3))) == 299
    assert len(link(rows[:, :5])) == len(link(rows, bias=3)) == len(rows)


def test_on_any_other_scale_a_low_score_counts_only_if_such_boxes_flicker():
    people = [walker(range(1, 40), 200 * n, 2, score) for n, score in enumerate((-4, 0.5, 3))]
    assert len(link(np.concatenate(people))) == 3 * 39
    m = measured(ROWS)
    assert np.quantile(m.odds, 0.04) < 1 < 2 < np.quantile(m.odds, 0.2)


@pytest.mark.parametrize("jitter", [0.015, 0.05])
def test_noise_is_measured(jitter):
    m = measured(detect(TRUTH, jitter=jitter, false=0))
    assert m.motion[0, 2, NOISE] == pytest.approx(jitter, rel=0.2)


def test_camera_motion_is_found_and_none_is_made_up():
    shaken = street(shake=12)
    who = np.unique(shaken.frame, return_index=True)[1]
    real = np.diff((shaken.box - TRUTH.box)[who, 0])
    found = np.diff(measured(detect(shaken)).shift[:, 0])
    assert np.std(found - real) < 0.25 * np.std(real)
    assert np.std(np.diff(measured(ROWS).shift[:, 0], 2)) < 0.02 * np.std(real)


def test_filling_and_smoothing_can_be_turned_off():
    rows = walker([*range(1, 20), *range(26, 45)], 100, 4)
    rows[:, 1] += np.random.default_rng(0).normal(0, 1.5, len(rows))
    plain, whole = link(rows, fill=False, smooth=False), link(rows)
    assert plain.box == pytest.approx(rows[:, 1:5])
    assert (whole.frame[~whole.observed].tolist(), set(whole.id)) == (list(range(20, 26)), {1})
    errors = [np.std(tracks.box[:, 0] - 4 * tracks.frame) for tracks in (plain, whole)]
    assert errors[1] < 0.8 * errors[0]
    assert np.median(whole.velocity, 0) == pytest.approx([4 * FPS, 0], abs=3)


def test_classes_are_linked_apart_and_columns_carried():
    rows = walker(range(1, 41), 100, 4)
    assert link(rows).id.max() == 1
    tracks = link(table(rows, label=["dog"] * 20 + ["cat"] * 20, serial=np.arange(40)))
    assert tracks.id.tolist() == [1] * 20 + [2] * 20
    assert tracks.columns["class"][[0, -1]].tolist() == ["dog", "cat"]
    assert tracks.columns["serial"].tolist() == list(range(40))


@pytest.mark.parametrize("hidden", [0, 4])
def test_embeddings_tell_a_bounce_from_a_crossing(hidden):
    frames = np.array([n for n in range(1, 80) if abs(n - 40) >= hidden])
    people = [walker(frames, 400 + way * (1 + 2 * np.abs(frames - 40))) for way in (-1, 1)]
    crossings = np.zeros(2, int)
    for rng in map(np.random.default_rng, range(8)):
        rows = np.concatenate(people)
        rows[:, 1] += rng.normal(0, 1, len(rows))
        own = np.repeat(rng.normal(size=(2, 64)), len(frames), 0)
        noise = rng.normal(0, 0.7, own.shape)
        found = [link(table(rows, embedding=vectors)) for vectors in (noise, own + noise)]
        assert_same(found[0], link(rows))
        crossings += [tracks.box[tracks.id == 1][-1, 0] > 400 for tracks in found]
    assert crossings[0] >= 3
    assert crossings[1] == 0


def test_a_calibration_links_on_the_ground(tmp_path):
    (camera := tmp_path / "camera.json").write_text(json.dumps(CALIBRATION))
    tracks = link(ROWS, calibration=camera)
    assert scored(tracks, TRUTH).idf1 > 90
    assert 6.5 < tracks.xy[:, 1].min() < tracks.xy[:, 1].max() < 20
    assert 0.9 < np.median(np.hypot(*tracks.velocity.T)) < 1.5


@pytest.mark.parametrize("linker", ["tracklets", "pairwise", "stitch", "mussp", "sort"])
def test_every_linker_takes_boxes_and_points(linker):
    assert scored(link(ROWS, linker=linker), TRUTH).recall > 85
    depth = 4000 / (TRUTH.xy[:, 1] - 100)
    floor = np.column_stack([(TRUTH.xy[:, 0] - 640) * depth / 1000, depth])
    rng = np.random.default_rng(0)
    points = np.column_stack([TRUTH.frame, floor + rng.normal(0, 0.08, floor.shape)])
    tracks = link(points[rng.random(len(points)) < 0.9], linker=linker)
    assert score_ground(tracks, Positions(TRUTH.frame, TRUTH.id, floor)).mota > 90


@pytest.mark.parametrize("frames", [[1], [1, 2], [7, 7], [1, 2, 3], [1, 2, 900_000]])
def test_next_to_no_input(frames):
    tracks = link(walker(frames, 100))
    assert set(tracks.frame) <= set(frames)
    assert np.isfinite(tracks.box).all()


def test_a_break_in_the_time_column_ends_every_track():
    rows = walker(range(60), 100)
    tracks = footfall.link(table(rows, time=rows[:, 0] / 10 + 3600 * (rows[:, 0] >= 30)))
    assert tracks.id.tolist() == [1] * 30 + [2] * 30


def test_overlap_removes_duplicates():
    rows = detect(TRUTH, duplicates=0.4)
    assert scored(link(rows, overlap=0), TRUTH).mota < 80
    assert scored(link(rows), TRUTH).mota > 90


@pytest.mark.parametrize("seeds", [(0, 0), (0, 1, 2)])
def test_a_detector_with_no_suppression_at_all(seeds):
    truth = street(fps=30)
    rows = np.concatenate([detect(truth, seed) for seed in seeds])
    assert scored(link(rows, fps=30), truth).mota > 85


def test_overlap_keeps_two_people_from_standing_in_one_place():
    points = [[frame, frame / 10, y] for frame in range(90) for y in (0, 0.1, 3)]
    assert [link(points, overlap=weight).id.max() for weight in (0, 1, None)] == [3, 2, 2]


def test_heads_back_faint_bodies(tmp_path):
    bodies, tops = detect(TRUTH, faint=0.4, false=0.5), detect(heads(TRUTH), 1, jitter=0.05)
    alone = scored(link(bodies, second=tops, cooccurrence=0), TRUTH)
    together = scored(link(bodies, second=tops, second_output=tmp_path / "heads.txt"), TRUTH)
    assert together.false + together.missed < (alone.false + alone.missed) / 2
    assert np.loadtxt(tmp_path / "heads.txt", delimiter=",")[:, 5].max() < 50


def test_smoothness_tells_a_crossing_from_a_bounce():
    rows = np.concatenate([walker(range(40), 205, 10), walker(range(40), 595, -10)])
    ends = [link(rows, linker="pairwise", smoothness=weight) for weight in (0, 1)]
    assert [tracks.box[tracks.id == 1][-1, 0] > 400 for tracks in ends] == [False, True]


def one_wearer_a_badge(graph):
    first, second = graph.together()
    badge = graph.column("badge")
    return Pairs(first, second, 100.0 * (badge[first] == badge[second]))


@pytest.mark.parametrize("relaxation", ["frank-wolfe", "lp"])
def test_a_users_own_term(relaxation):
    rows = np.concatenate([walker(range(30), left, 2) for left in (0, 200, 400)])
    badges = table(rows, badge=np.repeat([7, 7, 8], 30))
    assert link(badges).id.max() == 3
    tracks = link(badges, terms=[one_wearer_a_badge], relaxation=relaxation)
    assert sorted(tracks.columns["badge"][tracks.frame == 9]) == [7, 8]
    assert tracks.optimality.bound <= tracks.optimality.cost < 0


def test_a_bias_trades_misses_for_false_boxes():
    rows = detect(TRUTH, faint=0.4, false=0.5)
    strict, lenient = (scored(link(rows, bias=bias), TRUTH) for bias in (-1, 3))
    assert (strict.missed > 2 * lenient.missed, strict.false < lenient.false) == (True, True)


@pytest.mark.parametrize(("fps", "metre"), [(2, 1), (10, 1), (10, 100)])
def test_points_at_any_rate_and_in_larger_numbers(fps, metre):
    frame, who = np.divmod(np.arange(3 * 40), 3)
    xy = np.column_stack([frame / fps * (1 + who / 5), 2 * who])
    xy += np.random.default_rng(0).normal(0, 0.05, xy.shape)
    tracks = link(np.column_stack([frame, metre * xy]), fps=fps)
    assert (len(tracks), tracks.id.max()) == (120, 3)


@pytest.mark.parametrize(("score", "size"), [(0.6, ()), (0.8, (40, 100))])
def test_someone_steadily_less_sure_than_the_rest_has_a_track(score, size):
    frame, who = np.divmod(np.arange(3 * 40), 3)
    place = np.column_stack([frame / 10 + 3 * who, 0 * who]) * (60 if size else 1)
    rows = np.column_stack([frame, place, np.tile(size, (120, 1)), np.where(who, 0.99, score)])
    assert len(link(rows, fps=10)) == 120


def test_a_fixed_number_of_tracks_and_a_time_limit():
    assert link(ROWS, tracks=3).id.max() == 3
    rows = detect(TRUTH, duplicates=0.4)
    hurried = link(rows, linker="pairwise", time_limit=0)
    assert hurried.optimality.gap > link(rows, linker="pairwise").optimality.gap
    assert scored(hurried, TRUTH).recall > 80


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": [one_wearer_a_badge]}, "needs the column 'badge'"),
        ({"terms": [lambda graph: Pairs([0], [10**9], 1)]}, "malformed.*out of range"),
        ({"terms": [lambda graph: None]}, "returned NoneType"),
        ({"overlap": -1}, "--overlap must be 0 or more"),
        ({"overlap": 1, "linker": "sort"}, "need the linker stitch, tracklets or pairwise"),
        ({"cooccurrence": 1}, "need a --second"),
        ({"relaxation": "sdp"}, "no relaxation 'sdp'"),
        ({"tracks": 10**6}, "impossible"),
        ({"fps": 0}, "--fps must be"),
        ({"fps": None}, "no frame rate"),
        ({"linker": "ksp"}, "occupancy maps"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(footfall.FootfallError, match=message):
        link(ROWS[:200], **options)


POINTS = np.column_stack([ROWS[:, 0], (ROWS[:, 1:3] + ROWS[:, 3:5]) / 80, ROWS[:, 5]])
DEFAULTS = {"overlap": 1, "smoothness": 0, "bias": 0, "iterations": 1}
DEFAULTS |= {"relaxation": "frank-wolfe", "rounding": "frank-wolfe", "time_limit": 1e6}


@pytest.mark.parametrize(
    ("rows", "fps", "linker"),
    [(ROWS, 15, "tracklets"), (POINTS, 15, "stitch"), (POINTS, 2, "tracklets")],
)
def test_a_documented_default_changes_nothing(rows, fps, linker):
    plain = link(rows, fps=fps)
    for name, value in (DEFAULTS | {"linker": linker}).items():
        tracks = link(rows, fps=fps, **{name: value})
        assert (tracks.id.tolist(), tracks.xy.tolist()) == (plain.id.tolist(), plain.xy.tolist())


@pytest.mark.parametrize("count", [0, 2, 40])
def test_a_fixed_number_of_tracks_on_the_floor(count):
    assert link(POINTS, tracks=count).id.max(initial=0) == count


def test_a_term_on_links_outlasts_the_tail_swaps():
    def one_badge_a_track(graph):
        badge = graph.column("badge")
        links = len(graph.detections) + np.flatnonzero(badge[graph.tail] != badge[graph.head])
        return Pairs(links, links, 100.0)

    frame = np.arange(80)
    points = {"frame": frame, "x": frame / 12, "y": 0 * frame, "badge": frame // 40}
    assert link(points).id.max() == 1
    assert link(points, terms=[one_badge_a_track]).id.tolist() == [1] * 40 + [2] * 40


def test_a_users_linker_gets_the_detections_as_they_were_given():
    points, given = [[frame, 500 + frame / 10, 900, 37.0] for frame in range(20)], []

    def everyone(detections):
        given.append(detections)
        return [np.arange(len(detections))]

    assert len(link(points, linker=everyone)) == 20
    assert np.column_stack([given[0].xy, given[0].score]).tolist() == [row[1:] for row in points]
    for paths in ([[3, 2]], [[0, 20]], [[-1]]):
        with pytest.raises(footfall.FootfallError, match="in order of time"):
            link(points, linker=lambda _, paths=paths: paths)


def test_rounds_and_settings_shorten_the_gaps():
    rows = walker([*range(40), *range(60, 100)], 100, 3)
    config = footfall.TrackerConfig().updated({"tracklets.rounds.2.gap": 1})
    options = {}, {"config": config}, {"linker": Tracklets(rounds=[Round(1.0)])}
    assert [link(rows, **own).id.max() for own in options] == [1, 2, 2]


def test_frame_numbers_near_a_billion_change_nothing(tmp_path):
    late = ROWS + np.array([10**9, 0, 0, 0, 0, 0])
    tracks = link(late, output=tmp_path / "tracks.txt")
    assert np.array_equal(tracks.frame - 10**9, link(ROWS).frame)
    assert tracks.box == pytest.approx(link(ROWS).box, abs=0.01)
    assert footfall.evaluate(tmp_path / "tracks.txt", tmp_path / "tracks.txt").hota == 100


@pytest.mark.parametrize("linker", ["tracklets", "pairwise", "stitch", "mussp", "sort"])
def test_a_national_grid_changes_nothing(tmp_path, linker):
    points = np.column_stack([ROWS[:, 0], (ROWS[:, 1:3] + ROWS[:, 3:5]) / 80, ROWS[:, 5]])
    moved = points + np.array([10**9, 2_600_000, 6_200_000, 0])
    near, far = link(points, linker=linker), link(moved, linker=linker, output=tmp_path / "far.csv")
    assert np.array_equal(near.id, far.id)
    assert far.xy - (2_600_000, 6_200_000) == pytest.approx(near.xy, abs=1e-3)
    assert footfall.evaluate(tmp_path / "far.csv", tmp_path / "far.csv").hota == 100


def test_a_term_with_too_many_pairs_is_refused():
    frame, who = np.divmod(np.arange(6 * 4500), 4500)
    crowd = {"frame": frame, "x": 5.0 * who, "y": 0 * who, "badge": who}
    with pytest.raises(footfall.FootfallError, match="the limit is 50,000,000"):
        link(crowd, terms=[one_wearer_a_badge])
