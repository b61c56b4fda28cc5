"""What tests and benchmarks of the service share: a real broker, clients, and a simulated shop.

Run as a program, it is a service that is fed the shop's tracks in real time, with no cameras.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from http.client import HTTPException
from itertools import pairwise
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import shapely
import tomlkit
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from footfall.cli.stopping import stop_on_signals
from footfall.core.health import Health
from footfall.scene.bare import load_cameras
from footfall.service.live.service import service
from footfall.simulation.crowd import walk
from footfall.simulation.site import mounted
from testbed.streams import free_port
from testbed.walkers import as_tracks

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
FPS, FLOOR = 8, (10, 8)
LINES = [{"name": "middle", "points": [[6, 0], [6, 8]]}]
ZONES = [{"name": "till", "polygon": [[1, 1], [4, 1], [4, 4], [1, 4]]}]
VIEWS = {"west": shapely.box(0, 0, 5, 8), "east": shapely.box(5, 0, 10, 8)}
_open = build_opener(ProxyHandler({})).open


def shop_scene(folder, **keys):
    """Write a scene whose two cameras have no source."""
    cameras = [
        {
            "name": name,
            "calibration": mounted(np.array([x, -4, 4]), np.array([5, 4, 0]), (640, 400)),
        }
        for name, x in zip(VIEWS, (1.0, 9.0), strict=True)
    ]
    content = {"fps": FPS, "timezone": "Europe/Paris", "area": [[0, 0], [10, 0], [10, 8], [0, 8]]}
    content |= {"line": LINES, "zone": ZONES, "camera": cameras, **keys}
    (path := Path(folder) / "shop.toml").write_text(tomlkit.dumps(content), encoding="utf-8")
    return path


def shoppers(seconds, people=8, seed=0):
    """Return the tracks of simulated people, with a tracker's jitter."""
    rng = np.random.default_rng(seed)
    crowd = walk(FLOOR, people, seconds * FPS, FPS, rng)
    tracks = as_tracks(crowd.frame, crowd.id + 1, crowd.xy, FPS)
    tracks = replace(tracks, xy=tracks.xy + rng.normal(0, 0.02, tracks.xy.shape))
    tracks = replace(tracks, velocity=tracks.velocity + rng.normal(0, 0.05, tracks.xy.shape))
    tracks = replace(tracks, score=rng.uniform(0.7, 1, len(tracks)))
    return tracks[((tracks.xy >= 0) & (tracks.xy <= FLOOR)).all(1)]


@contextmanager
def fed_service(scene, output, fps=FPS, **options):
    """Yield a service on a free port, which is ready for tracks."""
    loaded = load_cameras(scene)
    with service(scene, loaded.file, Path(output), **{"port": 0} | options) as running:
        running.counter.begin(loaded, fps)
        yield running


def feed(counter, tracks, start, until=None, *, since=0.0, every=1.0, faults=()):
    """Give a counter the tracks from `since` to `until`, `every` so many seconds at a time."""
    until = tracks.time.max() + 1 / FPS if until is None else until
    cuts = [since, since, *np.arange(since + every, until, every), until]
    for first, last in pairwise(cuts):
        rows = tracks[slice(*np.searchsorted(tracks.time, (first, last)))]
        known = tuple(fault for fault in faults if fault.start <= last)
        counter.add(rows, last, start, Health(VIEWS, known))


def fetch(address, path="", **headers):
    """Return the status, the headers and the body of the answer to a GET."""
    try:
        with _open(Request(address + path, headers=headers), timeout=30) as answer:
            return answer.status, answer.headers, answer.read()
    except HTTPError as error:
        with error:
            return error.code, error.headers, error.read()


def ask(address, path):
    status, _, body = fetch(address, f"api/{path}")
    assert status == 200, body
    return json.loads(body)


def all_events(address):
    events, after = [], 0
    while after is not None:
        page = ask(address, f"events?after={after}")
        events, after = events + page["events"], page["next"]
    return events


def eventually(test, seconds=60):
    """Return the first true value of `test`, for which a server may not be up yet."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, HTTPException):
            if value := test():
                return value
        time.sleep(0.05)
    raise TimeoutError(test)


def read_stream(address, query="", each=None, **headers):
    """Return a list that a thread fills with each message's kind and content, or calls `each`."""
    messages, answer = [], _open(Request(f"{address}api/stream{query}", headers=headers))

    def read():
        with answer, suppress(OSError, HTTPException):
            for line in answer:
                if line.startswith(b"event: "):
                    kind = line[7:].strip().decode()
                elif line.startswith(b"data: ") and line.endswith(b"\n"):
                    message = kind, json.loads(line[6:])
                    each(*message) if each else messages.append(message)

    threading.Thread(target=read, daemon=True).start()
    return messages


def deaf_client(address, buffer=1024):
    """Return a socket that has asked for the stream, and has read none of it."""
    client, host = socket.socket(), address.split("/")[2]
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer)
    client.connect((host.partition(":")[0], int(host.partition(":")[2])))
    client.sendall(f"GET /api/stream HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
    return client


class Broker:
    """Mosquitto on loopback. It remembers its clients' subscriptions while it is stopped."""

    def __init__(self, folder, *settings):
        self.port, self._file = free_port(), Path(folder) / "mosquitto.conf"
        self.address, self._clients = f"mqtt://127.0.0.1:{self.port}", []
        own = [f"listener {self.port} 127.0.0.1", "persistence true", "log_dest none", "user root"]
        own += [f"persistence_location {folder}/", "max_queued_messages 0"]
        self._file.write_text("\n".join([*own, *(settings or ["allow_anonymous true"])]) + "\n")

    def start(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._file])
        eventually(lambda: socket.create_connection(("127.0.0.1", self.port)).close() is None)
        return self

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def listen(self, user=None, password=None):
        """Return a list that fills with each message's topic, payload and time of arrival."""
        client = Client(CallbackAPIVersion.VERSION2, f"{len(self._clients)}", clean_session=False)
        messages, subscribed = [], threading.Event()
        client.username_pw_set(user, password)
        client.reconnect_delay_set(1, 1)
        client.on_message = lambda _, __, m: messages.append(
            (m.topic, m.payload.decode(), time.time())
        )
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", 1)
        client.loop_start()
        self._clients.append(client)
        assert subscribed.wait(30)
        return messages

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for client in self._clients:
            client.disconnect()
        self.stop()


def timed_events(messages):
    return [(json.loads(text), at) for topic, text, at in messages if topic.endswith("/events")]


def sent_events(messages):
    return [event for event, _ in timed_events(messages)]


@contextmanager
def process(module, *arguments, **options):
    """Run a module as a program, and kill it at the end."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, env=environment, text=True, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def has_torch(child):
    return "libtorch" in Path(f"/proc/{child.pid}/maps").read_text()


def main(scene, output, port, mqtt, began):
    """The shop's clock runs from the Unix time `began`, whether the service does or not."""
    tracks, start = shoppers(60, people=20), datetime.fromtimestamp(float(began)).astimezone()
    options = {"port": int(port), "mqtt": mqtt or None}
    with stop_on_signals() as stop, fed_service(Path(scene), output, **options) as (counter, _):
        until = time.time() - float(began)
        while not stop.is_set():
            time.sleep(0.1)
            since, until = until, time.time() - float(began)
            feed(counter, tracks, start, until, since=since)


if __name__ == "__main__":
    main(*sys.argv[1:])
