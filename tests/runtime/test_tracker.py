"""footfall.Tracker, on simulated boxes."""

import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import supervision as sv
from testbed.boxed import edited, square
from testbed.feeds import COLUMNS, fed, updates, with_vectors

import footfall
from footfall import FootfallError, Tracker, Tracks
from footfall.core.boxes import feet
from footfall.fusion.fuse import Fusion
from footfall.io.tracks import read_positions

FPS = 8


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    path = square(tmp_path_factory.mktemp("square"), seconds=12, people=5)
    return footfall.load_scene(path, with_boxes=True)


@pytest.fixture(scope="module")
def feed(scene):
    return updates(scene)


@pytest.fixture(scope="module")
def plain(scene, feed):
    return fed(Tracker(scene), feed)


def scored(tracks, scene):
    return footfall.evaluate(tracks, scene.path.with_name("truth.csv"), scene=scene, radius=1)


def changed(feed, change):
    return [(time, {name: change(own) for name, own in boxes.items()}) for time, boxes in feed]


def assert_same(one, other):
    assert np.array_equal(one.id, other.id) and np.array_equal(one.frame, other.frame)
    assert one.xy == pytest.approx(other.xy, abs=1e-4)


def test_it_is_nearly_as_good_as_tracking_offline(scene, plain):
    online = scored(plain, scene)
    offline = scored(footfall.link(footfall.fuse(scene), scene=scene), scene)
    assert online.mota > offline.mota - 3 > 90 and online.idf1 > offline.idf1 - 4
    assert len(set(zip(plain.frame, plain.id, strict=True))) == len(plain)
    assert list(dict.fromkeys(plain.id)) == list(range(1, plain.id.max() + 1))


@pytest.mark.parametrize("lag", [0, 0.5])
def test_rows_come_once_and_no_later_than_the_lag(scene, feed, lag):
    tracker, parts = Tracker(scene, lag), []
    for time, boxes in feed[:48]:
        until = tracker.until
        parts.append(rows := tracker.update(time, boxes))
        assert ((rows.time >= max(until, time - lag - 1e-6)) & (rows.time < tracker.until)).all()
        assert tracker.until > time - lag or time < lag
    assert len(Tracks.joined(parts)) > 120
    assert bool(len(tracker.flush())) == (lag > 0) and not len(tracker.flush())


def test_every_form_of_boxes_and_scale_of_scores_gives_the_same(scene, feed, plain):
    def with_a_dog(rows):
        rows = np.vstack([rows, [600, 300, 60, 150, 0.9]])
        corners, classes = rows[:, :4].reshape(-1, 2, 2).cumsum(1), np.zeros(len(rows), int)
        classes[-1] = 16
        return sv.Detections(corners.reshape(-1, 4), confidence=rows[:, 4], class_id=classes)

    def in_percent(rows):
        return pl.DataFrame(rows * (1, 1, 1, 1, 100), schema=list(COLUMNS), orient="row")

    for form in (with_a_dog, in_percent):
        assert_same(fed(Tracker(scene), changed(feed, form)), plain)
    for form in (lambda rows: rows[:, :4], lambda rows: rows - np.array([0, 0, 0, 0, 3])):
        assert scored(fed(Tracker(scene), changed(feed, form)), scene).mota > 80


def test_an_error_leaves_the_state_intact_and_reset_forgets_it(scene, feed, plain):
    tracker = Tracker(scene)
    parts = [tracker.update(*update) for update in feed[:30]]
    time, boxes = feed[30]
    for message, wrong in {
        "must go forwards": (feed[20][0], boxes),
        "no camera 'roof'": (time, boxes | {"roof": []}),
        "camera 'cam2'.*not a number": (time, boxes | {"cam2": [[np.nan, 1, 2, 3]]}),
        "camera 'cam2'.*shape": (time, boxes | {"cam2": [1, 2, 3, 4]}),
        "number of seconds": (np.nan, boxes),
        "by camera": (time, boxes["cam0"]),
    }.items():
        with pytest.raises(FootfallError, match=message):
            tracker.update(*wrong)
    assert_same(Tracks.joined([*parts, fed(tracker, feed[30:])]), plain)
    tracker.reset()
    assert_same(fed(tracker, feed), plain)


