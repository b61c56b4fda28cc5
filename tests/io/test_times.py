"""When a table's rows were taken: their stamps, their frames, and the frames between them."""

from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

import footfall
from footfall import FootfallError
from footfall.core.cadence import covered_rows, examined_frames
from footfall.io.detections import detections_of
from footfall.io.table import Table

BERLIN = ZoneInfo("Europe/Berlin")


def stamped(stamps, zone=None, heading="time", **more):
    walk = {heading: stamps, "x": np.arange(len(stamps)) / 4, "y": np.zeros(len(stamps))}
    return detections_of(Table.in_memory(walk | more), zone)


def walkers(frames, people=4):
    frame, person = np.repeat(frames, people), np.tile(np.arange(people), len(frames))
    return {"frame": frame, "left": 2 * frame + 20, "top": 150 * person} | {
        "width": np.full(len(frame), 40),
        "height": np.full(len(frame), 110),
    }


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y/%m/%d %H:%M:%S,%f",
        "%d.%m.%Y %H:%M:%S.%f",
        "%d/%m/%Y %H:%M:%S.%f",
        "%m/%d/%y %I:%M:%S.%f %p",
        "%d-%b-%Y %H:%M:%S.%f",
        "%a, %B %d, %Y %H:%M:%S.%f",
        "%Y%m%d%H%M%S.%f",
        "%Y-%m-%d_%H-%M-%S.%f",
    ],
)
def test_dates_in_any_spelling_across_midnight(form):
    start = datetime(2026, 3, 2, 23, 59, 58, 500_000)
    found = stamped([f"{start + timedelta(seconds=n / 2):{form}}" for n in range(8)])
    assert (found.start, found.times.tolist()) == (start, [n / 2 for n in range(8)])


def test_a_date_of_its_own_column_and_a_time_of_day_without_one():
    times = ["23:59:59", "00:00:00", "00:00:01"]
    assert stamped(times).times.tolist() == [0, 1, 2]
    found = stamped(times, Date=["2026-03-02", "2026-03-03", "2026-03-03"])
    assert (found.start, found.times[-1]) == (datetime(2026, 3, 2, 23, 59, 59), 2)


@pytest.mark.parametrize("unit", [1, 1000, 10**9])
def test_unix_time_in_any_unit(unit):
    found = stamped((1772442000 + np.arange(3)) * unit)
    assert found.start + timedelta(seconds=found.times[2]) == datetime.fromisoformat(
        "2026-03-02T09:00:02Z"
    )


def test_a_spreadsheets_serial_days():
    found = stamped(46083.5 + np.arange(3) / 86400)
    assert (found.start, found.times.tolist()) == (datetime(2026, 3, 2, 12), [0, 1, 2])


def test_a_heading_gives_the_unit():
    assert stamped([0, 40, 80], heading="Time (ms)").times == pytest.approx([0, 0.04, 0.08])


@pytest.mark.parametrize(
    ("before", "after"),
    [("2026-10-25T02:59", "2026-10-25T02:00"), ("2026-03-29T01:59", "2026-03-29T03:00")],
)
def test_a_change_of_the_clocks_needs_the_zone(before, after):
    stamps = [f"{before}:58", f"{before}:59", f"{after}:00", f"{after}:01"]
    assert stamped(stamps, BERLIN).times.tolist() == [0, 1, 2, 3]
    with pytest.raises(FootfallError, match=r"line 3: .* change of the clocks; name the time zone"):
        stamped(stamps)


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (["3/2/2026 14:07:00", "3/2/2026 14:07:01"], "day first or month first"),
        (["2026-03-02 14:07", "2026-03-02 14:08"], "is not a time with seconds"),
        (["2026-03-02 14:07:00", "2026-13-02 14:07:01"], "line 2: .* no date that can be read"),
        (["2026-03-29 01:59:59", "2026-03-29 02:00:00"], "hour that clocks skip"),
    ],
)
def test_stamps_that_cannot_be_placed(stamps, message):
    with pytest.raises(FootfallError, match=message):
        stamped(stamps, BERLIN)


