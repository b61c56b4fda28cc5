"""When the pictures of one video file were taken, counted from its first."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import av
import numpy as np
from av.container import InputContainer

from footfall.core.timeline import leaps, usual_period

_UNTIMED = {"mjpeg", "mpjpeg", "jpeg_pipe"}
"""Formats whose timestamps FFmpeg makes up, beside those that say so."""
_NO_TIMESTAMPS = av.format.Flags.no_timestamps.value
_EARLIEST_YEAR = 2005
"""A clock that was never set reads 1904, 1970 or 2000."""


@dataclass(frozen=True, eq=False)
class Header:
    """One file's pictures in time. All are seconds by the file's own clock."""

    offsets: np.ndarray
    """From the first picture to each, increasing."""
    period: float
    length: float
    """Up to the end of the last picture; for a file that was cut short, as it should have been."""
    timed: bool
    """False if the file has no timestamps, and `offsets` only count its pictures."""
    first_stamp: float
    created: datetime | None
    """When its metadata says that it began."""
    width: int
    size: int
    """Of the file, in bytes."""

    @classmethod
    def of(cls, container: InputContainer, stamps: np.ndarray, timed: bool) -> Header:
        """Describe an open file whose pictures have the increasing `stamps`, in its time base."""
        stream, kind = container.streams.video[0], container.format.name
        tick, nominal = float(stream.time_base or 0), 1 / float(stream.average_rate or 25)
        timed &= kind not in _UNTIMED and not container.format.flags & _NO_TIMESTAMPS
        offsets = (stamps - stamps[0]) * tick if timed else np.arange(len(stamps)) * nominal
        period = usual_period(offsets) or nominal
        first, length = stamps[0] * tick if timed else np.nan, offsets[-1] + period
        stated = 0.0
        if kind == "avi":
            stated = stream.frames * tick
        elif "mp4" in kind:
            stated = (stream.duration or 0) * tick
        elif "matroska" in kind and len(container.streams) == 1:
            stated = (container.duration or 0) / av.time_base - first
        if timed and stated > length + 3 * period:
            length = stated
        created = _created(container.metadata, length)
        width, size = stream.codec_context.width, container.size or 0
        return cls(offsets, period, length, timed, first, created, width, size)

    @classmethod
    def stated(cls, container: InputContainer, like: Header) -> Header | None:
        """Fill the length that a file states with pictures at another's rate, if it has room."""
        stream, size = container.streams.video[0], container.size or 0
        tick = float(stream.time_base or 0)
        length = (stream.duration or 0) * tick or (container.duration or 0) / av.time_base
        count = round(length / like.period)
        if not 0 < count < 10 * len(like.offsets) * size / like.size:
            return None
        first = np.nan if stream.start_time is None else stream.start_time * tick
        length, width = count * like.period, stream.codec_context.width or like.width
        created = _created(container.metadata, length)
        offsets = np.arange(count) * like.period
        return cls(offsets, like.period, length, True, first, created, width, size)

    @cached_property
    def counted(self) -> np.ndarray:
        """Each picture's number from 0, counting the frames that are lost where time leaps."""
        gaps = np.diff(self.offsets)
        if not (lost := leaps(gaps, self.period)).any():
            return np.arange(len(self.offsets))
        steps = np.where(lost, np.round(gaps / self.period), 1)
        return np.append(0, np.cumsum(steps)).astype(np.int64)

    @cached_property
    def slots(self) -> np.ndarray:
        """As `counted`, but with single dropped frames too, if all the gaps are whole periods."""
        steps = np.diff(self.offsets) / self.period
        whole = np.maximum(np.round(steps), 1)
        if np.abs(steps - whole).max(initial=0) > 0.2:
            return self.counted
        return np.append(0, np.cumsum(whole)).astype(np.int64)


def _created(tags: dict[str, str], length: float) -> datetime | None:
    """FFmpeg gives `creation_time` in UTC. Apple's own tag has the zone, and survives editing."""
    for key in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            time = datetime.fromisoformat(tags[key])
            if time.year >= _EARLIEST_YEAR:
                ended = "com.android.version" in tags  # Android stamps a file as it closes it.
                return time.replace(tzinfo=time.tzinfo or UTC) - timedelta(seconds=length * ended)
    return None


def mended(shown: np.ndarray, decoded: np.ndarray) -> np.ndarray:
    """Return the packets' presentation stamps, made distinct and with no step back.

    Both are in the file's order; `decoded` is NaN where a packet has no decoding stamp. A stamp
    that strays and comes back is put between its neighbours. After a step back that lasts, time
    runs on from where it was.
    """
    steps = np.diff(decoded)
    usual, right = np.median(steps[steps > 0]) if (steps > 0).any() else 1, steps.copy()
    for back in np.flatnonzero(steps < 0):
        right[back] = usual
        for other in (back - 1, back + 1):
            if 0 <= other < len(steps) and 0 < (both := steps[back] + steps[other]) < 4 * usual:
                right[[back, other]] = both / 2
                break
    shown = shown + np.append(0, np.nancumsum(right - steps))
    order = np.argsort(shown, kind="stable")
    distinct, first = np.unique(shown[order], return_index=True)
    end = distinct[-1] + usual * (len(shown) - first[-1])
    places = np.append(first, len(shown))
    shown[order] = np.interp(np.arange(len(shown)), places, np.append(distinct, end))
    return shown
