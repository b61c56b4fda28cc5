"""Putting the cameras' footage on one clock: the rate of each, and when each began."""

import logging
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path

import numpy as np

from footfall.core.named_times import NO_DATE, epoch
from footfall.core.timeline import wall_clock
from footfall.errors import FileError
from footfall.io.scene_file import CameraTable, SceneFile
from footfall.video.footage import Footage
from footfall.video.starts import DAY, HOUR, ZONE_STEP

logger = logging.getLogger(__name__)
_SAME_CLAIM = 0.02
_EQUALLY_LONG = 0.1
_TOLERATED_DRIFT = 0.3
_NEAR_A_ZONE = 300.0
"""Seconds from a whole zone apart within which a local time and a UTC one began together."""


def set_rates(
    file: SceneFile, path: Path, footages: Sequence[Footage | None]
) -> list[float | None]:
    """Time each camera's footage, and return its stated rate; None if its own timestamps count.

    A camera's `fps` always wins. The scene's wins over videos that all claim one rate, and else
    only if it makes them equally long, and their timestamps do not.
    """
    pairs = list(zip(file.camera, footages, strict=True))
    videos = {t.name: footage for t, footage in pairs if footage and footage.rate and not t.fps}
    trusted = bool(file.fps and videos) and _timestamps_win(videos, file, path)
    rates = []
    for table, footage in pairs:
        fps = table.fps or file.fps
        if (
            fps
            and footage
            and footage.starts
            and footage.timestamps is not None
            and not footage.rate
        ):
            fps = None  # Images that are named by their times.
        if fps and footage and footage.rate:
            if trusted and table.name in videos and not is_same_rate(footage.rate, fps):
                fps = None
            elif footage.unevenness > _TOLERATED_DRIFT:
                fps = _for_uneven(footage, fps)
        if footage:
            footage.retime(fps)
        if not fps and (footage is None or footage.timestamps is None):
            cause = f"camera {table.name!r} has no timestamps; give the scene an fps"
            raise FileError(path, cause)
        rates.append(fps)
    return rates


def is_same_rate(rate: float, other: float) -> bool:
    """Say whether two frame rates are as close as 29.97 is to 30, or a cheap clock's to its own."""
    return abs(rate / other - 1) <= _SAME_CLAIM


def _for_uneven(footage: Footage, fps: float) -> float | None:
    """Uneven timestamps that bear out the stated rate on the whole are better than that rate."""
    assert footage.timestamps is not None and footage.rate
    mean = np.ptp(footage.numbers) / np.ptp(footage.timestamps)
    if is_same_rate(mean, fps) or is_same_rate(footage.rate, fps):
        return None
    cause = f"its timestamps are uneven, so fps may put it {footage.unevenness:.1f} s out of step"
    logger.warning("%s: %s; leave fps out to use them", footage.files[0], cause)
    return fps


def _timestamps_win(videos: dict[str, Footage], file: SceneFile, path: Path) -> bool:
    claims = [footage.rate or 0 for footage in videos.values()]
    if is_same_rate(min(claims), max(claims)):
        return False

    def disagreement(fps: float | None) -> float:
        lengths = []
        for footage in videos.values():
            footage.retime(fps)
            assert footage.timestamps is not None and footage.rate
            lengths.append(footage.timestamps[-1] + 1 / (fps or footage.rate))
        return 1 - min(lengths) / max(lengths)

    stated, own = disagreement(file.fps), disagreement(None)
    if min(stated, own) > _EQUALLY_LONG or max(stated, own) < 2 * min(stated, own):
        said = ", ".join(
            f"{name!r} {claim:.4g}" for name, claim in zip(videos, claims, strict=True)
        )
        raise FileError(
            path,
            f"the cameras claim different frame rates ({said}), and their lengths do not show "
            f"whether that or fps = {file.fps:g} is right; give each camera its own fps, or leave "
            "fps out to use the timestamps",
        )
    return own < stated


