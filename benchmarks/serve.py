"""`footfall serve` on replayed cameras, under kills, and over a simulated week.

All parts but the week need mosquitto, and --rtsp needs mediamtx. They run on loopback.
"""

import argparse
import random
import socket
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import psutil
import tomlkit
from testbed import serving, streams
from testbed.serving import all_events, ask, eventually

import footfall
from footfall import Tracks
from footfall.cli.app import frame_span

LEAD_IN = 7
"""Seconds for which a replay over RTSP holds its first picture, while the service connects."""


def prepare(folder, scene, model, frames, rtsp):
    """Track footage offline and encode it as cameras would, unless the folder has that already."""
    loaded, frames = footfall.load_scene(scene := marked(scene, folder)), frame_span(frames)
    if not (folder / "offline" / "tracks.csv").exists():
        footfall.track(scene, folder / "offline", model=model, frames=frames, relearn=False)
    times, fps = loaded.during(frames).time, loaded.file.fps
    times = np.append(np.full(round(LEAD_IN * fps) * rtsp, times[0]), times)
    clips = {source.name: folder / f"{source.name}.mp4" for source in loaded.sources}
    for source, clip in zip(loaded.sources, clips.values(), strict=True):
        if not clip.exists():
            streams.as_camera_would(source, times, clip, fps)
    return scene, clips, len(times) / fps


def replay(folder, scene, model, frames, rtsp, clients, lag):
    """Play footage as live cameras to the command, and compare its counts with an offline run's."""
    scene, clips, seconds = prepare(folder, scene, model, frames, rtsp)
    offline = footfall.count(folder / "offline", scene=scene)
    port, out = streams.free_port(), Path(tempfile.mkdtemp(dir=folder))
    address = f"http://127.0.0.1:{port}/"
    with ExitStack() as stack:
        broker = stack.enter_context(serving.Broker(out))
        if rtsp:
            host = stack.enter_context(streams.rtsp_server(folder))
            sources = [f"{n}=rtsp://{streams.USER}:{streams.QUOTED}@{host}/{n}" for n in clips]
        else:
            root = stack.enter_context(streams.file_server(folder))
            sources = [f"{name}={root}/{name}.mp4" for name in clips]
        options = ["-o", out, "--port", port, "--model", model, "--lag", lag]
        options += ["--mqtt", broker.address, *(f"--source={source}" for source in sources)]
        messages = broker.listen()
        child = stack.enter_context(serving.process("footfall", "serve", scene, *options))
        eventually(lambda: ask(address, "health"), 600)
        delays = watch_delays(address)
        if clients:
            stack.enter_context(serving.deaf_client(address))
        for _ in range(clients - 2):
            drain(stack.enter_context(serving.deaf_client(address, buffer=2**17)))
        eventually(lambda: ask(address, "health")["until"], 600)
        spent, start = cpu_seconds(child), time.time()
        if rtsp:
            playing = [streams.replay(c, f"rtsp://{host}/{n}", start) for n, c in clips.items()]
            for thread in playing:
                thread.join()
        eventually(lambda: ask(address, "now")["people"] is None, seconds + 60)
        share = (cpu_seconds(child) - spent) / (time.time() - start)
        time.sleep(12 * rtsp)  # Those who were last seen on the floor are given up by then.
        counts, stored = ask(address, "counts"), footfall.count(out, scene=scene)
        events, memory = all_events(address), psutil.Process(child.pid).memory_info().rss
        stayed, heavy = child.poll() is None, serving.has_torch(child)
        child.terminate()
        status = child.wait()
    print("| | `/api/counts` | `count` on the store | offline |\n|---|--:|--:|--:|")
    for own, other in zip(*(c.totals.rows(named=True) for c in (stored, offline)), strict=True):
        for key in ("in", "out") if own["kind"] == "line" else ("visits",):
            shown = counts[f"{own['kind']}s"][own["name"]][key]
            print(f"| {own['name']}, {key} | {shown} | {own[key]} | {other[key]} |")
    print(f"Stayed up: {stayed}; exit status at SIGTERM: {status}; torch loaded: {heavy}")
    print(f"{share:.0%} of a core, {memory / 1e6:.0f} MB; {max(clients, 1)} on the stream")
    rows = footfall.count(out, scene=scene, maps=out / "maps.csv").tracks
    shares = (f"{own.observed.mean():.1%}" for own in (rows, offline.tracks))
    print("Rows that were detected: {}; offline {}".format(*shares))
    print(f"A lag of {lag:g} s. From a row's time to the stream: {spread(delays)}")
    arrived = {e["id"]: at for e, at in reversed(serving.timed_events(messages))}
    crossings = [event for event in events if event["kind"] == "line"]
    late = [arrived[e["id"]] - datetime.fromisoformat(e["time"]).timestamp() for e in crossings]
    within = sum(seconds <= lag + 1 for seconds in late)
    print(f"From a crossing to MQTT: {spread(late)}; {within} of {len(late)} within the lag + 1 s")


def marked(scene, folder):
    """Return the scene, or if it has no line a copy with the lines and zones of counting.py."""
    if (loaded := footfall.load_scene(scene)).file.line:
        return scene
    # These import torch, which would swamp the memory that `week` measures.
    from counting import marked_scene
    from unlabelled import relocated

    (path := folder / "scene.toml").write_text(tomlkit.dumps(relocated(scene)))
    return marked_scene(path, *np.reshape(loaded.area.bounds, (2, 2)), path)


def watch_delays(address):
    """Return a list that fills with how old each batch of rows is when the stream gives it."""
    delays, last = [], None

    def note(kind, content):
        nonlocal last
        if kind == "positions" and content["people"] and content["until"] != last:
            delays.append(time.time() - (last := content["until"]))

    serving.read_stream(address, each=note)
    return delays


