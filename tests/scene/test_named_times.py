from pathlib import PurePath

import pytest

from footfall.core.named_times import named_times

NINE = "2026-03-02T09:05:07"


def read(*names, order=None):
    readings = named_times([PurePath(name) for name in names], order)
    return [[time and time.isoformat() for time in reading.times] for reading in readings]


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2026-03-02_09-05-07.mp4", NINE),
        ("cam1-2026-03-02T09:05:07.ts", NINE),
        ("2026.03.02 9.05.07.mkv", NINE),
        ("2026-03-02 at 9.05.07 PM.mov", "2026-03-02T21:05:07"),
        ("2026-03-02-09h05m07s.mp4", NINE),
        ("2026-03-02T09-05-07.25Z.mp4", NINE + ".250000+00:00"),
        ("2026-03-02T09-05-07+0530.mp4", NINE + "+05:30"),
        ("2026-03-02T09-05-07-05-00.mp4", NINE + "-05:00"),
        ("20260302T090507-0330.mp4", NINE + "-03:30"),
        ("20260302_090507_Zone2.mp4", NINE),
        ("20260302-090507-1000.mp4", NINE),
        ("2026-03-02_09-05.mp4", "2026-03-02T09:05:00"),
        ("192.168.1.64_01_20260302090507123.mp4", NINE + ".123000"),
        ("NVR_ch1_main_20260302090507_20260302091500.dav", NINE),
        ("2026-03-02/001/dav/09/09.05.07-09.15.00[R][0@0][0].dav", NINE),
        ("RecM02_DST20260302_090507_090559_6732808_1A2B3C.mp4", NINE),
        ("recordings/2026-03-02/09/door/05.07.mp4", NINE + "+00:00"),
        ("record/20260302/09/05.mp4", "2026-03-02T09:05:00"),
        ("2026/03/02/door_090507.mp4", NINE),
        ("Door 3-22-2026, 09.05.07 GMT+1 - 3-22-2026, 09.15.00.mp4", "2026-03-22T09:05:07+01:00"),
        ("02.03.2026 09.05.07.avi", NINE),
        ("cam_1_22-03-2026_09-05-07.avi", "2026-03-22T09:05:07"),
        ("22032026090507.264", "2026-03-22T09:05:07"),
        ("0120260302090507.mp4", NINE),
        ("Front Door_00_20260302090507.mp4", NINE),
        ("2026/03/02/Front-00-090507-090600.mp4", NINE),
        ("Camera 01_192.168.1.64_20260302090507_20260302091500_12345.mp4", NINE),
        ("D01_20260302090507.mp4", NINE),
        ("Cam1.20260302_090507Z.mp4", NINE + "+00:00"),
        ("Cam1.20260302_090507_1.mp4", NINE),
        ("20260302/09/20260302_090001_A1B2_ACCC8E12/20260302_09/20260302_090507_3F4A.mkv", NINE),
        ("20260302AM/Door-20260302-090507-1772442307123-1.mp4", NINE),
        ("2026-03-02_09-05-07-250000.mp4", NINE + ".250000"),
        ("Camera1/2026-03-02/09-05-07.mp4", NINE),
        ("2026-03-02/09/05-07.mp4", NINE),
        ("02Mar2026_090507.mp4", NINE),
        ("A260302_090507_090522.264", NINE),
        ("PXL_20260302_090507123.mp4", NINE + ".123000+00:00"),
        ("05M07S_1772442307.mp4", NINE + "+00:00"),
        ("1772442307500.jpg", NINE + ".500000+00:00"),
    ],
)
def test_names_as_recorders_write_them(name, time):
    assert read(name) == [[time]]


@pytest.mark.parametrize(
    "names",
    [
        "View_001/frame_0000.jpg",
        "GH010123.MP4",
        "00010000123000000.mp4",
        "VID-20260302-WA0001.mp4",
        "20260302_0001.mp4 20260302_0002.mp4",
        "2026-03-02/000000.jpg 2026-03-02/000001.jpg",
        "export_2026-03-05_10-00-00/a.mp4 export_2026-03-05_10-00-00/b.mp4",
        "20260231_090000.mp4",
    ],
)
def test_numbers_that_are_no_times(names):
    assert read(*names.split()) == []


@pytest.mark.parametrize("second", ["037", "038"])
def test_a_channel_or_a_counter_is_no_fraction_of_a_second(second):
    assert read("20260302_090507_037.ts", f"20260302_090607_{second}.ts")[0][0] == NINE


def test_the_files_around_a_date_settle_its_order():
    assert len(read("02-03-2026_235959.ts")) == 2
    assert read("02-03-2026_090507.ts", order="dmy") == [[NINE]]
    assert [r[0] for r in read("02-03-2026_090507.ts", "03-03-2026_000000.ts")] == [NINE]
    assert [r[0] for r in read("03-02-2026_090507.ts", "03-03-2026_000000.ts")] == [NINE]
