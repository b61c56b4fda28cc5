"""Who may ask the service anything."""

import secrets
import socket
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from footfall.errors import FootfallError
from footfall.service.local import HEADERS

TOKEN_VARIABLE = "FOOTFALL_TOKEN"
SHORTEST_TOKEN, LONGEST_ADDRESS = 16, 2000
_HEADERS = HEADERS | {"Cross-Origin-Resource-Policy": "same-origin"}


def listen(host: str, port: int, token: str | None, names: Sequence[str]) -> socket.socket:
    """Return a listening socket, unless strangers could then reach the service with no token."""
    if token is not None and len(token) < SHORTEST_TOKEN:
        raise FootfallError(f"{TOKEN_VARIABLE} must have {SHORTEST_TOKEN} characters or more")
    if token is None and (names or not _is_loopback(host)):
        raise FootfallError(
            f"any address but loopback needs a token: set {TOKEN_VARIABLE} to a secret of "
            f"{SHORTEST_TOKEN} characters or more"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise FootfallError(f"cannot listen on {host}, port {port}: {error}") from None


def guarded(app: ASGIApp, token: str | None, names: Sequence[str]) -> ASGIApp:
    """Refuse a request for another host, from another site's page, or without the token.

    With a token, the host may be any IP address, this machine's name, or one of `names`.
    """
    machine = socket.gethostname().lower()
    known = {machine, f"{machine}.local", *map(str.lower, names)}

    def is_ours(host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return _is_loopback(name) or bool(token and (name in known or ip_address(name)))
        return False

    def refusal(scope: Scope) -> tuple[HTTPStatus, str] | None:
        headers = Headers(scope=scope)
        if not is_ours(host := headers.get("host", "")):
            return HTTPStatus.BAD_REQUEST, "this host name is not allowed; see --allow-host"
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return HTTPStatus.FORBIDDEN, "requests from other sites' pages are refused"
        if token and not secrets.compare_digest(_secret(headers), token.encode()):
            return HTTPStatus.UNAUTHORIZED, "give the token, as a bearer token or as the password"
        if len(scope["raw_path"]) + len(scope["query_string"]) > LONGEST_ADDRESS:
            return HTTPStatus.URI_TOO_LONG, f"an address may have {LONGEST_ADDRESS} characters"
        return None

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer = app
        if refused := refusal(scope):
            status, cause = refused
            prompt = {"WWW-Authenticate": 'Basic realm="footfall", charset="UTF-8"'}
            answer = JSONResponse({"error": cause}, status, prompt if status == 401 else None)
        await answer(scope, receive, send_with_headers)

    return guard


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host).is_loopback
    return False


def _secret(headers: Headers) -> bytes:
    """Return a bearer token, or the password that a browser has asked its user for."""
    scheme, _, given = headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return b64decode(given).partition(b":")[2]
    return given.encode("latin-1") if scheme.lower() == "bearer" else b""
