"""Sending states and events to an MQTT broker, and making up for the time that it was away."""

import json
import logging
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from footfall.errors import FootfallError
from footfall.service.live import topics
from footfall.service.live.counter import LiveCounter
from footfall.service.live.status import event_json
from footfall.video.stream import with_variables

logger = logging.getLogger(__name__)
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_IN_FLIGHT = 20
_KEEP_ALIVE, _FAREWELL = 15, 2.0


class Broker(NamedTuple):
    host: str
    port: int
    secure: bool
    prefix: str
    user: str | None
    password: str | None

    def __repr__(self) -> str:
        return "Broker(...)"

    @classmethod
    def parse(cls, address: str) -> Broker:
        """Read mqtt://USER:PASSWORD@HOST:PORT/PREFIX, in which ${NAME} is from the environment."""
        address = with_variables(address, "--mqtt")
        with suppress(ValueError):
            parts = urlsplit(address)
            prefix = unquote(parts.path).strip("/") or "footfall"
            # An @ further on is the end of a password that has a / or a # in it.
            plain = prefix.isprintable() and prefix[0] != "$" and not set(prefix) & set("+#@")
            if parts.scheme in _PORTS and parts.hostname and plain and not any(parts[3:]):
                parts.hostname.encode("idna")
                user, password = (p and unquote(p) for p in (parts.username, parts.password))
                port = parts.port or _PORTS[parts.scheme]
                return cls(parts.hostname, port, parts.scheme == "mqtts", prefix, user, password)
        raise FootfallError(
            "--mqtt takes mqtt://USER:PASSWORD@HOST:PORT/PREFIX or mqtts://..., of which only the "
            "host is needed; give the password as ${NAME}, which is quoted for you"
        )


class Publisher:
    """Publishes from a thread of its own, so that a slow broker holds nothing up.

    The store has the id of the last event that the broker acknowledged. Later ones are sent when
    it is there, so after a kill a few may be sent again, with the same ids.
    """

    def __init__(self, counter: LiveCounter, broker: Broker, title: str) -> None:
        self._counter, self._broker, self._title = counter, broker, title
        self._status, meta = f"{broker.prefix}/status", counter.ledger.meta
        self._sent: int = meta.get("sent", counter.last_id)
        self._flying: dict[int, int] = {}
        """The id of each event that is not yet acknowledged, by its message's number."""
        self._acknowledged, self._retained = set[int](), dict[str, str]()
        self._wake, self._connections, self._greeted = threading.Event(), 0, 0
        self._deadline: float | None = None
        self._thread = threading.Thread(target=self._run, name="footfall-mqtt", daemon=True)
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"footfall-{meta['id']}")
        client.username_pw_set(broker.user, broker.password)
        if broker.secure:
            client.tls_set()
        client.will_set(self._status, "offline", 1, retain=True)
        client.reconnect_delay_set(1, 4)
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_connect_fail = lambda *_: self._say("no connection, or no trusted certificate"
            if broker.secure else "no connection")  # fmt: skip
        client.on_disconnect = self._on_disconnect

    def __enter__(self) -> Self:
        self._counter.broker = {"connected": False, "detail": ""}
        self._counter.ledger.note(sent=self._sent)
        self._counter.ledger.commit()
        self._counter.listeners.add(self._wake.set)
        self._client.connect_async(self._broker.host, self._broker.port, _KEEP_ALIVE)
        self._client.loop_start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline = time.monotonic() + _FAREWELL
        self._wake.set()
        self._thread.join()
        self._counter.listeners.discard(self._wake.set)
        if self._client.is_connected():  # A clean goodbye cancels the will.
            with suppress(RuntimeError):
                self._client.publish(self._status, "offline", 1, True).wait_for_publish(_FAREWELL)
        self._client.disconnect()

    def _on_connect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        self._say(f"it refuses: {reason}" if reason.is_failure else "")
        self._connections += 1
        self._wake.set()

    def _on_disconnect(self, *_: Any) -> None:
        if self._deadline is None and self._counter.broker and self._counter.broker["connected"]:
            self._say("the connection was lost")

    def _on_publish(self, _: Client, __: Any, number: int, *___: Any) -> None:
        self._acknowledged.add(number)
        self._wake.set()

    def _say(self, fault: str) -> None:
        before = self._counter.broker or {}
        if fault and fault != before["detail"]:
            logger.warning("The MQTT broker is away (%s); trying again", fault)
        elif before["detail"] and not fault:
            logger.warning("The MQTT broker is back")
        self._counter.broker = {"connected": not fault, "detail": fault}

    def _run(self) -> None:
        while True:
            self._wake.wait(0.5)
            self._wake.clear()
            if connected := self._client.is_connected():
                self._send_events()
                self._send_states()
            waiting = connected and (self._flying or self._sent < self._counter.last_id)
            if self._deadline and (not waiting or time.monotonic() > self._deadline):
                return

    def _send_events(self) -> None:
        """Paho itself sends again what was in flight when a connection broke."""
        counter, acknowledged = self._counter, self._acknowledged.copy()
        self._acknowledged -= acknowledged
        for number in [number for number in self._flying if number in acknowledged]:
            self._sent = max(self._sent, self._flying.pop(number))
        if self._flying:
            return
        counter.ledger.note(sent=self._sent)
        with suppress(FootfallError):  # If the store cannot be read now, it may be later.
            for event in counter.events_after(self._sent, _IN_FLIGHT):
                content = json.dumps(event_json(event, counter.file.tzinfo))
                message = self._client.publish(f"{self._broker.prefix}/events", content, 1)
                self._flying[message.mid] = event.id

    def _send_states(self) -> None:
        ledger, status, prefix = self._counter.ledger, self._counter.status, self._broker.prefix
        wanted = topics.states(prefix, status)
        if self._greeted != (connections := self._connections):  # The broker may have forgotten.
            self._greeted, self._retained = connections, {}
            wanted = topics.discovery(prefix, self._title, status) | wanted
            # An empty message takes away a line or zone that is no longer in the scene.
            gone = dict.fromkeys(ledger.meta.get("topics", []), "")
            ledger.note(topics=list(wanted))
            wanted = gone | wanted | {self._status: "online"}
        for topic, content in wanted.items():
            if self._retained.get(topic) != content:
                self._client.publish(topic, content, retain=True)
                self._retained[topic] = content