def drain(client: socket.socket):
    def read():
        with suppress(OSError):
            while client.recv(2**16):
                pass

    threading.Thread(target=read, daemon=True).start()


def cpu_seconds(child):
    return sum(psutil.Process(child.pid).cpu_times()[:2])


def spread(seconds):
    return "median {:.2f} s, 95% {:.2f} s, most {:.2f} s".format(
        *np.percentile(seconds, (50, 95, 100))
    )


def kills(folder, count, away):
    """Kill a service that is fed simulated tracks. Halfway, the broker is stopped for a while."""
    scene, port, shown, chance = (
        serving.shop_scene(folder),
        streams.free_port(),
        [],
        random.Random(0),
    )
    address = f"http://127.0.0.1:{port}/"
    with serving.Broker(folder) as broker:
        messages, back = broker.listen(), threading.Timer(away, broker.start)
        for run in range(count + 1):
            if run == count // 2:
                broker.stop()
                back.start()
            words = scene, folder, port, broker.address, time.time() - 25 * chance.random()
            with serving.process("testbed.serving", *words) as child:
                eventually(
                    lambda: ask(address, "health")["until"] and ask(address, "now")["people"], 300
                )
                shown.append(serving.read_stream(address))
                time.sleep(chance.uniform(0.5, 4))
                if run == count:
                    back.join()
                    eventually(lambda: ask(address, "health")["mqtt"]["connected"])
                    time.sleep(3)
                    child.terminate()
                    child.wait()
        time.sleep(2)
    with serving.fed_service(scene, folder) as (_, address):
        events, counts = all_events(address), ask(address, "counts")
    stored, sent = {event["id"]: event for event in events}, serving.sent_events(messages)
    seen = [content for part in shown for kind, content in part if kind == "event"]
    facts = [(e["event"], e["person"], e["time"]) for e in events if e["person"]]
    kinds, ids = [event["event"] for event in events], {event["id"] for event in sent}
    totals = [*counts["lines"]["middle"].values(), counts["zones"]["till"]["visits"]]
    print(f"{count} kills, and no broker for {away:g} s: {len(events)} events are in the store")
    print(f"Shown {len(seen)}, sent {len(sent)}, of which {len(sent) - len(ids)} repeat an id")
    print("Shown or sent, and not stored:", sum(stored.get(e["id"]) != e for e in seen + sent))
    print(f"Stored and never sent: {len(stored.keys() - ids)}")
    print(f"Stored twice: {len(facts) - len(set(facts))}")
    print(f"Totals {totals}; stored events {[kinds.count(k) for k in ('in', 'out', 'enter')]}")


def week(folder, days, every):
    """Feed a shop that has eight people in view from 8:00 to 20:00, `every` so many seconds."""
    scene, clip, this = serving.shop_scene(folder), serving.shoppers(600), psutil.Process()
    today = datetime.now(ZoneInfo("Europe/Paris")).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    start, people = today - timedelta(days), 0
    print("| day | events | memory, MB | store, MB | a day's counts, ms | by the hour, ms |")
    print("|--:|--:|--:|--:|--:|--:|")
    with serving.fed_service(scene, folder / "out", keep=(days + 1) * 86400) as (counter, address):
        for day in range(days):
            for since in range(day * 86400, (day + 1) * 86400, 600):
                tracks, pace = Tracks.empty(), 600
                if 8 <= since // 3600 % 24 < 20:
                    tracks, pace = replace(clip, time=clip.time + since, id=clip.id + people), every
                    people += clip.id.max()
                serving.feed(counter, tracks, start, since + 600, since=since, every=pace)
            span = f"since={start + timedelta(day):%F}&until={start + timedelta(day + 1):%F}"
            spent = [answer_time(address, f"{path}?{span}") for path in ("counts", "history")]
            with counter.ledger.reading() as store:
                events = store._ask("SELECT count(*) FROM events").fetchone()[0]
            figures = events, this.memory_info().rss / 1e6, counter.ledger.size / 1e6, *spent
            print(f"| {day + 1} |", " | ".join(f"{f:,.0f}" for f in figures), "|", flush=True)
    with serving.fed_service(scene, folder / "out", keep=0) as (counter, _):
        ask_store = counter.ledger._connection.execute
        ask_store("DELETE FROM tracks")
        pages, free, size = (
            ask_store(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    print(f"With no tracks, {(pages - free) * size / 1e6 / days:.1f} MB a day. Times are of CPU.")


def answer_time(address, path):
    """Return the median milliseconds of CPU that the server and its client take together."""
    spent = []
    for _ in range(3):
        began = time.process_time()
        ask(address, path)
        spent.append(time.process_time() - began)
    return 1e3 * np.median(spent)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    parts = arguments.add_subparsers(required=True)

    def part(run):
        own = parts.add_parser(run.__name__, description=run.__doc__)
        own.set_defaults(run=run)
        return own.add_argument

    for option in map(part, (prepare, replay)):
        option("scene", type=Path)
        option("model", type=Path)
        option("--frames", default=":")
        option("--rtsp", action="store_true", help="in place of video files over HTTP")
        option("--folder", type=Path, help="keeps what is prepared, for the same options again")
    option("--clients", type=int, default=0, help="of the stream; one of them never reads")
    option("--lag", type=float, default=2.0)
    option = part(kills)
    option("--count", type=int, default=20)
    option("--away", type=float, default=60)
    option = part(week)
    option("--days", type=int, default=7)
    option("--every", type=float, default=60)
    options = vars(arguments.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.pop("folder", None) or Path(scratch)).mkdir(exist_ok=True)
        options.pop("run")(folder.absolute(), **options)


if __name__ == "__main__":
    main()
