"""The service's numbers, for Prometheus. What has no data has no sample."""

import math
from collections.abc import Iterator

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
    SummaryMetricFamily,
)
from prometheus_client.registry import Collector

from footfall.core.health import TRUSTS
from footfall.service.live.counter import LiveCounter
from footfall.service.live.stream import EventStream


class Metrics(Collector):
    """Reads the counter at each scrape."""

    def __init__(self, counter: LiveCounter, stream: EventStream) -> None:
        self._counter, self._stream = counter, stream

    def collect(self) -> Iterator[Metric]:
        status, ever = self._counter.status, self._counter.totals.ever
        lines, zones, health = status.lines, status.zones, status.health
        crossings = {(name, way): own[way] for name, own in lines.items() for way in ("in", "out")}
        yield _counter("line_crossings", "Crossings of a line", crossings, "line", "direction")
        yield _gauge("line_watched", "1 if sound cameras see it", _of(lines, "watched"), "line")
        yield _counter("zone_visits", "Visits that have begun", _of(zones, "visits"), "zone")
        yield _gauge("zone_watched", "1 if sound cameras see it", _of(zones, "watched"), "zone")
        yield _gauge("zone_occupancy", "People in a zone", _of(zones, "inside"), "zone")
        longest, over = _of(zones, "longest_wait"), _of(zones, "over_limit")
        yield _gauge("zone_wait_seconds", "The longest visit in progress", longest, "zone")
        yield _gauge("zone_over_limit", "1 if it is crowded or someone is overdue", over, "zone")
        dwell = SummaryMetricFamily("footfall_zone_dwell_seconds", "Ended visits", labels=["zone"])
        for name in zones:
            dwell.add_metric(
                [name], int(ever(("zone", name), "leave")), ever(("zone", name), "dwell")
            )
        yield dwell
        yield _gauge("people", "People on the floor", {(): status.people})
        cameras = health["cameras"].items()
        sound = {(name,): own["state"] == "sound" for name, own in cameras}
        yield _gauge("camera_sound", "1 if a camera has no fault", sound, "camera")
        states = {(name, own["state"]): 1 for name, own in cameras}
        yield _gauge("camera_state", "1 for the state that it is in", states, "camera", "state")
        trusts = {(trust,): trust == health["trust"] for trust in TRUSTS}
        yield _gauge("trust", "1 for how far the results can be trusted", trusts, "trust")
        store = health["store"]
        until = status.until if math.isfinite(status.until) else None
        for name, meaning, value in (
            ("counted_timestamp_seconds", "The time up to which all is counted", until),
            ("store_writable", "0 while the disk is full", store["writable"]),
            ("store_unsaved_events", "Events that are only in memory", store["unsaved_events"]),
            ("store_bytes", "The size of the store", self._counter.ledger.size),
            ("mqtt_connected", "1 if the broker is there", (health["mqtt"] or {}).get("connected")),
            ("stream_clients", "Clients of /api/stream", self._stream.clients),
        ):
            yield _gauge(name, meaning, {(): value})


def _of(marks: dict[str, dict], key: str) -> dict:
    return {(name,): own[key] for name, own in marks.items()}


def _gauge(name: str, meaning: str, values: dict, *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(f"footfall_{name}", meaning, labels=labels), values)


def _counter(name: str, meaning: str, values: dict, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(f"footfall_{name}", meaning, labels=labels), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: dict) -> Metric:
    for labels, value in values.items():
        if value is not None:
            family.add_metric(labels, float(value))
    return family
