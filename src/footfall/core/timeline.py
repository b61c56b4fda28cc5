"""One clock for all cameras: the scene's frames, and which picture of each camera shows them."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from numbers import Real
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from footfall.errors import FileError, FootfallError

MOST_STEPS = 20_000_000
DEFAULT_RATE = 8.0
"""Steps a second, for boxes."""
NETWORK_RATE = 5.0
"""The network needs fewer, as its flow bridges them."""
RATE_SLACK = 0.9
"""Lets a third of 25 fps pass as 8 steps a second."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """Frames in increasing order."""

    time: np.ndarray
    frame: np.ndarray
    """The first camera's numbers, as floats: NaN where it dropped a frame that has no number."""

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, chosen: np.ndarray | slice) -> Timeline:
        return Timeline(self.time[chosen], self.frame[chosen])

    def between(self, frames: slice) -> Timeline:
        """Return the part from frame `start` up to, and without, frame `stop`."""
        number = np.fmax.accumulate(self.frame)
        start = -np.inf if frames.start is None else frames.start
        stop = np.inf if frames.stop is None else frames.stop
        part = self[(number >= start) & (number < stop)]
        if not len(part):
            raise FootfallError(
                f"no frame is in the range asked for; the footage has frames "
                f"{number[0]:.0f} to {number[-1]:.0f}"
            )
        return part

    def thinned(self, rate: float) -> Timeline:
        """Return about `rate` frames a second or fewer, the first and the last among them."""
        following = self.following(rate)
        chosen = [0]
        while chosen[-1] < len(self) - 1:
            chosen.append(min(following[chosen[-1]], len(self) - 1))
        return self[np.array(chosen)]

    def following(self, rate: float) -> np.ndarray:
        """Return, for each frame, the index of the one that is a step later; `len` at the end."""
        check_rate(rate)
        return np.searchsorted(self.time, self.time + RATE_SLACK / rate, "right")


def check_rate(rate: float) -> None:
    """Refuse a number of steps a second that is not positive."""
    if not rate > 0:
        raise FootfallError(f"the rate must be above 0 steps a second, not {rate}")


def build_timeline(numbers: np.ndarray, times: Sequence[np.ndarray], fps: float | None) -> Timeline:
    """Take the first camera's frames, and carry their count on wherever only others have footage.

    `numbers` and `fps` are the first camera's; `times` has every camera's seconds.
    """
    line = Timeline(times[0], numbers.astype(float))
    for other in times[1:]:
        gaps = np.diff(line.time if len(line) > 1 else other)
        if not len(gaps) or np.array_equal(other, line.time):
            continue
        period = 1 / fps if fps else usual_period(line.time if len(line) > 1 else other)
        near = nearest(line.time, other)
        uncovered = np.abs(other - line.time[near]) > 0.75 * np.quantile(gaps, 0.1)
        near = near[uncovered]
        ticks = np.round((other[uncovered] - line.time[near]) / period)
        near, ticks = np.unique(np.column_stack([near, ticks]), axis=0).T
        time = line.time[near.astype(int)] + ticks * period
        frame = line.frame[near.astype(int)] + ticks
        if fps is None:  # A number is free only if it lies between those of its neighbours.
            known = line[~np.isnan(line.frame)]
            bounds, after = np.r_[-np.inf, known.frame, np.inf], np.searchsorted(known.time, time)
            frame[~((bounds[after] < frame) & (frame < bounds[after + 1]))] = np.nan
            once = np.isnan(frame)
            once[np.unique(frame, return_index=True)[1]] = True
            time, frame = time[once], frame[once]
        joined = Timeline(np.append(line.time, time), np.append(line.frame, frame))
        line = joined[np.argsort(joined.time, kind="stable")]
        line = line[np.diff(line.time, prepend=-np.inf) > 1e-6]
    return line


def frame_stride(*frames: np.ndarray) -> int:
    """Return the greatest common divisor of the gaps within each list of frames."""
    return int(np.gcd.reduce(np.concatenate([each[1:] - each[:-1] for each in frames]))) or 1


def every_step(source: Path, frames: np.ndarray, stride: int = 0) -> np.ndarray:
    """Fill in sorted frames at `stride`, by default the greatest common divisor of their gaps."""
    if not len(frames):
        return frames
    stride = stride or frame_stride(frames)
    if (int(frames[-1]) - int(frames[0])) // stride > MOST_STEPS:
        raise FileError(
            source,
            f"spans frames {frames[0]} to {frames[-1]}, and the limit is {MOST_STEPS:,} frames; "
            "is one of them mistyped?",
        )
    return np.arange(frames[0], frames[-1] + 1, stride)


def nearest(times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the index of the closest of the sorted `times` to each wanted one."""
    return np.searchsorted((times[1:] + times[:-1]) / 2, wanted)


def pictures_at(times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the index of a camera's picture at each wanted time; -1 if none is near enough."""
    if not len(times):
        return np.full(len(wanted), -1)
    period = np.median(np.diff(times)) if len(times) > 1 else 0
    tolerance = np.clip(0.55 * period, 0.06, 0.25)
    closest = nearest(times, wanted)
    return np.where(np.abs(times[closest] - wanted) <= tolerance, closest, -1)


def usual_period(times: np.ndarray) -> float:
    """Return the mean of the gaps that are within half of the median gap; 0 if there are none."""
    gaps = times[1:] - times[:-1]
    if not len(gaps):
        return 0.0
    median = np.partition(gaps, middle := (len(gaps) - 1) // 2)[middle]
    return float(gaps[np.abs(gaps - median) <= median / 2].mean())


def leaps(gaps: np.ndarray, period: float) -> np.ndarray:
    """Mark the gaps between pictures, in seconds, that are so long that footage is missing."""
    return gaps > max(4 * period, 0.5)


def stretches(times: np.ndarray) -> np.ndarray:
    """Return the first and last of each run of increasing `times` with no leap, as (n, 2)."""
    cut = leaps(np.diff(times, prepend=-np.inf, append=np.inf), usual_period(times))
    return np.column_stack([times[cut[:-1]], times[cut[1:]]])


def within_stretches(times: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Mark the times that lie in one of the sorted (n, 2) `spans`, ends included."""
    return np.searchsorted((spans + np.array([-1e-6, 1e-6])).ravel(), times) % 2 == 1


def time_zone(name: str) -> ZoneInfo:
    """Return the time zone of this name, or refuse it and name the nearest."""
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        known = {zone.lower(): zone for zone in sorted(available_timezones())}
    cities = {key.rpartition("/")[2]: zone for key, zone in known.items()} | known
    close = difflib.get_close_matches(name.lower().replace(" ", "_"), cities, 1)
    example = cities[close[0]] if close else "Europe/Paris"
    raise FootfallError(f"{name!r} is not the name of a time zone, such as {example!r}")


def wall_clock(start: datetime, seconds: float) -> datetime:
    """Return the time in `start`'s zone when `seconds` have elapsed, across changes of clocks."""
    if start.tzinfo is None:
        return start + timedelta(seconds=seconds)
    return (start.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(start.tzinfo)


def checked_seconds(time: float) -> float:
    """Return a caller's time as a float, if it is a finite number."""
    if not isinstance(time, float | Real) or not math.isfinite(time):
        raise FootfallError(f"the time must be a number of seconds, not {time!r}")
    return float(time)