def place_cameras(
    file: SceneFile, path: Path, footages: Sequence[Footage | None], replaced: Collection[str]
) -> tuple[datetime | None, list[float]]:
    """Return the wall-clock time at time 0, if known, and the seconds to each camera's first file.

    A camera's `start` or `offset` places it. Else the time in its files does; else it begins at 0.
    The `offset` of a camera whose footage is `replaced` gives way to the new files' time.
    """
    dates = _dates(file, path, [footage.starts if footage else () for footage in footages])
    undated = [t.name for t, date in zip(file.camera, dates, strict=True) if date is None]
    if undated and (kept := [t.name for t in file.camera if replaced and t.name not in replaced]):
        raise FileError(
            path,
            f"nothing says that its footage of {', '.join(kept)} was filmed with the footage "
            "given by --source; give --source for every camera",
        )
    cameras = list(zip(file.camera, dates, strict=True))
    offsets = {t.name: 0.0 if date and t.name in replaced else t.offset for t, date in cameras}

    def is_placed(table: CameraTable, date: datetime | None) -> bool:
        moved = "offset" in table.model_fields_set and not (date and table.name in replaced)
        return moved or table.start is not None

    def stated(table: CameraTable) -> float:
        began = epoch(file.in_zone(table.start)) - epoch(zero) if table.start and zero else 0.0
        return began + offsets[table.name]

    # Time 0 by the files' own clocks, which a `start` may be there to correct.
    zero = file.start
    ranked = sorted(cameras, key=lambda c: (c[0].start is None, is_placed(*c)))
    own = next((wall_clock(date, -stated(table)) for table, date in ranked if date), None)
    anchored = any(table.start and date for table, date in cameras)
    zeros = [time for time in (zero, own if anchored or not zero else None) if time]
    delays = []
    for table, date in cameras:
        if date is None or is_placed(table, date):
            delays.append(stated(table))
        else:
            delays.append(min((_seconds_after(z, date, table, path) for z in zeros), key=abs))
            if abs(delays[-1]) > 1e-3:
                logger.info(
                    "camera %r begins at %.1f s, by its files' time", table.name, delays[-1]
                )
    return zero or (own if own and own.year > NO_DATE.year else None), delays


def _seconds_after(zero: datetime, date: datetime, table: CameraTable, path: Path) -> float:
    seconds = epoch(date) - epoch(zero)
    if (zero.tzinfo is None) != (date.tzinfo is None) and abs(seconds) < 15 * HOUR:
        seconds = (seconds + ZONE_STEP / 2) % ZONE_STEP - ZONE_STEP / 2
        if abs(seconds) > _NEAR_A_ZONE:
            cause = "one is in local time and one is not; give the scene a timezone"
            raise FileError(path, f"camera {table.name!r} and the rest cannot be compared: {cause}")
    elif min(zero.year, date.year) <= NO_DATE.year:  # Only the time of day is known.
        seconds = (epoch(date.replace(tzinfo=None)) - epoch(zero.replace(tzinfo=None))) % DAY
        seconds -= DAY * (seconds > DAY / 2)
    return seconds


def _dates(
    file: SceneFile, path: Path, readings: list[tuple[datetime, ...]]
) -> list[datetime | None]:
    """Settle each camera's ambiguous date by a stated start, or by the other cameras' dates."""
    sure = [t.start for t in file.camera if t.start] + [r[0] for r in readings if len(r) == 1]
    dates: list[datetime | None] = []
    for table, found in zip(file.camera, readings, strict=True):
        if len(found) > 1:
            near = [d for d in found if any(abs(epoch(d) - epoch(s)) < 10 * DAY for s in sure)]
            if len(near) != 1 and not table.start:
                raise FileError(
                    path,
                    f"camera {table.name!r} has files of {found[0]:%d %B %Y} or of "
                    f'{found[1]:%d %B %Y}; give the scene date_order = "dmy", "mdy" or "ymd"',
                )
            found = tuple(near)
        dates.append(found[0] if len(found) == 1 else None)
    return dates
