import cv2
import numpy as np
import pytest
from testbed import recorder
from testbed.recorder import SIZE, picture, record

from footfall.core.timeline import Timeline, build_timeline, pictures_at
from footfall.errors import FootfallError
from footfall.video.footage import open_footage


def numbers_in(footage, positions):
    return recorder.numbers_in(footage.read(np.array(positions), SIZE))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264", "é [1].mov"])
@pytest.mark.parametrize("positions", [range(100), [0, 1, 41, 42, 99], [77], range(3, 100, 7)])
def test_any_frames_of_a_video(tmp_path, name, positions):
    record(tmp_path / name, range(100))
    footage = open_footage([name], tmp_path)
    assert len(footage.numbers) == 100
    assert numbers_in(footage, positions) == list(positions)


def test_a_few_frames_of_hevc_with_the_rest_passed_over(tmp_path):
    record(tmp_path / "a.mp4", range(60), codec="libx265")
    assert numbers_in(open_footage(["a.mp4"], tmp_path), range(1, 60, 6)) == list(range(1, 60, 6))


def test_timestamps_count_from_the_first_frame_and_show_gaps(tmp_path):
    record(tmp_path / "a.mkv", range(5), [50, 51, 52, 60, 61])
    np.testing.assert_allclose(open_footage(["a.mkv"], tmp_path).timestamps * 25, [0, 1, 2, 10, 11])


def test_a_glob_joins_videos_in_the_order_of_their_numbers(tmp_path):
    record(tmp_path / "part9.mp4", range(10))
    record(tmp_path / "part10.mp4", range(10, 20))
    footage = open_footage(["*.mp4"], tmp_path)
    assert numbers_in(footage, [0, 9, 10, 19]) == [0, 9, 10, 19]
    np.testing.assert_allclose(footage.timestamps, np.arange(20) / 25)


def test_a_video_that_was_cut_off_gives_what_it_has(tmp_path):
    record(tmp_path / "a.mkv", range(100))
    content = (tmp_path / "a.mkv").read_bytes()
    (tmp_path / "a.mkv").write_bytes(content[: len(content) * 2 // 3])
    footage = open_footage(["a.mkv"], tmp_path)
    assert 20 < len(footage.numbers) < 100
    assert numbers_in(footage, range(20)) == list(range(20))


def test_a_folder_is_numbered_by_its_names(tmp_path):
    for number in (5, 10, 100):
        cv2.imwrite(str(tmp_path / f"cam2_{number}.png"), picture(number))
    for stray in ("notes 1.txt", "._cam2_5.png", "preview.png", "cam2_20.png"):
        (tmp_path / stray).write_text("no picture")
    footage = open_footage(["."], tmp_path)
    assert footage.numbers.tolist() == [5, 10, 20, 100]
    assert numbers_in(footage, range(4)) == [5, 10, None, 100]


def test_two_images_with_one_number_are_refused(tmp_path):
    for name in ("1_left.png", "1_right.png"):
        cv2.imwrite(str(tmp_path / name), picture(0))
    with pytest.raises(FootfallError, match="same frame number"):
        open_footage(["."], tmp_path)


def test_a_stream_address_never_reaches_a_message(tmp_path):
    with pytest.raises(FootfallError, match="needs recorded footage") as error:
        open_footage(["rtsp://user:secret@localhost/door"], tmp_path)
    assert "secret" not in str(error.value)


def test_cameras_are_matched_by_time():
    times = np.arange(50) / 25 + 0.41
    assert pictures_at(times, np.array([0, 0.4, 1.0, 2.4, 3])).tolist() == [-1, 0, 15, 49, -1]


@pytest.mark.parametrize("fps", [10, None])
def test_the_clock_runs_on_when_the_first_camera_ends(fps):
    line = build_timeline(np.arange(10), [np.arange(10) / 10, np.arange(50) / 25], fps)
    assert line.frame.tolist() == list(range(21))
    np.testing.assert_allclose(line.time, line.frame / 10)


def test_frames_that_the_first_camera_missed_come_from_the_others():
    numbers = np.array([0, 5, 10, 25, 30])
    line = build_timeline(numbers, [numbers / 10, np.arange(0, 31, 5) / 10], 10)
    assert line.frame.tolist() == [0, 5, 10, 15, 20, 25, 30]
    video = build_timeline(np.arange(5), [numbers / 10, np.arange(0, 31, 5) / 10], None)
    np.testing.assert_array_equal(video.frame, [0, 1, 2, np.nan, np.nan, 3, 4])
    np.testing.assert_allclose(video.time, line.time)


@pytest.mark.parametrize(("fps", "stride"), [(2, 1), (7, 1), (8, 1), (15, 2), (25, 3), (30, 4)])
def test_thinning_to_about_eight_steps_a_second(fps, stride):
    line = Timeline(np.arange(122) / fps, np.arange(122.0))
    assert line.thinned(8).frame.tolist() == sorted({*range(0, 122, stride), 121})
