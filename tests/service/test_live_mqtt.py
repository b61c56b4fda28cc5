"""MQTT against a real Mosquitto on loopback, and a service that is killed."""

import json
import random
import re
import resource
import shutil
import subprocess
import time
from datetime import datetime

import jinja2
import pytest
from testbed.serving import (
    LINES,
    MOSQUITTO,
    Broker,
    all_events,
    ask,
    eventually,
    fed_service,
    feed,
    process,
    read_stream,
    sent_events,
    shop_scene,
    shoppers,
)
from testbed.streams import free_port

import footfall
from footfall import FootfallError
from footfall.service.live import mqtt

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="mosquitto is not installed")
CROWD, NOW = shoppers(30), datetime.now().astimezone()
KEYS = {"name", "unique_id", "device", "state_topic", "value_template", "availability"}
KEYS |= {"availability_mode", "device_class"}
DOCUMENTED = {"sensor": KEYS | {"unit_of_measurement", "state_class"}, "binary_sensor": KEYS}
"""Of the keys on Home Assistant's pages for MQTT sensors and binary sensors, those in use."""


def latest(messages):
    return {topic: payload for topic, payload, _ in list(messages)}


def as_home_assistant(retained):
    """Return each discovered entity's state by its name, going by Home Assistant's manual."""

    def rendered(topic, value_template="{{ value }}"):
        value = retained[topic]
        known = {"value": value, "value_json": json.loads(value) if value[0] == "{" else None}
        return jinja2.Template(value_template, undefined=jinja2.StrictUndefined).render(known)

    states, ids = {}, set()
    for topic, payload in retained.items():
        if topic.startswith("homeassistant/") and payload:
            component = re.fullmatch(r"homeassistant/(\w+)(/[\w-]+){2}/config", topic, re.ASCII)[1]
            config = json.loads(payload)
            assert config.keys() <= DOCUMENTED[component]
            assert config["device"]["identifiers"]
            assert config["unique_id"] not in ids
            ids.add(config["unique_id"])
            there = all(rendered(**own) == "online" for own in config["availability"])
            state = rendered(config["state_topic"], config["value_template"])
            states[config["name"]] = state if there else "unavailable"
    return states


def test_states_and_discovery(tmp_path):
    names = ["a/b+#{{ 1 }}", "门", "口"]
    scene = shop_scene(tmp_path, line=[LINES[0] | {"name": name} for name in names])
    with Broker(tmp_path) as broker:
        messages, address = broker.listen(), f"{broker.address}/shops/one"
        with fed_service(scene, tmp_path, mqtt=address) as (counter, page):
            eventually(lambda: latest(messages).get("shops/one/status") == "online")
            assert as_home_assistant(latest(messages))["till inside"] == "unavailable"
            feed(counter, CROWD, NOW)
            counts = ask(page, "counts")
            wanted = {f"{name} out": str(counts["lines"][name]["out"]) for name in names}
            wanted |= {"till inside": str(counts["zones"]["till"]["inside"]), "health": "OFF"}
            wanted |= {"west camera": "OFF", "till over limit": "OFF"}
            eventually(lambda: wanted.items() <= as_home_assistant(latest(messages)).items())
            assert "shops/one/line/a%2Fb%2B%23{{ 1 }}" in latest(messages)
        eventually(lambda: set(as_home_assistant(latest(messages)).values()) == {"unavailable"})
        with fed_service(shop_scene(tmp_path), tmp_path, mqtt=address):
            eventually(lambda: latest(messages)["shops/one/status"] == "online")
            assert {"middle in", "门 in"} & as_home_assistant(latest(messages)).keys() == {
                "middle in"
            }