@pytest.mark.parametrize("delay", [0, 0.4])
def test_cameras_may_report_apart_and_late(scene, feed, plain, delay, caplog):
    calls = [(time, {name: own}) for time, boxes in feed for name, own in boxes.items()]
    calls.sort(key=lambda call: call[0] + delay * ("cam1" in call[1]))
    tracks = fed(Tracker(scene), calls)
    assert scored(tracks, scene).mota > scored(plain, scene).mota - 2
    assert set(tracks.frame) == set(plain.frame) and "too late" not in caplog.text


def test_cameras_out_of_phase_or_gone_on_the_wall_clock(scene, feed, plain):
    calls = [
        (1.8e9 + time + 0.03 * view, {name: own})
        for time, boxes in feed
        for view, (name, own) in enumerate(boxes.items())
        if view or time < 5
    ]
    tracks = fed(Tracker(scene), calls)
    tracks = replace(tracks, frame=tracks.frame - int(1.8e9 * FPS), time=tracks.time - 1.8e9)
    assert scored(tracks, scene).mota > scored(plain, scene).mota - 8


def test_frames_between_steps_get_rows_and_a_long_break_gets_none(scene, feed):
    tracks = fed(Tracker(scene, rate=4), feed[:40] + [(t + 3600, own) for t, own in feed[40:]])
    assert set(range(4, 40)) <= set(tracks.frame)
    assert not set(tracks.id[tracks.time < 10]) & set(tracks.id[tracks.time > 10])


def test_a_scene_needs_only_calibrations(scene, feed, plain):
    path = edited(scene.path, lambda file: [camera.pop("boxes") for camera in file["camera"]])
    assert_same(fed(Tracker(path), feed), plain)
    with pytest.raises(FootfallError, match="needs a source or boxes"):
        footfall.fuse(path)


def test_what_it_holds_does_not_grow(scene, feed):
    config = footfall.TrackerConfig().updated({"window.live_hindsight": 4})
    tracker, sizes = Tracker(scene, 2, config=config), []
    for turn in range(8):
        for step, (_, boxes) in enumerate(feed[:: -1 if turn % 2 else 1]):
            tracker.update(12 * turn + step / FPS, boxes)
        sizes.append(len(pickle.dumps(tracker)))
    assert sizes[-1] < 1.05 * max(sizes[3:5])


def test_embeddings_are_trusted_as_far_as_they_earn(scene):
    truth, _ = read_positions(scene.path.with_name("truth.csv"))
    rng = np.random.default_rng(0)
    own = rng.normal(size=(truth.id.max() + 1, 32))

    def of_the_nearest_person(source):
        apart = feet(source.boxes.box)[:, None] - source.camera.project(truth.xy)[0]
        same = np.round(source.boxes.times[source.boxes.step] * FPS)[:, None] == truth.frame
        who = truth.id[np.where(same, np.abs(apart).sum(2), np.inf).argmin(1)]
        return own[who] + rng.normal(size=(len(who), 32)) + rng.normal(size=32)

    def slope(scene):
        fusion = Fusion(scene, footfall.TrackerConfig().fusion)
        fusion.refit(*fusion.measured([s.boxes for s in scene.sources], scene.timeline.time))
        return fusion.sensors.affinity.slope

    telling = with_vectors(scene, of_the_nearest_person)
    shuffled = with_vectors(telling, lambda source: rng.permutation(source.boxes.vectors))
    assert slope(telling) > 5 and slope(shuffled) == 0
    assert_same(*(footfall.link(footfall.fuse(s), scene=s) for s in (shuffled, scene)))
    # The first updates have no boxes, and so do not say how long an embedding is.
    empty = [(time - 2, {name: [] for name in boxes}) for time, boxes in updates(scene)[:16]]
    assert scored(fed(Tracker(telling), empty + updates(telling)), scene).idf1 > 90
