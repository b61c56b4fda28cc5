"""footfall.BoxTracker, on simulated streets."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import supervision as sv
from testbed.feeds import COLUMNS
from testbed.street import detect, scored, street

from footfall import BoxTracker, FootfallError
from footfall.core.boxes import feet
from footfall.core.tracks import Positions


def tracked(rows, fps=15):
    tracker, frames = BoxTracker(), np.arange(1, int(rows[:, 0].max()) + 1)
    found = [tracker.update(frame / fps, rows[rows[:, 0] == frame, 1:]) for frame in frames]
    frame, found = frames.repeat(list(map(len, found))), np.concatenate(found)
    return Positions(frame, found[:, -1].astype(int), feet(found[:, :4]), box=found[:, :4])


@pytest.mark.parametrize(("fps", "shake"), [(5, 0), (15, 0), (30, 0), (15, 6)])
def test_tracks_a_street(fps, shake):
    truth = street(fps=fps, shake=shake, seconds=12)
    scores = scored(tracked(detect(truth), fps), truth)
    assert min(scores.mota, scores.idf1) > 80


def test_scores_on_another_scale_or_none():
    truth = street(seconds=12)
    rows = detect(truth, false=0)
    for other in (rows[:, :5], rows * (1, 1, 1, 1, 1, 9) - (0, 0, 0, 0, 0, 20)):
        assert scored(tracked(other), truth).mota > 85


def test_a_faint_box_continues_a_track_for_a_while_and_starts_none():
    rows = [(n, 100 + 4 * n, 50, 40, 100, 0.9 if n < 30 else 0.2) for n in range(1, 90)]
    rows += [(n, 900, 50, 40, 100, 0.2) for n in range(1, 90)]
    tracks = tracked(np.array(rows))
    assert set(tracks.id) == {1} and 31 < len(tracks) == tracks.frame.max() < 60


def test_supervision_keeps_its_other_fields():
    given = sv.Detections(
        np.array([[0.0, 0, 40, 100], [200, 0, 240, 100], [400, 0, 440, 100]]),
        mask=np.eye(3, dtype=bool)[:, None], confidence=np.array([0.9, 0.1, 0.9]),
        class_id=np.array([0, 0, 2]), data={"note": ["a", "b", "c"]}, metadata={"camera": "door"},
    )  # fmt: skip
    expected = given[[0, 2]]
    expected.tracker_id = np.array([1, 2])
    assert (tracker := BoxTracker()).update(0, given) == expected
    assert given.tracker_id is None
    assert len(tracker.update(0.1, sv.Detections.empty()).tracker_id) == 0
    given.class_id[2] = 3
    assert 2 not in tracker.update(0.2, given).tracker_id


@pytest.mark.parametrize("kind", [dict, pl.DataFrame, pd.DataFrame])
def test_a_table_comes_back_as_its_own_type(kind):
    rows = np.array([[0.0, 0, 40, 100, 0.1], [200, 0, 40, 100, 0.9]])
    given = kind(dict(zip(COLUMNS, rows.T, strict=True), note=["a", "b"], label=["cat", "dog"]))
    found = BoxTracker().update(0, given)
    assert type(found) is kind and (list(found["id"]), list(found["note"])) == ([1], ["b"])


def test_an_error_leaves_the_state_intact_and_reset_forgets_it():
    tracker, boxes = BoxTracker(), np.array([[0.0, 0, 40, 100], [200, 0, 40, 100]])
    tracker.update(1, boxes)
    for wrong in ((1, boxes), (9, -boxes), (9, boxes[:, :3]), ("now", boxes), (9, "boxes")):
        with pytest.raises(FootfallError):
            tracker.update(*wrong)
    assert tracker.update(1.1, boxes[::-1])[:, -1].tolist() == [2, 1]
    tracker.reset()
    assert tracker.update(0, boxes[::-1])[:, -1].tolist() == [1, 2]


def test_embeddings_tell_a_bounce_from_a_crossing():
    crossings = np.zeros(2, int)
    for rng in map(np.random.default_rng, range(6)):
        own, trackers = rng.normal(size=(2, 64)), (BoxTracker(), BoxTracker())
        for frame in (n for n in range(80) if abs(n - 40) > 2):
            left = 400 + np.array([-1, 1]) * (1 + abs(frame - 40)) + rng.normal(0, 1, 2)
            boxes = {"left": left, "top": [50, 50], "width": [40, 40], "height": [100, 100]}
            noise = rng.normal(0, 0.7, own.shape)
            found = [
                tracker.update(frame / 15, boxes | {"embedding": vectors})
                for tracker, vectors in zip(trackers, (noise, own + noise), strict=True)
            ]
        crossings += [each["id"].tolist() != [1, 2] for each in found]
    assert crossings[0] >= 3 and crossings[1] == 0
