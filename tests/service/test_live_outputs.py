"""The API, the stream, the metrics and who may have them."""

import csv
import io
from base64 import b64encode
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from testbed.serving import (
    LINES,
    ZONES,
    all_events,
    ask,
    deaf_client,
    eventually,
    fed_service,
    feed,
    fetch,
    read_stream,
    shop_scene,
    shoppers,
)
from testbed.walkers import walking

from footfall import FootfallError

ODD = '=a/b+#"\\\n<i>é'
TOKEN = "correct horse battery"
CROWD, START = shoppers(30), datetime.fromisoformat("2026-03-02T09:00+01:00")
DAY = "since=2026-03-02&until=2026-03-03"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    scene = shop_scene(folder, line=[LINES[0] | {"name": ODD}], zone=ZONES * 2)
    with fed_service(scene, folder / "out") as running:
        feed(running.counter, CROWD, START)
        yield running


def test_the_counts_have_the_stated_form(running):
    counts = ask(running.address, "counts")
    assert {kind: {n: list(own) for n, own in named.items()} for kind, named in counts.items()} == {
        "lines": {ODD: ["in", "out"]},
        "zones": {"till": ["inside", "visits"], "till (2)": ["inside", "visits"]},
    }
    last = CROWD[CROWD.frame == CROWD.frame.max()]
    people = {person["id"]: person for person in ask(running.address, "positions")["people"]}
    assert np.allclose([[people[n]["x"], people[n]["y"]] for n in last.id], last.xy, atol=0.006)
    assert ask(running.address, "now")["people"] >= len(last)
    assert ask(running.address, "counts?since=2020-01-01&until=2020-02-01")["lines"] == {
        ODD: {"in": None, "out": None}
    }


def test_prometheus_reads_the_metrics(running):
    families = list(text_string_to_metric_families(fetch(running.address, "metrics")[2].decode()))
    samples = {(s.name, *s.labels.values()): s.value for own in families for s in own.samples}
    counts = ask(running.address, "counts")
    assert all(family.name.startswith("footfall_") for family in families)
    assert samples["footfall_line_crossings_total", "in", ODD] == counts["lines"][ODD]["in"] > 0
    assert samples["footfall_zone_occupancy", "till"] == counts["zones"]["till"]["inside"]
    dwells = [e["value"] for e in all_events(running.address) if e["event"] == "leave"]
    assert samples["footfall_zone_dwell_seconds_sum", "till"] == pytest.approx(sum(dwells) / 2)
    assert samples["footfall_camera_sound", "west"] == 1
    assert ("footfall_mqtt_connected",) not in samples


def test_events_come_in_pages_and_as_csv(running):
    events = all_events(running.address)
    first = ask(running.address, f"events?{DAY}&limit=5")
    rest = ask(running.address, f"events?{DAY}&after={first['next']}")
    assert (first["events"] + rest["events"], rest["next"]) == (events, None)
    for table, length in (("events", len(events)), ("history", 3)):
        text = fetch(running.address, f"api/{table}.csv?{DAY}")[2].decode("utf-8-sig")
        names = [row["name"] for row in csv.DictReader(io.StringIO(text))]
        assert (len(names), f"'{ODD}" in names) == (length, True)
    unix = START.timestamp()
    some = ask(running.address, f"events?since={unix + 10}&until={unix + 20}")["events"]
    assert some == [event for event in events if event["time"][17] == "1"] != []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("history?since=yesterday", "is not a time"),
        ("history?since=2026-03-03&until=2026-03-02", "is not before"),
        ("history?since=0001-01-01", ""),
        ("history?since=7d", "a date, a time or a Unix time"),
        (f"history?{DAY}&interval=0", "not a length of time"),
        (f"history?{DAY}&interval=0.001", "3000 intervals"),
        ("history?from=2026-03-02", "no parameter 'from'"),
        ("events?limit=10001", "from 1 to 10000"),
        ("events?after=" + "9" * 30, "whole number"),
        ("stream?after=x", "an event's id"),
    ],
)
def test_a_bad_request_is_told_why(running, query, cause):
    status, _, body = fetch(running.address, f"api/{query}")
    assert (status, cause in body.decode()) == (400, True)


