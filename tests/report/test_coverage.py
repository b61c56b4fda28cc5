"""Time that was not watched, the wall clock, and rows that must not reach a count."""

import re
import shutil
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from testbed.boxed import square
from testbed.walkers import between, walking

import footfall
from footfall import FootfallError
from footfall.analysis.wall_clock import local_cuts
from footfall.core.recording import Recording
from footfall.core.timeline import wall_clock
from footfall.io.recording import meta_file, write_recording
from footfall.io.tracks import write_tracks

SITE = """
fps = 10
area = [[0, 0], [10, 0], [10, 8], [0, 8]]
[[camera]]
name = "a"
source = "none.mp4"
start = 2026-03-02T09:00:00
"""
MARKS = """
[[line]]
name = "gate"
points = [[6, 0], [6, 8]]
[[zone]]
name = "till"
polygon = [[1.5, 1.5], [4.5, 1.5], [4.5, 4.5], [1.5, 4.5]]
"""
FRAME = np.arange(80)
WALK = {"frame": FRAME, "id": np.ones(80, int), "x": 1.05 + FRAME / 10, "y": np.full(80, 2.0)}


@pytest.fixture
def count(tmp_path):
    """Count a table of columns, or a file, in a scene that has no footage."""

    def run(rows, *outputs, site=SITE + MARKS, **options):
        (tmp_path / "site.toml").write_text(site)
        if isinstance(rows, dict | pl.DataFrame):
            table, rows = pl.DataFrame(rows), tmp_path / "rows.csv"
            table.write_csv(rows)
        return footfall.count(rows, *outputs, scene=tmp_path / "site.toml", **options)

    return run


def summary(counts):
    gate, till = counts.totals.iter_rows(named=True)
    return gate["in"], gate["out"], till["visits"], round(till["mean_dwell"], 2)


@pytest.fixture
def interrupted(tmp_path):
    """Someone in the zone for 10 s, of the 40 that were watched, with an hour of no footage."""
    tracks = walking([(3, 3)] * 100, first=100)
    ends = np.array([[0, 299], [36000, 36099]])
    write_tracks(tmp_path / "tracks.csv", tracks)
    write_recording(tmp_path / "tracks.csv", recording := Recording(ends, ends / 10))
    return replace(tracks, recording=recording)


def test_time_with_no_footage_is_no_data(interrupted, count, tmp_path):
    counts = count(tmp_path, tmp_path / "counts.csv", interval=1200)
    table = pl.read_csv(tmp_path / "counts.csv")
    assert table.filter(name="gate")["in"].to_list() == [0, None, None, 0]
    assert table.filter(name="till")["mean_occupancy"].to_list() == [0.333, None, None, 0]
    assert table["covered"].to_list()[:4] == [30, 0, 0, 10]
    assert counts.totals["mean_occupancy"][1] == pytest.approx(0.25)
    assert count(interrupted).totals["mean_occupancy"][1] == pytest.approx(0.25)
    assert count(tmp_path, frames=slice(50, 250)).totals["mean_occupancy"][1] == pytest.approx(0.5)


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.csv", "a.json", "pedpy.txt"])
def test_every_export_counts_as_its_source_does(interrupted, count, tmp_path, name):
    footfall.export(tmp_path, tmp_path / name, to="pedpy" if "pedpy" in name else None)
    assert count(tmp_path / name).totals.row(1) == pytest.approx(count(tmp_path).totals.row(1))


def test_a_recording_of_other_tracks_is_not_used(interrupted, count, tmp_path, caplog):
    write_tracks(tmp_path / "tracks.csv", walking([(3, 3)] * 100, first=50_000))
    assert count(tmp_path).totals["mean_occupancy"][1] == pytest.approx(1)
    assert "is of other tracks" in caplog.text
    meta_file(tmp_path / "tracks.csv").write_text("{")
    with pytest.raises(FootfallError, match="is damaged; delete it"):
        count(tmp_path)


