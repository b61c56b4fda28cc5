"""Putting the service together: its store, its server and its broker."""

import logging
import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from zoneinfo import available_timezones

from starlette.applications import Starlette

from footfall.errors import FootfallError
from footfall.io.scene_file import SceneFile
from footfall.service.live.counter import LiveCounter
from footfall.service.live.guard import guarded, listen
from footfall.service.live.ledger import Ledger
from footfall.service.live.mqtt import Broker, Publisher
from footfall.service.live.routes import Pictures, routes
from footfall.service.live.stream import EventStream
from footfall.service.local import running

logger = logging.getLogger(__name__)
DEFAULT_PORT, DEFAULT_KEEP = 8410, 7 * 86400.0
_LARGEST_BODY, _MOST_CONNECTIONS = 1000, 256


class Service(NamedTuple):
    counter: LiveCounter
    address: str


@contextmanager
def service(
    path: Path,
    file: SceneFile,
    output: Path,
    *,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    token: str | None = None,
    allow_host: Sequence[str] = (),
    mqtt: str | None = None,
    keep: float = DEFAULT_KEEP,
    pictures: Pictures | None = None,
) -> Iterator[Service]:
    """Run the service of the scene `file` at `path`, while the caller feeds its counter."""
    if not 0 <= keep < math.inf:
        raise FootfallError(f"tracks must be kept for 0 seconds or more, not {keep:g}")
    broker = None if mqtt is None else Broker.parse(mqtt)
    file = file.model_copy(update={"timezone": file.timezone or _machine_zone()})
    if file.timezone is None and time.daylight:
        logger.warning(
            "Give the scene a timezone, or days beyond a change of clocks are an hour off"
        )
    title = path.resolve().parent.name if path.stem == "scene" else path.stem
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, token, allow_host))
        counter = LiveCounter(file, stack.enter_context(Ledger(output)), keep)
        if broker:
            stack.enter_context(Publisher(counter, broker, title))
        stream = EventStream(counter)
        app = Starlette(
            routes=routes(counter, stream, title, pictures), max_body_size=_LARGEST_BODY
        )
        limits = {"limit_concurrency": _MOST_CONNECTIONS, "timeout_graceful_shutdown": 1}
        stack.enter_context(running(guarded(app, token, allow_host), listener, **limits))
        stack.callback(stream.close)
        stack.callback(counter.end, "the service has stopped")
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        yield Service(counter, f"http://{shown}:{listener.getsockname()[1]}/")


def _machine_zone() -> str | None:
    """Return the name of this machine's time zone. Its offset alone would not last the year."""
    name = os.environ.get("TZ") or str(Path("/etc/localtime").resolve())
    name = name.removeprefix(":").rpartition("zoneinfo/")[2]
    return name if name in available_timezones() else None
