"""When each of a camera's files began, from its name and its metadata."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np

from footfall.core.named_times import NO_DATE, NamedTimes, epoch

HOUR, DAY = 3600.0, 86400.0
ZONE_STEP = 900.0
"""Time zones differ by whole quarters of an hour."""
_AGREE = 2.0
"""Seconds within which a name and metadata tell of the same moment."""
_ADJOINING = 600.0


@dataclass(frozen=True, eq=False)
class Starts:
    """What some files say of their starts."""

    seconds: np.ndarray
    """Each one's, on a clock that never changes; NaN where a file does not say."""
    resolution: float = 1.0
    """The true start is up to this many seconds later."""
    dates: tuple[datetime, ...] = ()
    """The wall-clock time of the earliest: several, if its date can be read in several ways."""


def find_starts(
    readings: list[NamedTimes],
    created: list[datetime | None],
    lengths: np.ndarray,
    zone: tzinfo | None,
) -> Starts:
    """Take the files' names, else their metadata. `lengths` are seconds; NaN if not known.

    Times that crowd together, against the files' lengths, are those of an export and are not used.
    """
    stamped = np.array([epoch(time) if time else np.nan for time in created])
    precise = any(time.microsecond for time in created if time)
    named = [of_names(reading, lengths, zone) for reading in readings]
    named = [s for s in named if (np.abs(s.seconds - stamped) < DAY).any()] or named
    if named and not _crowded(named[0].seconds, lengths, 0.1):
        starts = replace(named[0], dates=tuple(s.dates[0] for s in named))
        return _refined(starts, stamped, precise)
    if np.isnan(stamped).all():
        return Starts(stamped)
    if _joined(stamped - lengths, lengths) and not _joined(stamped, lengths):
        stamped = stamped - lengths  # Each file was stamped as it was closed.
    if _crowded(stamped, lengths, 0.5):
        return Starts(stamped * np.nan)
    first = int(np.nanargmin(stamped))
    own = created[first]
    date = datetime.fromtimestamp(stamped[first], zone or (own.tzinfo if own else UTC))
    return Starts(stamped, 0.001 if precise else 1, (date,))


def of_names(reading: NamedTimes, lengths: np.ndarray, zone: tzinfo | None) -> Starts:
    """Put one reading of the names on a steady clock; those that name no zone are in `zone`."""
    known = next(filter(None, reading.times))
    zone = zone if known.date() != NO_DATE else None

    def seconds(fold: int) -> np.ndarray:
        times = (t and t.replace(tzinfo=t.tzinfo or zone, fold=fold) for t in reading.times)
        return np.array([epoch(time) if time else np.nan for time in times])

    found = seconds(0)
    if known.date() == NO_DATE:
        found[found < _after_widest_gap(found, DAY)] += DAY
    elif zone:
        found = _unfolded(found, seconds(1), np.nan_to_num(lengths))
    first = datetime.fromtimestamp(0, UTC) + timedelta(seconds=np.nanmin(found))
    own = zone or (reading.times[np.nanargmin(found)] or known).tzinfo
    date = first.astimezone(own) if own else first.replace(tzinfo=None)
    return Starts(found, reading.resolution, (date,))


def _after_widest_gap(seconds: np.ndarray, cycle: float) -> float:
    """Of times on a dial that goes round in `cycle` seconds, return the one that came first."""
    times = np.sort(seconds[np.isfinite(seconds)])
    return times[np.argmax(np.diff(times, prepend=times[-1] - cycle))]


def _unfolded(early: np.ndarray, late: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Place each file of the hour that autumn repeats after the one that it best continues."""
    found, left = np.where(late > early, np.nan, early), set(np.flatnonzero(late > early).tolist())
    while left:
        lowest = min(early[file] for file in left)
        night = np.array([file for file in sorted(left) if early[file] < lowest + DAY])
        left -= set(night.tolist())
        repeat = late[night[0]] - early[night[0]]
        reached = np.max(found + lengths, where=found < lowest, initial=-np.inf)
        if alone := reached < lowest - _ADJOINING:
            reached = _after_widest_gap(early[night], repeat)
        choices = np.stack([early[night], late[night]])
        for _ in night:
            fold, file = divmod(np.nanargmin(np.abs(choices - reached)), len(night))
            found[night[file]], choices[:, file] = choices[fold, file], np.nan
            reached = found[night[file]] + lengths[night[file]]
        if alone and (np.abs(found - reached - repeat) < _ADJOINING)[early == late].any():
            found[night] = late[night]  # It is the second pass that runs on into later files.
    return found


def _refined(named: Starts, stamped: np.ndarray, precise: bool) -> Starts:
    """Where metadata agrees with the names, it adds fractions of a second and changes of clocks."""
    known = np.isfinite(stamped)
    ahead = np.round((named.seconds - stamped) / ZONE_STEP) * ZONE_STEP
    apart = np.abs(named.seconds - stamped - ahead)[known]
    agreed = known.any() and (apart < named.resolution + _AGREE).all()
    if not agreed or np.ptp(ahead[known]) > HOUR:
        return named
    finer = known.all() and named.resolution > (0.001 if precise else 1)
    first = np.nanargmin(stamped)
    local = stamped + ahead[first] if finer else named.seconds - ahead + ahead[first]
    seconds = np.where(known, local, named.seconds)
    shift = timedelta(seconds=np.nanmin(seconds) - np.nanmin(named.seconds))
    resolution = (0.001 if precise else 1) if finer else named.resolution
    return Starts(seconds, resolution, tuple(date + shift for date in named.dates))


def _steps(seconds: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the seconds from each file's start to the next start, and that file's length."""
    known = np.flatnonzero(np.isfinite(seconds + lengths))
    order = known[np.argsort(seconds[known], kind="stable")]
    return np.diff(seconds[order]), lengths[order[:-1]]


def _crowded(seconds: np.ndarray, lengths: np.ndarray, least_share: float) -> bool:
    steps, before = _steps(seconds, lengths)
    return bool(steps.any() and np.median((steps / before)[steps > 0]) < least_share)


def _joined(seconds: np.ndarray, lengths: np.ndarray) -> bool:
    steps, before = _steps(seconds, lengths)
    return bool((np.abs(steps - before) <= 1).all())