def test_only_this_machine_and_its_own_page_are_answered(running):
    address = running.address
    assert fetch(address, Origin=address[:-1])[0] == fetch(address, Host="localhost:1")[0] == 200
    for path in ("", "metrics", "api/counts", "api/stream"):
        assert fetch(address, path, Host="example.test")[0] == 400
        assert fetch(address, path, Origin="http://example.test")[0] == 403
    assert fetch(address, "api/counts?" + "a" * 3000)[0] == 414
    assert fetch(address, "api/picture?camera=west")[0] == 403
    assert fetch(address, "api/counts")[1]["Cross-Origin-Resource-Policy"] == "same-origin"


def test_any_other_address_needs_a_token(tmp_path):
    scene = shop_scene(tmp_path)
    for options in ({"host": "0.0.0.0"}, {"allow_host": ["shop.test"]}, {"token": "short"}):
        with pytest.raises(FootfallError, match="FOOTFALL_TOKEN"):
            fed_service(scene, tmp_path / "out", **options).__enter__()
    assert not (tmp_path / "out").exists()
    with fed_service(scene, tmp_path / "out", token=TOKEN, allow_host=["Shop.test"]) as (
        _,
        address,
    ):
        for path in ("", "web/main.js", "metrics", "api/health", "api/stream"):
            for wrong in ("", "Bearer é", "Basic ???", f"Bearer {TOKEN}x"):
                assert fetch(address, path, Authorization=wrong)[0] == 401
        assert fetch(address)[1]["WWW-Authenticate"].startswith("Basic")
        for right in (f"Bearer {TOKEN}", "Basic " + b64encode(f"me:{TOKEN}".encode()).decode()):
            assert fetch(address, "metrics", Authorization=right, Host="shop.test")[0] == 200
            assert fetch(address, "metrics", Authorization=right, Host="other.test")[0] == 400


def test_the_stream_gives_a_returning_client_what_it_missed(tmp_path):
    def streamed(messages):
        return [content for kind, content in messages if kind == "event"]

    scene = shop_scene(tmp_path)
    with fed_service(scene, tmp_path) as (counter, address):
        messages = read_stream(address)
        feed(counter, CROWD, START, 15)
        early = all_events(address)
        eventually(lambda: streamed(messages) == early)
        assert {kind for kind, _ in messages} == {"now", "positions", "event"}
        feed(counter, CROWD, START, since=15)
    with fed_service(scene, tmp_path) as (counter, address):
        messages = read_stream(address, **{"Last-Event-ID": str(early[-1]["id"])})
        feed(counter, CROWD, START.replace(hour=10), 10)
        eventually(lambda: early + streamed(messages) == all_events(address))


def test_a_client_that_never_reads_holds_nobody_up_and_is_dropped(tmp_path, monkeypatch):
    def clients():
        return fetch(address, "metrics")[2].split(b"\nfootfall_stream_clients ")[1][:1]

    monkeypatch.setattr("footfall.service.live.stream.PATIENCE", 1)
    monkeypatch.setattr("footfall.service.live.stream.MOST_CLIENTS", 2)
    packed = walking(*[[(8, 6)] * 80] * 100, fps=8)
    with fed_service(shop_scene(tmp_path), tmp_path) as (counter, address), deaf_client(address):
        messages, until = read_stream(address), 0
        eventually(lambda: clients() == b"2")
        assert fetch(address, "api/stream")[0] == 503

        def dropped():
            nonlocal until
            until += 10
            counter.add(replace(packed, time=packed.time + until - 10), until, START)
            return clients() == b"1"

        eventually(dropped)
        eventually(lambda: messages[-1][1].get("until") == START.timestamp() + until)