def test_track_report_and_count_agree_on_footage_that_ends_empty(tmp_path):
    scene, out = square(tmp_path, seconds=5), tmp_path / "out"
    for boxes in tmp_path.glob("[0-9].csv"):
        boxes.write_text(boxes.read_text() + "159" + "," * 5 + "\n")
    everywhere = '[[zone]]\nname = "all"\npolygon = [[-9, -9], [99, -9], [99, 99], [-9, 99]]\n'
    text = re.sub(r"(\[\[camera]]\n)", r"\1start = 2026-03-02T09:00:00\n", scene.read_text())
    scene.write_text(text + everywhere)
    tracks = footfall.track(scene, out)
    again = footfall.write_report(out, tmp_path / "again.html", scene=scene)
    for counts in (footfall.count(out, scene=scene), footfall.count(tracks, scene=scene)):
        (total,) = counts.totals.iter_rows(named=True)
        assert total["covered"] == pytest.approx(20)
        assert total["mean_occupancy"] == pytest.approx(len(tracks) / 160, rel=0.1)
        for page in (out / "report.html", again):
            assert f"<dt>Mean inside</dt><dd>{total['mean_occupancy']:.2f}<" in page.read_text()

    scene.write_text(text.replace("T09:", "T15:") + everywhere)
    assert footfall.count(out, scene=scene).start.hour == 15
    shutil.copy(tmp_path / "0.csv", tmp_path / "tuesday.csv")
    scene.write_text(scene.read_text().replace('"0.csv"', '"tuesday.csv"'))
    assert footfall.count(out, scene=scene).start.hour == 9


def test_very_many_rows_are_all_counted(interrupted, scene, tmp_path, monkeypatch):
    def figures():
        page = footfall.write_report(tmp_path, tmp_path / "page.html", scene=scene).read_text()
        return re.findall(r"<dd>.*?</dd>", page), footfall.count(tmp_path, scene=scene).events

    shown, events = figures()
    for module in ("analysis.trajectories", "viz.data"):
        monkeypatch.setattr(f"footfall.{module}.AT_ONCE", 9)
    assert figures()[0] == shown
    assert figures()[1].drop("end").equals(events.drop("end"))


def test_boxes_that_stop_for_a_while_leave_no_data(tmp_path):
    scene = square(tmp_path, seconds=12)
    for path in tmp_path.glob("[0-9].csv"):
        pl.read_csv(path).filter(~pl.col("frame").is_between(30, 69)).write_csv(path)
    recording = footfall.track(scene, tmp_path / "out").recording
    assert recording.frame.tolist() == [[0, 29], [70, 95]]


def test_a_scene_that_gives_no_tracks_says_why(tmp_path, caplog):
    scene = square(tmp_path, seconds=2)
    for path in tmp_path.glob("[0-9].csv"):
        pl.read_csv(path).with_columns(score=pl.col("score") / 50).write_csv(path)
    assert not len(footfall.track(scene, tmp_path / "out"))
    assert re.search(r"There are no tracks: none of \d+ boxes", caplog.text)


def test_tracks_that_could_never_cross_say_why(count, caplog):
    with pytest.raises(FootfallError, match="no id in more than one row"):
        count(WALK | {"id": FRAME})
    count(WALK | {"x": 1.05 + FRAME / 40})
    assert "Nobody comes within 3.0 m of the line 'gate'" in caplog.text


def test_the_page_shows_no_data(interrupted, scene, tmp_path):
    page = footfall.write_report(tmp_path, tmp_path / "page.html", scene=scene).read_text()
    assert "40.0 s watched, of 1 h" in page
    assert "<td>no data</td>" in page and 'class="unwatched"' in page


@pytest.mark.parametrize(
    ("day", "hours", "lengths"),
    [
        ("2026-03-29", 24, [23, 24]),
        ("2026-10-25", 24, [25, 24]),
        ("2026-03-29", 2, [2, 1, 2]),
        ("2026-10-25", 2, [2, 3, 2]),
        ("2026-10-25", 1, [1] * 5),
    ],
)
def test_intervals_follow_local_time_when_the_clocks_change(day, hours, lengths):
    start = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo("Europe/Berlin"))
    cuts = local_cuts(start, 0, 60 * 3600, hours * 3600)
    assert (np.diff(cuts) / 3600).tolist()[: len(lengths)] == lengths
    assert wall_clock(start, cuts[-1]).hour % hours == 0


