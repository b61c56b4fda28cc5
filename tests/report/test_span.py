"""--since and --until."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import footfall
from footfall import FootfallError
from footfall.core.span import Span

NIGHT = datetime(2026, 3, 28, 22, tzinfo=ZoneInfo("Europe/Berlin"))
HOUR = 3600


@pytest.mark.parametrize(
    ("since", "hours"),
    [
        (1800, 0.5),
        ("90min", 1.5),
        ("23:00", 1),
        ("21:30", -0.5),
        ("4:00", 5),  # The clocks go forward that night.
        ("2026-03-29", 2),
        (date(2026, 3, 29), 2),
        ("2026-03-29 4:00", 5),
        ("2026-03-29T00:00Z", 3),
    ],
)
def test_ways_to_name_a_time(since, hours):
    assert Span(since).seconds(NIGHT, 0, 8 * HOUR)[0] == hours * HOUR


@pytest.mark.parametrize(
    ("ends", "start", "message"),
    [
        (("3/2/2026",), NIGHT, "is not a time"),
        (("23:00",), NIGHT, "on several days; write it as 2026-03-28T23:00"),
        (("23:00",), None, "no wall clock"),
        (("2026-03-29T00:00Z",), NIGHT.replace(tzinfo=None), "has a time zone"),
        ((9, 5), None, "is not before"),
    ],
)
def test_times_that_cannot_be_used(ends, start, message):
    with pytest.raises(FootfallError, match=message):
        Span(*ends).seconds(start, 0, 48 * HOUR)


def test_each_command_takes_the_same_span(scene, tmp_path):
    scene.write_text(scene.read_text().replace('"camera1"', '"a"\nstart = 2027-01-04T09:00:00'))
    span = {"scene": scene, "since": "09:00:17", "until": "2027-01-04T09:00:20"}
    by_frames = footfall.count(scene.parent, scene=scene, frames=slice(136, 160))
    assert footfall.count(scene.parent, **span).intervals.equals(by_frames.intervals)
    page = footfall.write_report(scene.parent, tmp_path / "page.html", **span)
    assert "frames 136 to 159" in page.read_text()
    (table,) = footfall.export(scene.parent, tmp_path / "part.csv", **span)
    assert pl.read_csv(table)["frame"].unique().sort().to_list() == list(range(136, 160))
    with pytest.raises(FootfallError, match="run from 2027-01-04 09:00:15 to 2027-01-04 09:00:22"):
        footfall.count(scene.parent, scene=scene, since="10:00")
