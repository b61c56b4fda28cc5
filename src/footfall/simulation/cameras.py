"""Footage played as live cameras on loopback, for the demo."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

from footfall.core.timeline import usual_period
from footfall.scene import Scene

_PART = b"--picture\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"


@contextmanager
def as_live_cameras(scene: Scene, frames: slice) -> Iterator[dict[str, str]]:
    """Yield each camera's address. They show `frames` forwards and backwards, so nobody leaps."""
    times, clips = scene.during(frames).time, {}
    for number, source in enumerate(scene.sources):
        pictures = (p for p in source.read(times, source.camera.size) if p is not None)
        clip = [cv2.imencode(".jpg", np.flip(picture, 2))[1].tobytes() for picture in pictures]
        clips[f"/{number}"] = clip + clip[-2:0:-1]
    period, began, closed = usual_period(times), time.monotonic(), threading.Event()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not (clip := clips.get(self.path)):
                return self.send_error(HTTPStatus.NOT_FOUND)
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=picture")
            self.end_headers()
            with suppress(ConnectionError):
                while not closed.wait(period - (time.monotonic() - began) % period):
                    picture = clip[int((time.monotonic() - began) / period) % len(clip)]
                    self.wfile.write(_PART % (len(picture), picture))
            return None

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {
                source.name: root + path for source, path in zip(scene.sources, clips, strict=True)
            }
        finally:
            closed.set()
            server.shutdown()
