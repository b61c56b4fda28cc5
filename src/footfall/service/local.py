"""A server for pages that write files. It answers this machine alone."""

import logging
import secrets
import socket
import threading
import webbrowser
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from http import HTTPStatus
from importlib.resources import files
from typing import Any

import uvicorn
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from footfall.errors import FootfallError

logger = logging.getLogger(__name__)

_IMPORTS = '{"imports": {"footfall/": "./shared/"}}'
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' data: blob:; "
    f"script-src 'self' 'sha256-{b64encode(sha256(_IMPORTS.encode()).digest()).decode()}'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def page_routes(package: str, folder: str = "web") -> list[BaseRoute]:
    """Serve a package's `folder`: its page.html at the root, and its other files under web/.

    The page's scripts can import the modules that all pages share, as footfall/NAME.js.
    """
    text = (files(package) / folder / "page.html").read_text(encoding="utf-8")
    text = text.replace("<head>", f'<head><script type="importmap">{_IMPORTS}</script>')
    return [
        Route("/", lambda _: HTMLResponse(text, headers=HEADERS)),
        Mount("/shared", StaticFiles(packages=[("footfall.viz", "web")])),
        Mount("/web", StaticFiles(packages=[(package, folder)])),
    ]


def action[Asked: BaseModel](name: str, kind: type[Asked], act: Callable[[Asked], Any]) -> Route:
    """Answer a POST of JSON to /`name` with what `act` returns, as JSON in which NaN is null.

    `act` runs in a thread. If it refuses its input, the answer is {"error": message}.
    """

    async def answer(request: Request) -> Response:
        try:
            asked = kind.model_validate_json(await request.body())
        except ValidationError:
            return PlainTextResponse("Bad Request", HTTPStatus.BAD_REQUEST)
        try:
            found = await run_in_threadpool(act, asked)
        except FootfallError as error:
            found = {"error": str(error)}
        content = to_json(found, inf_nan_mode="null", fallback=lambda array: array.tolist())
        return Response(content, media_type="application/json")

    return Route(f"/{name}", answer, methods=["POST"])


@contextmanager
def serving(routes: Sequence[BaseRoute], port: int = 0, largest: int = 1_000_000) -> Iterator[str]:
    """Serve `routes` from a thread until the block ends, and yield their address.

    A request may hold `largest` bytes. Requests under way are answered before the block is left.
    """
    # Any page in the browser, and any user of the machine, can reach a loopback port.
    token = secrets.token_urlsafe(16)
    guards = [
        Middleware(TrustedHostMiddleware, ["127.0.0.1", "localhost"]),
        Middleware(_guarded, token),
    ]
    app = Starlette(routes=[Mount(f"/{token}", routes=routes)], middleware=guards,
                    max_body_size=largest)  # fmt: skip
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise FootfallError(f"cannot serve the page on port {port}: {error}") from error
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
    with running(app, listener):
        yield address


@contextmanager
def running(app: ASGIApp, listener: socket.socket, **settings: Any) -> Iterator[None]:
    """Answer on `listener` from a thread until the block ends. `settings` are uvicorn's."""
    quiet = {"log_config": None, "log_level": "error", "access_log": False}
    limits = {"limit_concurrency": 256, "timeout_graceful_shutdown": 5}
    settings = {"lifespan": "off", "ws": "none", **quiet, **limits, **settings}
    server = uvicorn.Server(uvicorn.Config(app, **settings))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join()


def serve(
    routes: Sequence[BaseRoute],
    port: int,
    ready: Callable[[str], object],
    finished: threading.Event,
    largest: int = 1_000_000,
) -> None:
    """Serve `routes` until `finished` is set. `ready` is given their address."""
    with serving(routes, port, largest) as address:
        # A browser in the terminal does not return until it is closed.
        threading.Thread(target=ready, args=(address,), daemon=True).start()
        while not finished.wait(0.5):  # On Windows, Ctrl-C does not end a wait with no limit.
            pass


def open_in_browser(address: str) -> None:
    """Show a page's address, and open it."""
    logger.warning("The page is at %s (Ctrl-C closes it)", address)
    webbrowser.open(address)


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    """Refuse a request that lacks the token or comes from another site's page."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        headers, given = Headers(scope=scope), scope["path"][1 : len(token) + 1]
        own = f"http://{headers['host']}"
        if not secrets.compare_digest(given.encode(), token.encode()):
            await PlainTextResponse("Not Found", HTTPStatus.NOT_FOUND)(scope, receive, send)
        elif headers.get("origin", own) != own:
            await PlainTextResponse("Forbidden", HTTPStatus.FORBIDDEN)(scope, receive, send)
        else:
            await app(scope, receive, send_with_headers)

    return guard
