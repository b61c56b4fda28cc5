"""What is kept on MQTT's topics: each state, and Home Assistant's discovery messages."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from urllib.parse import quote

import footfall
from footfall.service.live.status import Json, Status

DISCOVERY = "homeassistant"
_PEOPLE = {"unit_of_measurement": "people"}
_TOTAL = _PEOPLE | {"state_class": "total_increasing"}
_NOW = _PEOPLE | {"state_class": "measurement"}
_SECONDS = {"unit_of_measurement": "s", "device_class": "duration", "state_class": "measurement"}
_PROBLEM = {"device_class": "problem"}
_SENSORS: dict[str, dict[str, Json]] = {
    "line": {"in": _TOTAL, "out": _TOTAL, "in_today": _TOTAL, "out_today": _TOTAL},
    "zone": {"inside": _NOW, "visits": _TOTAL, "visits_today": _TOTAL, "longest_wait": _SECONDS},
}


def level(name: str) -> str:
    """Return a name as one level of a topic, with what MQTT reserves or forbids as %XX.

    >>> level("A/B + #1 über")
    'A%2FB %2B %231 über'
    """
    return "".join(c if c.isprintable() and c not in "/+#%" else quote(c, safe="") for c in name)


def states(prefix: str, status: Status) -> dict[str, str]:
    """Return the message of each topic that holds a state."""
    health = {key: status.health[key] for key in ("status", "reasons", "trust")}
    site = {"people": status.people, "watched": status.people is not None}
    content = {f"{prefix}/site": site, f"{prefix}/health": health}
    content |= {f"{prefix}/{kind}/{level(name)}": own for kind, name, own in _subjects(status)}
    return {topic: json.dumps(own) for topic, own in content.items()}


def discovery(prefix: str, title: str, status: Status) -> dict[str, str]:
    """Return the message of each discovery topic. The site is one device, named `title`."""
    node, messages = _identifier(prefix), {}
    device = {
        "identifiers": [node],
        "name": title,
        "model": "footfall",
        "sw_version": footfall.__version__,
    }
    running = {"topic": f"{prefix}/status"}

    def add(component: str, name: str, topic: str, value: str, more: Json, gated: bool) -> None:
        topic, own = f"{prefix}/{topic}", _identifier(name, topic)
        watched = "{{ 'online' if value_json.watched else 'offline' }}"
        content = {"name": name, "unique_id": f"{node}_{own}", "device": device, **more}
        content |= {"state_topic": topic, "value_template": f"{{{{ {value} }}}}"}
        content |= {"availability_mode": "all"}
        content["availability"] = [running] + gated * [{"topic": topic, "value_template": watched}]
        messages[f"{DISCOVERY}/{component}/{node}/{own}/config"] = json.dumps(content)

    def add_problem(name: str, topic: str, test: str, gated: bool = False) -> None:
        add("binary_sensor", name, topic, f"'ON' if {test} else 'OFF'", _PROBLEM, gated)

    add("sensor", "people", "site", "value_json.people", _NOW, True)
    add_problem("health", "health", "value_json.status != 'ok'")
    for kind, name, _ in _subjects(status):
        topic = f"{kind}/{level(name)}"
        for key, more in _SENSORS.get(kind, {}).items():
            label = f"{name} {key.replace('_', ' ')}"
            add("sensor", label, topic, f"value_json['{key}']", more, True)
        if kind == "zone":
            add_problem(f"{name} over limit", topic, "value_json.over_limit", True)
        elif kind == "camera":
            add_problem(f"{name} camera", topic, "value_json.state != 'sound'")
    return messages


def _subjects(status: Status) -> Iterator[tuple[str, str, Json]]:
    kinds = {"line": status.lines, "zone": status.zones, "camera": status.health["cameras"]}
    return ((kind, name, own) for kind, named in kinds.items() for name, own in named.items())


def _identifier(name: str, topic: str = "") -> str:
    """Discovery takes only some ASCII, so a hash tells apart the names that it would merge."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40]
    return f"{plain}_{sha256(json.dumps([name, topic]).encode()).hexdigest()[:8]}"