def test_stamps_are_counted_on_their_own_clock_in_the_scenes_zone(count, tmp_path):
    site = 'timezone = "Europe/Berlin"' + SITE + MARKS
    iso = [f"2026-03-02T14:07:{n / 10:06.3f}" for n in FRAME]
    no_frames = {name: WALK[name] for name in ("id", "x", "y")}
    for rows in (
        WALK | {"timestamp": 1772456820 + FRAME / 10},
        no_frames | {"time": iso},
        no_frames | {"time": [text[11:] for text in iso]},
    ):
        assert summary(count(rows, tmp_path / "counts.csv", site=site)) == (1, 0, 1, 3)
        assert pl.read_csv(tmp_path / "counts.csv")["clock"][0] == "2026-03-02T14:07:00.000+01:00"


def test_other_units_are_converted_or_refused(count):
    centimetres = {"frame": FRAME, "id": WALK["id"], "x": WALK["x"] * 100, "y": WALK["y"] * 100}
    named = pl.DataFrame(centimetres).rename({"x": "x_cm", "y": "Y [cm]"})
    assert summary(count(named)) == summary(count(WALK | {"time": FRAME * 100})) == (1, 0, 1, 3)
    with pytest.raises(FootfallError, match="move at 100 m/s; if its units are not metres"):
        count(centimetres)
    with pytest.raises(FootfallError, match="steps by 100; give it in seconds"):
        count(WALK | {"time": FRAME * 100}, site=SITE.replace("fps = 10", "") + MARKS)
    with pytest.raises(FootfallError, match="as tracks of another site would"):
        count(WALK | {"y": WALK["y"] + 50})


def test_rows_of_no_track_are_left_out(count, caplog):
    loose = pl.DataFrame(WALK).with_columns(id=-pl.col("id"), x=4.0 + 4 * (FRAME // 10 % 2))
    assert summary(count(pl.concat([pl.DataFrame(WALK), loose, loose]))) == (1, 0, 1, 3)
    assert "left out 160 rows of id -1" in caplog.text
    with pytest.raises(FootfallError, match="every id is -1 or empty; these are detections"):
        count(loose)


def test_only_people_are_counted_unless_a_class_is_named(count, caplog):
    def crowd(*labels):
        walks = (WALK | {"id": WALK["id"] + n, "class": [c] * 80} for n, c in enumerate(labels))
        return pl.concat(map(pl.DataFrame, walks))

    rows = crowd("Person", "trolley", "trolley")
    assert summary(count(rows))[0] == 1
    assert "leaving out trolley" in caplog.text
    assert summary(count(rows, classes=["trolley"]))[0] == 2
    with pytest.raises(FootfallError, match="classes 3, 7, and does not say which is people"):
        count(crowd(3, 7))


def test_marks_that_cannot_count_have_no_data(count, scene, caplog):
    more = "".join(
        f'[[line]]\nname = "gate"\npoints = {points}\n'
        for points in ([[3, 0], [3, 0], [3, 8]], [[60, 0], [60, 8]])
    )
    totals = count(WALK, site=SITE + MARKS + more).totals.filter(kind="line")
    assert totals.select("name", "in").rows() == [("gate", 1), ("gate (2)", 1), ("gate (3)", None)]
    assert "'gate (3)' has no data: it lies outside" in caplog.text
    far = '[[line]]\nname = "far"\npoints = [[70, 3], [70, 5]]\n'
    with pytest.raises(FootfallError, match="far: it lies outside"):
        count(WALK, site=SITE + far)
    scene.write_text(scene.read_text() + more + far)
    page = footfall.write_report(scene.parent, scene.with_name("a.html"), scene=scene).read_text()
    assert page.count("Nobody can be counted here") == 2


def test_counts_have_the_format_of_their_name(count, tmp_path):
    for name, read in (("a.parquet", pl.read_parquet), ("a.xlsx", pl.read_excel)):
        count(WALK, tmp_path / name)
        assert read(tmp_path / name).select("name", "in").row(0) == ("gate", 1)
    with pytest.raises(FootfallError, match=r"cannot be written as \.pdf"):
        count(WALK, tmp_path / "a.pdf")
    tracks = walking(between((0, 0), (3, 1), 9))
    for to, name in (("pedpy", "a.parquet"), ("parquet", "a.csv")):
        with pytest.raises(FootfallError, match="cannot be written as"):
            footfall.export(tracks, tmp_path / name, to=to)
