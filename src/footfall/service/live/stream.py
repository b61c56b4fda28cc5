"""Server-sent events. Each client takes the latest status when it can, so none holds another up."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import lru_cache, partial
from http import HTTPStatus

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from footfall.service.live.counter import LiveCounter
from footfall.service.live.status import Json, Status, event_json

MOST_CLIENTS = 100
PATIENCE = 30.0
"""Seconds for which a client may take nothing, before it is dropped."""
_AT_ONCE = 500
_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]


class EventStream:
    """An ASGI application that streams `now`, `positions` and `event` messages."""

    def __init__(self, counter: LiveCounter) -> None:
        self._counter, self.clients, self._closing = counter, 0, False

    def close(self) -> None:
        """End every client's stream."""
        self._closing = True
        for listener in self._counter.listeners.copy():
            listener()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        known = request.headers.get("last-event-id") or request.query_params.get("after", "")
        refusal = None
        if known and not (known.isdecimal() and len(known) < 19):
            refusal = HTTPStatus.BAD_REQUEST, "after must be an event's id"
        elif self.clients >= MOST_CLIENTS:
            refusal = HTTPStatus.SERVICE_UNAVAILABLE, f"the stream has {MOST_CLIENTS} clients"
        if refusal:
            return await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send)
        self.clients += 1
        try:
            async with asyncio.TaskGroup() as tasks:
                # An id from the future is of another store.
                last = min(int(known or self._counter.last_id), self._counter.last_id)
                sending = tasks.create_task(self._send(send, last))
                while (await receive())["type"] != "http.disconnect":
                    pass
                sending.cancel()
        except* TimeoutError:
            pass
        finally:
            self.clients -= 1
        return None

    async def _send(self, send: Send, known: int) -> None:
        await send({"type": "http.response.start", "status": HTTPStatus.OK, "headers": _HEADERS})
        async with aclosing(self._messages(known)) as messages:
            async for body in messages:
                async with asyncio.timeout(PATIENCE):
                    await send({"type": "http.response.body", "body": body, "more_body": True})
        await send({"type": "http.response.body"})

    async def _messages(self, known: int) -> AsyncGenerator[bytes]:
        counter, changed = self._counter, asyncio.Event()
        loop = asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # The server has stopped.
                loop.call_soon_threadsafe(changed.set)

        counter.listeners.add(wake)
        try:
            yield b"retry: 1000\nid: %d\n\n" % known
            sent = None
            while not self._closing:
                changed.clear()
                if (events := counter.recent_events(known)) is None:
                    events = await run_in_threadpool(counter.events_after, known, _AT_ONCE)
                    changed.set()
                    known = known if events else counter.last_id
                known = events[-1].id if events else known
                status, shown = counter.status, partial(event_json, zone=counter.file.tzinfo)
                body = b"".join(b"id: %d\n" % e.id + _message("event", shown(e)) for e in events)
                yield body + (b"" if status is sent else _status_messages(status))
                sent = status
                await changed.wait()
        finally:
            counter.listeners.discard(wake)


@lru_cache(maxsize=1)
def _status_messages(status: Status) -> bytes:
    return _message("now", status.now) + _message("positions", status.positions)


def _message(kind: str, content: Json) -> bytes:
    return f"event: {kind}\ndata: {json.dumps(content, separators=(',', ':'))}\n\n".encode()
