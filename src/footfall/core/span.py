"""A span of time as a user names it: by seconds, by the time of day, or by date and time."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import numpy as np

from footfall.core.recording import ROUNDING, UNDATED
from footfall.core.timeline import Timeline, wall_clock
from footfall.errors import FootfallError

type Moment = float | str | datetime | date | time | None
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def length_of_time(text: str) -> float | None:
    """Return the seconds of a number with an optional unit, or None if it is no such thing.

    >>> length_of_time("15min"), length_of_time("09:00")
    (900.0, None)
    """
    match = re.fullmatch(r"(-?\d+\.?\d*|-?\.\d+)\s*([a-z]*)", text.strip().lower())
    return float(match[1]) * _SECONDS[match[2]] if match and match[2] in _SECONDS else None


@dataclass(frozen=True)
class Span:
    """From `since` up to, and without, `until`. A date alone is the midnight that begins it."""

    since: Moment = None
    until: Moment = None

    def __post_init__(self) -> None:
        _parsed(self.since), _parsed(self.until)

    def __bool__(self) -> bool:
        return self.since is not None or self.until is not None

    def seconds(self, start: datetime | None, first: float, last: float) -> tuple[float, float]:
        """Return its ends on the clock of results that run from `first` to `last` seconds.

        `start` is their wall clock at time 0. An end that is left out is infinite.
        """
        since, until = (
            default if given is None else _seconds(given, start, first, last)
            for given, default in ((self.since, -math.inf), (self.until, math.inf))
        )
        if since >= until:
            raise FootfallError(f"--since {self.since} is not before --until {self.until}")
        return since, until

    def frames(self, timeline: Timeline, start: datetime | None, within: slice | None) -> slice:
        """Return the frames of `timeline` that are in the span, and also `within` those given."""
        first, last = timeline.time[[0, -1]].tolist()
        (since, until), line = (
            self.seconds(start, first, last),
            timeline.between(within or slice(None)),
        )
        frames = line.frame[(line.time > since - ROUNDING / 2) & (line.time < until - ROUNDING / 2)]
        if not len(frames := frames[~np.isnan(frames)]):
            ends = [
                f"{wall_clock(start, end):%F %T}" if start else f"{end:g} s"
                for end in line.time[[0, -1]].tolist()
            ]
            ends = [end.removeprefix(f"{UNDATED:%F} ") for end in ends]
            raise FootfallError(
                f"nothing was watched in that span; the tracks run from {ends[0]} to {ends[1]}"
            )
        return slice(int(frames[0]), int(frames[-1]) + 1)


def _parsed(moment: Moment) -> float | datetime | time | None:
    if isinstance(moment, str):
        text = re.sub(r"(^|[ T])(\d:)", r"\g<1>0\2", moment.strip())
        if (seconds := length_of_time(text)) is not None:
            return seconds
        with suppress(ValueError):
            return (time if re.match(r"\d\d:", text) else datetime).fromisoformat(text)
    elif moment is None or isinstance(moment, datetime | time):
        return moment
    elif isinstance(moment, date):
        return datetime.combine(moment, time())
    elif not math.isnan(moment):
        return float(moment)
    raise FootfallError(f"{moment!r} is not a time, such as 90s, 09:30 or 2026-03-02T09:30")


def _seconds(given: Moment, start: datetime | None, first: float, last: float) -> float:
    if isinstance(moment := _parsed(given), float):
        return moment
    assert isinstance(moment, datetime | time)
    if start is None or (isinstance(moment, datetime) and start.year <= UNDATED.year):
        lacking = "date" if start else "wall clock"
        advice = "give seconds, as 90s or 15min, or give a camera in the scene a start"
        raise FootfallError(f"{given} cannot be found, as the tracks have no {lacking}; {advice}")
    if moment.tzinfo and not start.tzinfo:
        raise FootfallError(f"{given} has a time zone, and the tracks' clock has none")

    def elapsed(then: datetime) -> float:
        if start.tzinfo is None:
            return (then - start).total_seconds()
        then = then.replace(tzinfo=then.tzinfo or start.tzinfo)
        return (then.astimezone(UTC) - start.astimezone(UTC)).total_seconds()

    if isinstance(moment, datetime):
        return elapsed(moment)
    today = wall_clock(start, first).date()
    times = [elapsed(datetime.combine(today + timedelta(days), moment)) for days in range(3)]
    if sum(first <= seconds <= last for seconds in times) > 1:
        raise FootfallError(f"the tracks have {given} on several days; write it as {today}T{given}")
    # Only footage that runs past midnight has a second day to choose.
    days = (wall_clock(start, last).date() - today).days + 1
    return min(times[:days], key=lambda seconds: max(first - seconds, seconds - last))
