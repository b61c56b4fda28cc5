"""Each export, read by the library that it is for."""

from datetime import UTC, datetime

import motmetrics
import numpy as np
import pandas as pd
import pedpy
import polars as pl
import pytest
import supervision as sv
from polars.testing import assert_frame_equal
from testbed.walkers import as_tracks, between, walking

import footfall
from footfall import convert
from footfall.io.tracks import write_tracks
from footfall.scene import load_scene


def test_parquet_and_frames_hold_the_table(tmp_path):
    tracks = walking(between((0, 0), (2, 1), 5), [None, (4, 4)], fps=4)
    start = datetime.fromisoformat("2027-01-04T09:00:00+05:45")
    write_tracks(tmp_path / "tracks.csv", tracks, start)
    footfall.export(tmp_path, tmp_path / "tracks.parquet")
    stored = pl.read_parquet(tmp_path / "tracks.parquet")
    assert_frame_equal(stored, pl.read_csv(tmp_path / "tracks.csv", try_parse_dates=True))
    assert stored["clock"][-1] == datetime(2027, 1, 4, 3, 15, 1, tzinfo=UTC)
    assert_frame_equal(convert.to_polars(tracks), stored.drop("clock"))
    expected = pd.read_csv(tmp_path / "tracks.csv").drop(columns="clock")
    pd.testing.assert_frame_equal(convert.to_pandas(tracks), expected)
    assert_frame_equal(
        convert.to_polars(convert.read_tracks(tmp_path / "tracks.parquet")), stored.drop("clock")
    )


def test_other_columns_are_kept(tmp_path):
    (tmp_path / "t.csv").write_text("frame,id,x,y,class,badge,age\n1,1,0,0,staff,007,31\n")
    (path,) = footfall.export(tmp_path / "t.csv", tmp_path / "t.parquet", fps=5)
    assert pl.read_parquet(path).select("class", "badge", "age").row(0) == ("staff", "007", 31)


def test_pedpy_gets_an_even_rate_from_uneven_frames(tmp_path):
    frame = np.cumsum(np.tile([10, 5, 10], 12))
    frame = frame[(frame < 100) | (frame > 200)]
    xy = np.column_stack([1.25 * frame / 25, np.ones(len(frame))])
    tracks = as_tracks(frame, np.full(len(frame), 7), xy, 25)
    (path,) = footfall.export(tracks, tmp_path / "walk.txt", to="pedpy", rate=5)
    loaded = pedpy.load_trajectory(trajectory_file=path)
    assert loaded.frame_rate == 5
    assert loaded.data.frame.tolist() == [*range(2, 19), *range(42, 61)]
    np.testing.assert_allclose(loaded.data.x, 1.25 * loaded.data.frame / 5, atol=1e-3)
    speed = pedpy.compute_individual_speed(traj_data=loaded, frame_step=1)
    assert set(speed.id) == {7}
    np.testing.assert_allclose(speed.speed, 1.25, atol=0.01)
    in_memory = convert.to_pedpy(tracks, fps=5)
    np.testing.assert_allclose(in_memory.data[["x", "y"]], loaded.data[["x", "y"]], atol=1e-3)


@pytest.mark.parametrize("fps", [7, 25, 30000 / 1001])
def test_pedpy_keeps_the_frames_of_an_even_rate(tmp_path, fps):
    write_tracks(tmp_path / "t.csv", walking(between((0, 0), (9, 9), 600), fps=fps, first=400))
    trajectories = convert.to_pedpy(convert.read_tracks(tmp_path / "t.csv"))
    assert trajectories.frame_rate == pytest.approx(fps, abs=1e-3)
    assert trajectories.data.frame.tolist() == list(range(400, 1000))


def test_mot_boxes_share_identities_and_hold_the_people(scene, tmp_path):
    scene.write_text(scene.read_text().replace('"camera3"', '"../=1"'))
    paths = footfall.export(scene.parent, tmp_path / "mot", to="mot", scene=scene)
    assert sorted(paths) == sorted((tmp_path / "mot").iterdir())
    tracks = convert.read_tracks(scene.parent)
    for source, path in zip(load_scene(scene).sources, paths, strict=True):
        boxes = motmetrics.io.loadtxt(path, fmt="mot15-2D")
        seen = tracks[source.sees(tracks.xy)]
        assert list(boxes.index) == list(zip(seen.frame + 1, seen.id, strict=True))
        # py-motmetrics takes 1 off each corner.
        low = boxes[["X", "Y"]].to_numpy() + 1
        high = low + boxes[["Width", "Height"]].to_numpy()
        for height in (0.05, 1.7):
            pixels, in_view = source.camera.project(seen.xy, height)
            assert ((low <= pixels + 0.5) & (pixels + 0.5 <= high))[in_view].all()
        assert 2 < np.median(boxes.Height / boxes.Width) < 3.5


def test_mot_frames_are_each_cameras_own(scene, tmp_path):
    scene.write_text(scene.read_text().replace('"camera2"', '"camera2"\noffset = 1.0'))
    tracks = walking([(3, 2.5)] * 4, fps=8, first=20)
    paths = footfall.export(tracks, tmp_path, to="mot", scene=scene)
    assert [np.loadtxt(path, delimiter=",")[0, 0] for path in paths] == [21, 13, 21]


def test_supervision_in_and_out():
    def seen(frame):
        if frame == 9:
            return sv.Detections.empty()
        xyxy = np.array([[10.0 + 4 * frame, 50, 50 + 4 * frame, 150], [400, 60, 440, 160]])
        names = {"class_name": np.array(["person", "dog"])}
        return sv.Detections(xyxy, None, np.array([0.9, 0.8]), np.array([0, 16]), data=names)

    tracks = footfall.link(convert.from_supervision(map(seen, range(1, 21))), fps=10)
    frames = convert.to_supervision(tracks)
    for number in (1, 8, 20):
        np.testing.assert_allclose(frames[number].xyxy, seen(number).xyxy, atol=1)
        assert frames[number].tracker_id.tolist() == [1, 2]
        assert frames[number].class_id.tolist() == [0, 16]
        assert frames[number]["class_name"].tolist() == ["person", "dog"]
    assert not frames[9]["observed"].any()
    assert len(frames[99]) == 0

    line = sv.LineZone(sv.Point(70, 0), sv.Point(70, 300))
    for number in range(1, 23):
        line.trigger(frames[number])
    assert line.in_count + line.out_count == 1
    assert len(footfall.link(convert.from_supervision([sv.Detections.empty()]), fps=10)) == 0


def test_supervision_boxes_for_a_camera(scene, tmp_path):
    tracks = convert.read_tracks(scene.parent)
    frames = convert.to_supervision(tracks, scene=scene, camera="camera2")
    rows = np.loadtxt(footfall.export(tracks, tmp_path, to="mot", scene=scene)[1], delimiter=",")
    rows = rows[rows[:, 0] == 150]
    np.testing.assert_allclose(frames[150].xyxy, sv.xywh_to_xyxy(rows[:, 2:6]), atol=0.01)
    assert frames[150].tracker_id.tolist() == rows[:, 1].tolist() != []
    with pytest.raises(footfall.FootfallError, match="have no boxes"):
        convert.to_supervision(tracks)
    with pytest.raises(footfall.FootfallError, match="no camera 'door'"):
        convert.to_supervision(tracks, scene=scene, camera="door")
