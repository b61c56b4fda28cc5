"""Live cameras on loopback: a real RTSP server, and videos replayed to it at their own pace."""

import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import av
import numpy as np

from footfall.core.tracks import Positions
from footfall.video.writer import write_video

MEDIAMTX = shutil.which("mediamtx")
USER, PASSWORD = "viewer", "s3cret@+!"
QUOTED = quote(PASSWORD)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def rtsp_server(folder, **more):
    """Yield its host and port. Anyone there may publish, and only USER may read."""
    port = free_port()
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
    ]
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "logLevel": "error",
        "authInternalUsers": users,
        "paths": {"all_others": {}},
        **more,
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    with subprocess.Popen([MEDIAMTX, "mediamtx.yml"], cwd=folder) as server:
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.05)
            assert server.poll() is None
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


@contextmanager
def file_server(folder):
    """Yield the address at which a folder's files are served over HTTP."""

    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def replay(video, address, start, away=range(0)):
    """Publish a video's packets, the first at the wall-clock time `start`, but for those `away`."""

    def publish():
        with av.open(str(video)) as source:
            track, sink = source.streams.video[0], None
            for number, packet in enumerate(filter(lambda one: one.size, source.demux(track))):
                time.sleep(max(start + number / track.average_rate - time.time(), 0))
                if sink and number in away:
                    sink = sink.close()
                if number not in away:
                    if sink is None:
                        sink = av.open(address, "w", "rtsp", options={"rtsp_transport": "tcp"})
                        sent = sink.add_stream_from_template(track)
                    packet.stream = sent
                    sink.mux(packet)
            if sink:
                sink.close()

    thread = threading.Thread(target=publish, daemon=True)
    thread.start()
    return thread


def as_camera_would(source, times, path, fps):
    """Encode footage as a live camera does: a keyframe each second, and no reordering."""
    size = source.camera.size
    write_video(path, source.read(times, size), size, fps, g=round(fps), tune="zerolatency", crf=20)
    return path


def joined(updates, start, fps, first=0, observed=False):
    """Return the updates' positions, at the frames of a replay that began at `start`.

    A picture reaches the reader one frame late, as only the next one shows that it is whole.
    """
    shift = first + round(fps * (np.median([u.start.timestamp() for u in updates]) - start)) - 1
    frame, identity, xy, detected = (
        np.concatenate([getattr(update.tracks, name) for update in updates])
        for name in ("frame", "id", "xy", "observed")
    )
    return Positions(frame + shift, identity, xy)[detected | (not observed)]
