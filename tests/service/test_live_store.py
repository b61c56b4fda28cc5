"""The service's counts and store, fed tracks directly."""

import re
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from testbed.boxed import square
from testbed.feeds import updates
from testbed.serving import (
    LINES,
    ZONES,
    all_events,
    ask,
    fed_service,
    feed,
    fetch,
    shop_scene,
    shoppers,
)
from testbed.walkers import between, walking

import footfall
from footfall import FootfallError, Tracks
from footfall.core.health import Fault
from footfall.io.track_chunks import packed, rounded, unpacked

PARIS = ZoneInfo("Europe/Paris")
NOON = datetime.now(PARIS).replace(hour=12, minute=0, second=0, microsecond=0) - timedelta(1)
CROWD = shoppers(60)
ACROSS = walking(between((4.5, 6), (8, 6), 24), fps=8)
COLUMNS = "name", "in", "out", "visits", "peak_occupancy"


@pytest.fixture
def scene(tmp_path):
    return shop_scene(tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def as_api(counts):
    rows = list(counts.totals.iter_rows(named=True))
    return [(r["in"], r["out"]) if r["kind"] == "line" else r["visits"] for r in rows]


def totals(address, query=""):
    lines, zones = (own.values() for own in ask(address, f"counts{query}").values())
    return [(line["in"], line["out"]) for line in lines] + [zone["visits"] for zone in zones]


def test_a_chunk_gives_back_its_rows():
    rows = rounded(replace(CROWD, id=CROWD.id + 900_000_000, xy=CROWD.xy - 120))
    back = unpacked(packed(rows, 0, 1 / 8), 0, 1 / 8)
    back = back[np.lexsort((back.id, back.frame))]
    for name in ("id", "time", "xy", "velocity", "score", "observed"):
        assert np.array_equal(getattr(back, name), getattr(rows, name))


def test_the_api_the_store_and_its_tracks_give_one_answer(scene, out, tmp_path):
    with fed_service(scene, out) as (counter, address):
        feed(counter, CROWD, NOON, every=0.6)
        assert ask(address, "counts")["zones"]["till"]["inside"] is not None
        counter.end("stopped")
        stored = footfall.count(out, scene=scene)
        footfall.export(out, tmp_path / "tracks.csv", to="table")
        footfall.write_report(out, tmp_path / "report.html", scene=scene)
        assert totals(address) == as_api(stored) == totals(address, f"?since={NOON:%F}")
        assert ask(address, "counts")["zones"]["till"]["inside"] is None
    again = footfall.count(tmp_path / "tracks.csv", scene=scene)
    assert stored.totals.select(COLUMNS).equals(again.totals.select(COLUMNS))
    for name in ("mean_dwell", "mean_occupancy", "covered"):
        assert stored.totals[name][1] == pytest.approx(again.totals[name][1], abs=1e-3)
    assert as_api(stored) == as_api(footfall.count(CROWD, scene=scene))
    assert min(*as_api(stored)[0], as_api(stored)[1]) > 5
    rows = pl.read_csv(tmp_path / "tracks.csv")
    assert (len(rows), rows["clock"][0]) == (len(CROWD), NOON.isoformat(timespec="milliseconds"))


def test_a_tracker_of_boxes_at_25_fps_feeds_it(tmp_path, out):
    path = square(tmp_path, seconds=12, fps=25, line=LINES, zone=ZONES)
    scene = footfall.load_scene(path, with_boxes=True)
    tracker, parts, start = footfall.Tracker(scene), [], datetime.fromtimestamp(0, PARIS)
    with fed_service(path, out, fps=25) as (counter, address):
        for seconds, boxes in updates(scene):
            parts.append(tracker.update(NOON.timestamp() + seconds, boxes))
            if np.isfinite(tracker.until):
                counter.add(parts[-1], tracker.until, start)
        counter.end("stopped")
        assert totals(address) == as_api(footfall.count(Tracks.joined(parts), scene=path))
        assert sum(totals(address)[0]) > 1


def test_totals_carry_on_and_identities_do_not_collide(scene, out):
    now = datetime.now(PARIS)
    for run in range(3):
        with fed_service(scene, out) as (counter, address):
            feed(counter, ACROSS, now + timedelta(seconds=4 * run))
            line, events = ask(address, "now")["lines"]["middle"], all_events(address)
    assert line["in"] == 3
    assert line["in_today"] == 3 or now.date() != (now + timedelta(minutes=1)).date()
    assert [event["person"] for event in events if event["event"] == "in"] == [1, 2, 3]


def test_time_with_no_service_or_no_camera_is_no_data(scene, out):
    """The service is off in the second minute. The line's camera is black in the fourth."""
    faults = [Fault("east", 60, 180, "black"), Fault("west", 120, 180, "absent", "=1+1")]
    with fed_service(scene, out) as (counter, address):
        feed(counter, ACROSS, NOON, 60, every=10)
    with fed_service(scene, out) as (counter, address):
        later, nobody = NOON + timedelta(minutes=2), Tracks.empty()
        feed(counter, nobody, later, 90, every=10, faults=faults)
        assert ask(address, "now")["lines"]["middle"]["watched"] is False
        assert ask(address, "counts")["zones"]["till"]["inside"] == 0
        assert ask(address, "health")["status"] == "degraded"
        feed(counter, nobody, later, 150, since=90, every=10, faults=faults)
        assert ask(address, "now")["people"] is None
        assert ask(address, "health")["status"] == "no-data"
        feed(counter, nobody, later, 240, since=150, every=10, faults=faults)
        history = ask(address, f"history?since={NOON:%F}&interval=1min")["intervals"]
        assert b",absent,'=1+1" in fetch(address, f"api/faults.csv?since={NOON:%F}")[2]
        states = [event["event"] for event in all_events(address) if event["name"] == "east"]
    assert states == ["sound", "sound", "black", "sound"]
    assert [row["in"] for row in history[:6]] == [1, None, 0, None, None, 0]
    assert [row["visits"] for row in history[6:]] == [0, None, 0, 0, None, 0]
    table = footfall.count(out, scene=scene, interval=60).intervals
    assert table["covered"].round(1).to_list() == [row["covered"] for row in history]


def test_tracks_expire_and_counts_stay(scene, out, tmp_path):
    with fed_service(scene, out) as (counter, _):
        feed(counter, CROWD, NOON - timedelta(3), every=30)
        feed(counter, ACROSS, NOON)
    whole = as_api(footfall.count(out, scene=scene))
    with fed_service(scene, out, keep=2.6 * 86400) as (_, address):
        assert totals(address) == whole
    with fed_service(scene, out, keep=30 * 86400):
        pass
    assert as_api(footfall.count(out, scene=scene)) == whole
    assert as_api(footfall.count(out, scene=scene, since=NOON.date())) == [(1, 0), 0]
    footfall.export(out, tmp_path / "left.csv", to="table")
    assert len(pl.read_csv(tmp_path / "left.csv")) == len(ACROSS)
    with closing(sqlite3.connect(out / "footfall.sqlite")) as connection:
        assert connection.execute("SELECT sum(size) FROM tracks").fetchone() == (len(ACROSS),)
    with pytest.raises(FootfallError, match=f"no tracks in that span; they run from {NOON:%F}"):
        footfall.export(out, tmp_path / "gone.csv", to="table", until=NOON.date())
    with pytest.raises(FootfallError, match="no counts in that span"):
        footfall.count(out, scene=scene, since=NOON + timedelta(hours=1))


def test_a_new_line_is_counted_on_the_tracks_and_has_no_past_in_the_service(scene, out, tmp_path):
    with fed_service(scene, out) as (counter, _):
        feed(counter, ACROSS, NOON, 60, every=30)
    scene = shop_scene(tmp_path, line=[*LINES, {"name": "new", "points": [[7, 8], [7, 0]]}])
    assert as_api(footfall.count(out, scene=scene)) == [(1, 0), (0, 1), 0]
    with fed_service(scene, out) as (counter, address):
        feed(counter, ACROSS, NOON + timedelta(minutes=1), 60, every=30)
        history = ask(address, f"history?since={NOON:%F}&interval=1min")["intervals"]
    assert [row["out"] for row in history if row["name"] == "new"] == [None, 1]


def test_a_visit_belongs_to_the_span_in_which_it_begins(scene, out):
    """It lasts three hours and is still in progress, and then it has ended."""
    still = walking([(2, 2)] * 3 * 3600, fps=1)
    with fed_service(scene, out, fps=1) as (counter, address):
        feed(counter, still, NOON, every=1800)
        for _ in range(2):
            hours = [f"since={NOON:%F}T{h}:00&until={NOON:%F}T{h}:30" for h in (12, 13, 14)]
            rows = [ask(address, f"history?{span}")["totals"][1] for span in hours]
            assert [(row["visits"], row["mean_occupancy"]) for row in rows] == [
                (1, 1),
                (0, 1),
                (0, 1),
            ]
            assert rows[0]["longest_dwell"] == 3 * 3600
            counter.end("stopped")


def test_a_day_on_which_the_clocks_change(scene, out):
    with fed_service(scene, out) as (counter, address):
        feed(counter, ACROSS, datetime(2025, 10, 25, 23, tzinfo=PARIS), 27 * 3600, every=3600)
        days = ask(address, "history?since=2025-10-25&until=2025-10-28&interval=1d")["intervals"]
    assert [(row["in"], row["covered"] / 3600) for row in days[:3]] == [(1, 1), (0, 25), (0, 1)]


def test_a_scene_with_no_timezone_has_the_machines(scene, out, monkeypatch):
    monkeypatch.setenv("TZ", ":/usr/share/zoneinfo/Europe/Paris")
    scene.write_text(scene.read_text().replace('timezone = "Europe/Paris"', ""))
    with fed_service(scene, out) as (counter, _):
        feed(counter, ACROSS, datetime(2025, 10, 26, tzinfo=PARIS), 26 * 3600, every=3600)
    assert footfall.count(out, scene=scene, interval=86400).intervals["covered"][0] == 25 * 3600


def test_a_scene_of_streams_with_no_area_can_be_counted_and_reported(tmp_path, out):
    text = shop_scene(tmp_path).read_text().replace("[[camera]]", '[[camera]]\nsource = "rtsp://"')
    (scene := tmp_path / "shop.toml").write_text(re.sub(r"(?m)^area.*", "", text))
    with fed_service(scene, out) as (counter, _):
        feed(counter, ACROSS, NOON - timedelta(1), 10, every=5)
        feed(counter, ACROSS, NOON, 10, every=5)
        counter.end("stopped")
        assert as_api(footfall.count(out, scene=scene)) == [(2, 0), 0]
        footfall.write_report(out, tmp_path / "report.html", scene=scene, since=NOON.date())
        footfall.export(out, tmp_path / "day.csv", to="table", scene=scene, since=NOON.date())
    assert len(pl.read_csv(tmp_path / "day.csv")) == len(ACROSS)
    with pytest.raises(FootfallError, match="keeps no footage"):
        footfall.write_report(out, tmp_path / "report.html", scene=scene, footage=True)


def test_counting_follows_a_clock_that_is_set_back(scene, out, tmp_path):
    twice = Tracks.joined([ACROSS, replace(ACROSS, time=ACROSS.time + 20, id=ACROSS.id + 1)])
    with fed_service(scene, out) as (counter, address):
        feed(counter, twice, NOON, 10)
        feed(counter, twice, NOON - timedelta(hours=1), since=10)
        times = [event["time"][11:16] for event in all_events(address) if event["event"] == "in"]
    assert times == ["12:00", "11:00"]
    footfall.export(out, tmp_path / "both.csv", to="table")
    assert len(pl.read_csv(tmp_path / "both.csv")) == len(twice)


def test_a_zones_limits_raise_events(tmp_path, out):
    scene = shop_scene(tmp_path, zone=[ZONES[0] | {"max_occupancy": 1, "max_wait": 8}])
    queue = walking([(2, 2)] * 160, [None] * 16 + [(3, 3)] * 24, fps=8)
    with fed_service(scene, out) as (counter, address):
        over = []
        for second in range(40):
            feed(counter, queue, NOON, second + 1, since=second)
            over.append(ask(address, "now")["zones"]["till"]["over_limit"])
        events = [(e["event"], e["person"]) for e in all_events(address) if e["kind"] == "zone"]
    assert events == [
        ("enter", 1), ("enter", 2), ("crowded", None), ("overdue", 1), ("cleared", None),
        ("leave", 2), ("leave", 1),
    ]  # fmt: skip
    assert [over[second] for second in (1, 3, 15, 25)] == [False, True, True, False]


def test_on_a_full_disk_it_keeps_counting_says_so_and_recovers(scene, out, caplog, monkeypatch):
    with fed_service(scene, out) as (counter, address):
        monkeypatch.setattr("footfall.service.live.counter.SAVE_EVERY", 0)
        limit = counter.ledger._connection.execute
        limit("PRAGMA max_page_count = 1")
        feed(counter, CROWD, NOON, 50)
        health = ask(address, "health")
        assert (health["status"], health["store"]["writable"]) == ("degraded", False)
        assert "disk is full" in health["reasons"][0]
        assert health["store"]["unsaved_events"] > 10
        assert totals(address) == totals(address, f"?since={NOON:%F}")
        limit("PRAGMA max_page_count = 1000000")
        feed(counter, CROWD, NOON, since=50)
        assert ask(address, "health")["status"] == "ok"
    assert caplog.text.count("cannot be written") == caplog.text.count("has caught up") == 1
    whole = as_api(footfall.count(CROWD, scene=scene))
    assert as_api(footfall.count(out, scene=scene)) == whole
    assert len(footfall.count(out, scene=scene, maps=out / "maps.csv").tracks) == len(CROWD)


def test_what_memory_cannot_hold_either_is_no_data(scene, out, monkeypatch):
    monkeypatch.setattr("footfall.service.live.ledger.MOST_UNSAVED_EVENTS", 20)
    with fed_service(scene, out) as (counter, address):
        with closing(sqlite3.connect(counter.ledger.path, autocommit=True)) as other:
            counter.ledger._connection.execute("PRAGMA busy_timeout = 0")
            other.execute("BEGIN IMMEDIATE")
            feed(counter, CROWD, NOON)
            assert counter.ledger.unsaved <= 20
        counter.end("stopped")
        assert totals(address) == as_api(footfall.count(CROWD, scene=scene))
    assert 0 < footfall.count(out, scene=scene).totals["covered"][0] < 40


def test_stores_that_cannot_be_used(scene, out):
    def refused(cause):
        with pytest.raises(FootfallError, match=cause), fed_service(scene, out):
            pass

    with fed_service(scene, out):
        refused("another footfall serve")
        with pytest.raises(FootfallError, match="has no counts"):
            footfall.count(out, scene=scene)
    with closing(sqlite3.connect(out / "footfall.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    refused("later footfall")
    (out / "footfall.sqlite").write_text(text := time.ctime() * 99)
    refused("not a database")
    with pytest.raises(FootfallError, match="not a database"):
        footfall.count(out, scene=scene)
    assert (out / "footfall.sqlite").read_text() == text
