"""A camera's video files on one clock: gaps stay gaps, and an overlap is used once."""

import filecmp
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cache, partial
from pathlib import Path

import numpy as np

from footfall.core.named_times import DateOrder, epoch, named_times, series
from footfall.core.timeline import wall_clock
from footfall.errors import FileError
from footfall.geometry.camera import Size
from footfall.video.header import Header
from footfall.video.index import Segment, open_segments, picture_size
from footfall.video.starts import DAY, HOUR, Starts, find_starts

logger = logging.getLogger(__name__)
_SAME_RATE = 0.05
_LONGEST_GAP = 366 * DAY


class Videos:
    """Frames count from 0, and run on across the files and through the gaps between them."""

    def __init__(self, files: Sequence[Path], zone: tzinfo | None, order: DateOrder | None) -> None:
        self.files, self._zone = list(files), zone
        self._named = named_times([file.absolute() for file in files], order)
        self.named = bool(self._named)
        self._segments = open_segments(self.files, self._named)
        self._headers = [segment.header for segment in self._segments if segment.header]
        self.size = picture_size(self._segments)
        for damage in filter(None, (segment.damage for segment in self._segments)):
            logger.warning("%s; it is skipped", damage)
        counts = [len(header.offsets) for header in self._headers]
        periods = np.array([header.period for header in self._headers])
        period = np.quantile(periods, 0.5, weights=counts, method="inverted_cdf")
        self._period = float(period)
        timed = all(header.timed for header in self._headers)
        self.rate: float | None = 1 / self._period if timed else None
        self._fps: float | None = -1
        self.retime(None)

    def retime(self, fps: float | None) -> None:
        """Time the pictures at `fps` frames a second; with None, by their own timestamps."""
        if fps == self._fps:
            return
        self._fps, period = fps, 1 / fps if fps else self._period
        timing = cache(partial(self._timing, fps=fps))
        lengths = np.array([timing(s.header)[2] if s.header else np.nan for s in self._segments])
        created = [s.header.created if s.header else None for s in self._segments]
        said = find_starts(self._named, created, lengths, self._zone)
        order = _in_order(self._segments, said.seconds)
        if not (fps or self.rate):  # With no rate, the files' lengths are not known.
            said = replace(said, seconds=said.seconds * np.nan)
        stamps = [s.header.first_stamp if s.header else np.nan for s in self._segments]
        starts = _placed(
            [self.files[n] for n in order],
            replace(said, seconds=said.seconds[order]),
            lengths[order],
            np.array(stamps)[order] * period / self._period,
            period,
        )
        if self._named and not fps:
            _refuse_two_cameras([self.files[n] for n in order], said.seconds[order], lengths[order])
        self._used, times, numbers = list[tuple[Segment, np.ndarray]](), [], []
        last, number = -period, -1
        for segment, start in zip((self._segments[n] for n in order), starts, strict=True):
            if segment.header is None:
                continue
            offsets, counted, _, distinct = timing(segment.header)
            if fps:
                start = round(start * fps) / fps
            kept = distinct[offsets[distinct].searchsorted(last + period / 2 - start) :]
            if len(kept):
                times.append(start + offsets[kept])
                number += max(round((times[-1][0] - last) / period), 1)
                numbers.append(number + counted[kept] - counted[kept[0]])
                last, number = times[-1][-1], numbers[-1][-1]
                self._used.append((segment, kept))
        self._bounds = np.cumsum([0, *map(len, times)])
        self.numbers = np.concatenate(numbers)
        self.timestamps: np.ndarray | None = None
        if fps or self.rate:
            self.timestamps = self.numbers / fps if fps else np.concatenate(times)
        lead = starts[np.isfinite(said.seconds[order]).argmax()]
        self.starts: tuple[datetime, ...] = tuple(wall_clock(date, -lead) for date in said.dates)
        if self.starts and not self.starts[0].tzinfo:
            _refuse_repeated_hour(self.files[0], self.starts[0], starts, lengths[order])

    def _timing(
        self, header: Header, fps: float | None
    ) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
        """Return a file's seconds and frame numbers, its length, and the pictures to use."""
        if fps is None:
            return header.offsets, header.counted, header.length, np.arange(len(header.offsets))
        ratio = header.period / self._period  # A camera may slow down at night.
        ratio = ratio if header.timed and abs(ratio - 1) > _SAME_RATE else 1
        numbers = np.round(header.slots * ratio).astype(np.int64)
        tail = round((header.length - header.offsets[-1]) / header.period * ratio)
        distinct = np.flatnonzero(np.diff(numbers, prepend=-1))
        return numbers / fps, numbers, (numbers[-1] + tail) / fps, distinct

    @property
    def unevenness(self) -> float:
        """The most seconds by which counting a file's frames strays from its timestamps."""
        return max(
            np.abs(h.offsets - h.slots * h.offsets[-1] / max(h.slots[-1], 1)).max()
            for h in set(self._headers)
        )

    def read(self, positions: np.ndarray, size: Size) -> Iterator[np.ndarray | None]:
        """Yield RGB pictures of `size` at increasing positions; None for a damaged one."""
        cuts = np.searchsorted(positions, self._bounds)
        for n in np.flatnonzero(np.diff(cuts)):
            segment, kept = self._used[n]
            yield from segment.read(kept[positions[cuts[n] : cuts[n + 1]] - self._bounds[n]], size)


