"""Live cameras, replayed to a real RTSP server and to HTTP servers on loopback."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from testbed.streams import (
    MEDIAMTX,
    PASSWORD,
    USER,
    as_camera_would,
    free_port,
    joined,
    replay,
    rtsp_server,
)

import footfall
from footfall.io.scene_file import read_scene_file
from footfall.io.tracks import read_positions
from footfall.metrics import score_ground
from footfall.scene import load_scene
from footfall.scene.cameras import with_sources
from footfall.scene.live import Live

needs_server = pytest.mark.skipif(not MEDIAMTX, reason="mediamtx is not on the PATH")
NAMES = ["camera1", "camera2", "camera3"]


@pytest.fixture(scope="module")
def clips(site, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    footfall.track(site, folder, model=model, frames=slice(20))  # Nothing is left to compile.
    times = np.arange(180) / 8
    return [
        as_camera_would(f, times, folder / f"{f.name}.mp4", 8) for f in load_scene(site).sources
    ]


@contextmanager
def http_server(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@needs_server
def test_tracking_goes_on_while_the_first_camera_is_away(
    site, model, clips, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    with rtsp_server(tmp_path) as host:
        start, updates = time.time(), []
        for name, clip in zip(NAMES, clips, strict=True):
            replay(clip, f"rtsp://{host}/{name}", start, range(96, 136) if name == NAMES[0] else ())
        sources = {name: f"rtsp://{USER}:${{CAMERA_PASSWORD}}@{host}/{name}" for name in NAMES}
        with closing(footfall.follow(site, model=model, sources=sources)) as live:
            for update in live:
                updates.append(update)
                if update.start.timestamp() + update.until > start + 23:
                    break
    truth, frames = read_positions(site.parent / "truth.csv")
    tracks = joined(updates, start, 8)
    assert score_ground(tracks, truth, frames=frames, area=load_scene(site).area).mota > 80
    assert (np.diff(tracks.frame) >= 0).all()
    assert 0 < caplog.text.index("'camera1' is away") < caplog.text.rindex("'camera1' is back")
    assert "s3cret" not in caplog.text
    assert "footfall-stream" not in {thread.name for thread in threading.enumerate()}


@needs_server
def test_a_wrong_password_is_named_and_not_shown(site, model, clips, tmp_path):
    with rtsp_server(tmp_path) as host:
        sources = {name: f"rtsp://{USER}:hunter2@{host}/{name}" for name in NAMES}
        with pytest.raises(footfall.FootfallError, match="refuses the password") as error:
            next(footfall.follow(site, model=model, sources=sources))
    assert "hunter2" not in str(error.getrepr(style="native").reprcrash)
    assert error.value.__context__ is None


def test_the_command_prints_json_lines_and_keeps_a_table(site, model, tmp_path):
    for source in load_scene(site).sources:
        as_camera_would(source, np.arange(120, 180) / 8, tmp_path / f"{source.name}.mp4", 8)
    with http_server(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as root:
        options = [f"--source={name}={root}/{name}.mp4?key=${{KEY}}" for name in NAMES]
        command = ["-m", "footfall", "track", site, "--model", model, "-o", tmp_path / "out"]
        result = subprocess.run(
            [sys.executable, *command, *options],
            capture_output=True, text=True, timeout=120, env=os.environ | {"KEY": "hunter2"},
        )  # fmt: skip
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert len({row["frame"] for row in rows}) > 25
    (table,) = (tmp_path / "out").glob("live-*")
    assert json.loads((tmp_path / "out/summary.json").read_text())["end"] > 3
    header, *lines = table.read_text().splitlines()
    assert (header.split(","), len(lines)) == (list(rows[0]), len(rows))
    assert "hunter2" not in result.stdout + result.stderr + table.read_text()


class MotionJpeg(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=cut")
        self.end_headers()
        for _ in range(80):
            # The picture's brightness tells the time, in twentieths of a second.
            shade = np.full((160, 256, 3), time.time() * 20 % 250, np.uint8)
            picture = cv2.imencode(".jpg", shade)[1].tobytes()
            head = f"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
            self.wfile.write(head.encode() + picture + b"\r\n")
            time.sleep(0.1)


def test_a_slow_reader_gets_fresh_pictures_and_a_dead_camera_holds_nobody_up(site):
    with http_server(MotionJpeg) as root:
        sources = dict(zip(NAMES, [f"http://127.0.0.1:{free_port()}", root, root], strict=True))
        with Live(site, with_sources(read_scene_file(site), site, sources)) as live:
            assert len(live.scene().sources) == 3
            steps = live.steps(dict.fromkeys(NAMES, (16, 16)), 8, 8)
            early, _ = next(steps)
            time.sleep(4)
            late, pictures = next(steps)
    assert late - early > 2.5
    assert set(pictures) == {"camera2", "camera3"}
    assert abs((pictures["camera2"].mean() - pictures["camera3"].mean() + 125) % 250 - 125) < 8


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("rtsp://u:${NOT_SET_HERE}@127.0.0.1:PORT/hunter2", "NOT_SET_HERE is not set"),
        ("rtsp://u:hunter2@127.0.0.1:PORT/a", "does not answer: Connection refused"),
        ("ftp://u:hunter2@127.0.0.1:PORT/a", "one rtsp or http address"),
    ],
)
def test_streams_that_cannot_be_used(site, model, monkeypatch, caplog, address, cause):
    monkeypatch.setattr("footfall.scene.live.FIRST_ANSWER", 0.5)
    sources = dict.fromkeys(NAMES, address.replace("PORT", str(free_port())))
    with pytest.raises(footfall.FootfallError, match=cause) as error:
        next(footfall.follow(site, model=model, sources=sources))
    assert "hunter2" not in str(error.value) + caplog.text


@pytest.mark.parametrize(
    "words", ["URL -o out", "SCENE URL", "SCENE --source URL", "SCENE --source camera1=URL"]
)
def test_a_misplaced_address_is_not_echoed(site, words):
    words = words.replace("URL", "rtsp://u:hunter2@127.0.0.1/a?b=c").replace("SCENE", str(site))
    command = [sys.executable, "-m", "footfall", "track", *words.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode != 0
    assert "hunter2" not in result.stdout + result.stderr
