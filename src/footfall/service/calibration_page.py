"""The page on which points are clicked. It is served to this machine alone."""

import json
import secrets
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from footfall.calibration.from_points import Fit, fit_camera
from footfall.calibration.subject import Subject
from footfall.errors import FootfallError
from footfall.io.plan import read_plan
from footfall.io.scene_file import read_scene_file
from footfall.viz.diagnostics import draw_fit
from footfall.viz.packing import picture_address

_LARGEST_REQUEST = 1_000_000
_FILES = {"": "text/html", "page.js": "text/javascript", "page.css": "text/css"}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"


class _Request(BaseModel):
    points: list[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]] = []
    focal: FiniteFloat | None = None
    share: float = Field(0.0, ge=0, le=1)


class _Server(ThreadingHTTPServer):
    def __init__(self, subject: Subject, focal: float | None, port: int) -> None:
        self.subject, self.focal, self.plan = subject, focal, _plan(subject.scene)
        self.saved: tuple[Fit, Path] | None = None
        self.saving = threading.Lock()
        # Any page in the browser, and any user of the machine, can reach a loopback port.
        self.root = f"/{secrets.token_urlsafe(16)}/"
        super().__init__(("127.0.0.1", port), _Handler)

    def answer(self, action: str, request: _Request) -> dict[str, Any]:
        """Return the reply to one of the page's requests."""
        subject = self.subject
        if action == "start":
            known = {"name": subject.table.name, "size": subject.size, "focal": self.focal}
            return known | {"points": subject.earlier_points(), "plan": self.plan}
        if action == "picture":
            return {"picture": picture_address(subject.picture(request.share))}
        pixels, floor = np.hsplit(np.reshape(request.points, (-1, 4)), 2)
        fit = fit_camera(pixels, floor, subject.size, request.focal)
        if action == "save":
            proof = draw_fit(subject, fit, pixels, floor)
            with self.saving:
                self.saved = self.saved or (fit, subject.save(fit, pixels, floor, proof))
            return {"file": self.saved[1].name}
        return {
            "errors": np.column_stack([fit.pixel_errors, fit.floor_errors]).tolist(),
            "grid": [line.round(1).tolist() for line in subject.grid(fit, floor)],
            "summary": fit.summary,
            "notes": fit.notes,
        }


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        if (name := self._target()) not in _FILES:
            return self.send_error(HTTPStatus.NOT_FOUND)
        page = files("footfall.service") / "web" / (name or "page.html")
        return self._send(page.read_bytes(), _FILES[name])

    def do_POST(self) -> None:
        action, length = self._target(), self.headers.get("Content-Length", "")
        if action not in ("start", "picture", "fit", "save"):
            return self.send_error(HTTPStatus.NOT_FOUND)
        if not length.isdecimal() or int(length) > _LARGEST_REQUEST:
            return self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        try:
            request = _Request.model_validate_json(self.rfile.read(int(length)))
            answer = self.server.answer(action, request)
        except ValidationError:
            return self.send_error(HTTPStatus.BAD_REQUEST)
        except FootfallError as error:
            answer = {"error": str(error)}
        self._send(json.dumps(answer).encode(), "application/json")
        return self.server.shutdown() if self.server.saved else None

    def _target(self) -> str | None:
        root = self.server.root
        known = secrets.compare_digest(self.path[: len(root)].encode(), root.encode())
        return self.path[len(root) :] if known else None

    def _send(self, content: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is for the result."""


def serve(
    subject: Subject, focal: float | None, port: int, ready: Callable[[str], object]
) -> tuple[Fit, Path]:
    """Serve the page until a calibration is saved. `ready` is given its address."""
    try:
        server = _Server(subject, focal, port)
    except (OSError, OverflowError) as error:
        raise FootfallError(f"cannot serve the page on port {port}: {error}") from error
    with server:
        # A browser in the terminal would otherwise wait for a server that has not started.
        address = f"http://127.0.0.1:{server.server_port}{server.root}"
        threading.Thread(target=ready, args=(address,), daemon=True).start()
        server.serve_forever(0.05)
    assert server.saved is not None
    return server.saved


def _plan(scene: Path) -> dict[str, Any] | None:
    if (plan := read_scene_file(scene).plan) is None:
        return None
    picture = read_plan(scene, plan).picture
    return {
        "picture": picture_address(picture),
        "size": picture.shape[1::-1],
        "extent": plan.extent,
    }