def test_whole_seconds_beside_frames_are_refined():
    frames = np.arange(3, 48)
    assert stamped(frames // 10, frame=frames).times == pytest.approx(frames / 10)


@pytest.mark.parametrize(("people", "writing"), [(2, 0.002), (20, 0.002), (4, 0.03)])
def test_a_stamp_for_each_row_gives_the_frames_back(people, writing):
    rows = walkers(np.r_[1:30, 200:230], people)
    frame = rows.pop("frame")
    delay = np.random.default_rng(0).uniform(0, writing, len(frame))
    found = detections_of(Table.in_memory(rows | {"time": (frame / 10 + delay).round(4)}))
    assert found.frame.tolist() == (np.unique(frame, return_inverse=True)[1] + 1).tolist()


@pytest.mark.parametrize("spread", [0.5, 0.95])
def test_people_who_are_stamped_in_turn_are_linked(spread):
    frame, lane = np.divmod(np.arange(600), 6)
    time = (frame + spread * np.random.default_rng(0).random(600)) / 10
    tracks = footfall.link({"time": time, "x": time, "y": 2.0 * lane})
    assert (
        len(np.unique(tracks.id))
        == len({*zip(tracks.id, tracks.xy[:, 1].round(), strict=True)})
        == 6
    )


def test_whole_seconds_that_hold_several_frames_are_refused():
    rows = {"time": np.arange(50) // 5, "x": np.arange(50) / 4, "y": np.zeros(50)}
    with pytest.raises(FootfallError, match="whole seconds, and each holds several frames"):
        footfall.link(rows)


def test_timecodes_durations_and_serial_days():
    assert stamped([f"00:00:{n // 5:02}:{n % 5:02}" for n in range(8)]).times[-1] == 1.4
    assert stamped(["0 days 00:00:00.500000", "0 days 00:00:01"]).times.tolist() == [0.5, 1]
    assert stamped(["14:07:00", "14:07:01"], date=["46083"] * 2).start == datetime(
        2026, 3, 2, 14, 7
    )


@pytest.mark.parametrize("gaps", [(1, 3), (1, 1, 4)])
def test_boxes_on_steps_of_very_different_lengths(gaps):
    frames = np.cumsum(gaps * 20)
    rows = [[f, 6 * f + 90 * i, 40 * i, 40, 100] for f in frames for i in range(4)]
    tracks = footfall.link(rows, fps=7)
    assert (len(tracks), tracks.id.max()) == (len(rows), 4)


def test_short_visits_at_a_high_rate_are_not_taken_for_frames():
    rows = walkers((np.arange(10)[:, None] * 600 + np.arange(12)).ravel(), 1)
    times = rows.pop("frame") / 120
    assert len(detections_of(Table.in_memory(rows | {"time": times})).frames) == 120


@pytest.mark.parametrize("people", [1, 4])
@pytest.mark.parametrize("gaps", [(10, 5, 10), (3, 4, 3), (1, 2, 5, 1, 3, 2, 2)])
def test_frames_that_are_unevenly_apart_are_linked(gaps, people):
    frames = np.cumsum(np.resize(gaps, 60))
    tracks = footfall.link(walkers(frames, people), fps=25)
    assert (tracks.id.max(), len(tracks)) == (people, 60 * people)
    assert tracks.time == pytest.approx(tracks.frame / 25)


def test_a_missed_person_and_an_empty_room_are_frames_that_were_examined():
    rng = np.random.default_rng(0)
    listed = np.flatnonzero(rng.random(600) > 0.25)
    listed = listed[(listed < 200) | (listed > 400)]
    assert np.diff(examined_frames(Path(), listed, listed)).max() == 1
    assert len(covered_rows(listed, listed / 10, listed)) == 1
    uneven = np.cumsum(np.resize([2, 3], 100)) + 500 * (np.arange(100) >= 50)
    assert np.diff(examined_frames(Path(), uneven, uneven)).max() <= 5


def test_an_outage_is_told_from_an_empty_room():
    listed = np.r_[0:100, 400:500]
    for times, frame in (
        (listed / 10, np.repeat(listed, 5)),
        (listed / 10, listed[::2]),
        (listed / 10 + 3600 * (listed > 99), listed),
    ):
        assert listed[covered_rows(listed, times, frame)].tolist() == [[0, 99], [400, 499]]


def test_link_keeps_the_wall_clock(tmp_path):
    stamps = [f"2026-10-25T02:{'59:5' if n < 10 else '00:0'}{n % 10}" for n in range(20)]
    rows = {"time": stamps, "x": np.arange(20.0), "y": np.zeros(20)}
    footfall.link(rows, tmp_path / "tracks.csv", timezone="Europe/Berlin")
    assert pl.read_csv(tmp_path / "tracks.csv")["clock"].gather([0, -1]).to_list() == [
        "2026-10-25T02:59:50.000+02:00",
        "2026-10-25T02:00:09.000+01:00",
    ]


def test_detections_that_give_no_track_say_why(caplog):
    rng = np.random.default_rng(0)
    scattered = {"x": rng.uniform(0, 90, 30), "y": rng.uniform(0, 90, 30)}
    with pytest.raises(FootfallError, match="gave no track: their frames are 20 s apart"):
        footfall.link(scattered | {"frame": np.arange(30)}, fps=0.05, bias=-20)
    assert not len(footfall.link([[1, 5, 5]], fps=10, bias=-20))
    assert "gave no track: they are in only 1 frames" in caplog.text