def _in_order(segments: list[Segment], seconds: np.ndarray) -> np.ndarray:
    """Sort the files by time; one that has none stays behind the file that it was listed after.

    Of files with one time, a copy and a smaller picture are dropped. The rest are chapters.
    """
    known = np.where(np.isfinite(seconds), np.arange(len(seconds)), -1)
    leader = np.maximum.accumulate(known)
    kept: list[int] = []
    for n in np.argsort(np.where(leader < 0, -np.inf, seconds[leader]), kind="stable"):
        if kept and seconds[kept[-1]] == seconds[n]:
            one, other = segments[kept[-1]], segments[n]
            if one.header and other.header and one.header.width != other.header.width:
                kept[-1] = n if other.header.width > one.header.width else kept[-1]
                continue
            if filecmp.cmp(one.path, other.path):
                continue
        kept.append(n)
    return np.array(kept)


def _placed(
    files: list[Path], said: Starts, lengths: np.ndarray, stamps: np.ndarray, period: float
) -> np.ndarray:
    """Return the seconds from the first file's start to each one's.

    A run of files is joined end to end, or by timestamps that carry on from file to file, for as
    long as one shift of the run puts each within `said.resolution` after the time that it says.
    """
    named = said.seconds.copy()
    if said.resolution < 60:  # Two short files can begin within a minute.
        named[1:][np.diff(named) == 0] = np.nan
    steps = np.diff(stamps)
    steps = np.where(steps > np.maximum(lengths[:-1] / 2, 0.5), steps, lengths[:-1])
    slack = max(said.resolution - period / 2, period / 2)
    starts, origin = np.zeros(len(files)), named[0]
    run, low, high = 0, 0.0, 0.0
    for n, step in enumerate(steps, 1):
        if np.isnan(step) and np.isnan(named[n] - origin):
            step = _usual_length(files[n - 1], lengths, n)
        starts[n] = starts[n - 1] + step
        if np.isnan(named[n]):
            continue
        if np.isnan(origin):
            origin = named[n] - starts[n]
        late = starts[n] - (named[n] - origin)
        if not (late - low < slack and high - late < slack):
            starts[run:n] -= low if run else 0
            starts[n], run, low, high = named[n] - origin, n, 0.0, 0.0
        else:
            low, high = min(low, late), max(high, late)
        if starts[n] - starts[n - 1] > _LONGEST_GAP:
            cause = f"is dated over a year before {files[n].name}, the camera's next file"
            raise FileError(
                files[n - 1], f"{cause}; if its clock was reset, rename it or remove it"
            )
    starts[run:] -= low if run else 0
    return starts


def _usual_length(file: Path, lengths: np.ndarray, following: int) -> float:
    """Return the seconds of a file that cannot be read, if the others are all equally long."""
    if np.isnan(lengths[following:]).all():
        return 0.0
    whole = lengths[np.isfinite(lengths)]
    whole = whole[:-1] if np.ptp(whole) > 1 else whole  # The last may have been stopped early.
    if len(whole) < 2 or np.ptp(whole) > 1:
        cause = "cannot be read, and nothing says when the files after it begin"
        raise FileError(file, f"{cause}; put each file's date and time in its name")
    return float(np.median(whole))


def _refuse_two_cameras(files: list[Path], starts: np.ndarray, lengths: np.ndarray) -> None:
    """Refuse files that were filmed side by side, and are named as two series."""
    reached = np.fmax.accumulate(starts + lengths)
    twice = np.nan_to_num(np.minimum(reached[:-1] - starts[1:], lengths[1:])).clip(0)
    if (share := twice.sum() / np.nansum(lengths)) < 0.25:
        return
    names = [series(file) for file in files]
    recurring = sum(count > 1 for count in Counter(names).values())
    # A counter in the names makes each file a series of its own.
    for n in np.flatnonzero(twice) if recurring > 1 or share > 0.45 else ():
        if names[n] != names[n + 1]:
            cause = f"was filmed at the same time as {files[n + 1]}, so they are two cameras"
            raise FileError(files[n], f"{cause}; give each its own source, as footfall init does")


def _refuse_repeated_hour(
    file: Path, first: datetime, starts: np.ndarray, lengths: np.ndarray
) -> None:
    """Refuse files that overlap for long early on a Sunday, which is when clocks go back."""
    overlaps = np.nan_to_num(starts[:-1] + lengths[:-1] - starts[1:])
    into_week = (epoch(first) + starts[1:] + 4 * DAY) % (7 * DAY)  # 1970 began on a Thursday.
    if overlaps[(overlaps > lengths[:-1] / 4) & (into_week < 4 * HOUR)].sum() > HOUR / 6:
        cause = "has files from the hour that is repeated when the clocks go back"
        raise FileError(file.parent, f'{cause}; give the scene a timezone, such as "Europe/Paris"')