def test_events_that_the_broker_missed_are_sent_when_it_returns(tmp_path):
    scene = shop_scene(tmp_path)
    with Broker(tmp_path) as broker:
        messages = broker.listen()
        with fed_service(scene, tmp_path, mqtt=broker.address) as (counter, address):
            feed(counter, CROWD, NOW, 10)
            eventually(lambda: sent_events(messages) == all_events(address))
            broker.stop()
            eventually(lambda: not counter.broker["connected"])
            feed(counter, CROWD, NOW, since=10)
            assert "MQTT broker is away" in ask(address, "health")["reasons"][0]
        with fed_service(scene, tmp_path, mqtt=broker.address) as (counter, address):
            broker.start()
            events = all_events(address)
            eventually(lambda: list({e["id"]: e for e in sent_events(messages)}.values()) == events)
    assert len(events) > 20


def test_a_password_is_used_and_never_shown(tmp_path, monkeypatch, caplog):
    (users := tmp_path / "users").write_text("counter:hunter2/#@\n")
    subprocess.run([shutil.which("mosquitto_passwd"), "-U", users], check=True)
    scene, out = shop_scene(tmp_path), tmp_path / "out"
    with Broker(tmp_path, f"password_file {users}") as broker:
        address = broker.address.replace("//", "//counter:${SECRET}@")
        for password, detail in (("hunter2", "it refuses: Not authorized"), ("hunter2/#@", "")):
            monkeypatch.setenv("SECRET", password)
            with fed_service(scene, out, mqtt=address) as (counter, _):
                wanted = {"connected": not detail, "detail": detail}
                eventually(lambda: counter.broker == wanted)  # noqa: B023
    assert "hunter2" not in caplog.text
    assert not any(b"hunter2" in file.read_bytes() for file in out.iterdir())


@pytest.mark.parametrize(
    "address",
    ["u:hunter2@localhost", "mqtt://u:hunter2#x@localhost", "mqtt://u:12/hunter2@localhost",
     "mqtt://u:hunter2@localhost:x", "mqtt://u:hunter2@localhost/a/+", "http://u:hunter2@localhost"],
)  # fmt: skip
def test_a_malformed_address_is_not_echoed(address):
    with pytest.raises(FootfallError, match="--mqtt takes") as error:
        mqtt.Broker.parse(address)
    assert "hunter2" not in str(error.value)
    assert error.value.__context__ is None


def test_kills_lose_nothing_that_was_shown_and_count_nothing_twice(tmp_path):
    """In the last run the system refuses to write the store for a while, and SIGTERM ends it."""
    scene, port, shown, chance = shop_scene(tmp_path), free_port(), [], random.Random(0)
    address = f"http://127.0.0.1:{port}/"
    with Broker(tmp_path) as broker:
        messages = broker.listen()
        for run in range(4):
            words = scene, tmp_path, port, broker.address, time.time() - 10 * run
            with process("testbed.serving", *words, stderr=subprocess.PIPE) as child:
                eventually(lambda: ask(address, "health")["status"] == "ok")
                shown.append(read_stream(address))
                eventually(lambda: sum(kind == "event" for kind, _ in shown[-1]) > 2)
                time.sleep(chance.random() / 2)
                if run == 3:
                    for limit in (0, resource.RLIM_INFINITY):
                        resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (limit, -1))
                        wanted = bool(limit)
                        eventually(lambda: ask(address, "health")["store"]["writable"] is wanted)  # noqa: B023
                    child.terminate()
                    assert child.wait() == 0
                    assert "Traceback" not in child.stderr.read()
            eventually(lambda: latest(messages)["footfall/status"] == "offline")
    with fed_service(scene, tmp_path) as (_, address):
        events, counts = all_events(address), ask(address, "counts")
    stored = {event["id"]: event for event in events}
    seen = [content for part in shown for kind, content in part if kind == "event"]
    assert all(stored[event["id"]] == event for event in seen + sent_events(messages))
    assert {event["id"] for event in sent_events(messages)} == stored.keys()
    facts = [(e["event"], e["person"], e["time"]) for e in events if e["person"]]
    assert len(set(facts)) == len(facts)
    kinds = [event["event"] for event in events]
    assert counts["lines"]["middle"] == {way: kinds.count(way) for way in ("in", "out")}
    assert counts["zones"]["till"]["visits"] == kinds.count("enter") == kinds.count("leave")
    assert footfall.count(tmp_path, scene=scene).totals["visits"][1] == kinds.count("enter")
