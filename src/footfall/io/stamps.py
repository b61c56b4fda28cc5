"""A table's times: seconds, Unix time, times of day, and dates as people write them."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np
import polars as pl

from footfall.core.recording import UNDATED
from footfall.io.table import Table

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNIX_TIMES = 1.2e9, 4.2e9
"""Seconds from 2008 to 2103."""
_SERIAL_DAYS = 39_000, 74_000
"""The same years, as spreadsheets number their days."""
_SERIAL_ZERO = np.datetime64("1899-12-30")
_HOUR, _DAY = 3600, 86400
_STAMP = (
    r"(?i)^(?<date>.*?)[\s,T_]*(?<hour>\d{1,2}):(?<minute>\d\d):(?<second>\d\d)"
    r"([.,](?<part>\d+)|[:;](?<tick>\d+))?"
    r"\s*((?<half>[ap])\.?m\.?)?\s*(?<utc>Z|UTC|GMT)?((?<hours>[-+]\d\d):?(?<minutes>\d\d)?)?$"
)
_RUN_TOGETHER = r"^(\d{4})-?(\d\d)-?(\d\d)[T_ -]?(\d\d)[-.]?(\d\d)[-.]?(\d\d)"
_DATED = r":|\d-\d|^20\d{6}[T_ ]?\d{6}(\D|$)"
_DATES = [
    *("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%d %b %y"),
    *("%d %m %Y", "%d %m %y", "%m %d %Y", "%m %d %y"),
]


def read_times(
    table: Table, order: np.ndarray, zone: tzinfo | None, dated: bool = False
) -> tuple[np.ndarray, datetime | None]:
    """Return each row's seconds, and the wall clock at time 0 if the column gives one.

    `order` lists the rows as they were written, which settles midnight and the hour that autumn
    repeats. `zone` is that of stamps that name none. `dated` says that numbers are dates.
    """
    column = table.columns["time"]
    if isinstance(column, np.ndarray) and column.dtype.kind == "m":
        table.refuse("time", np.isnat(column), "is not a time")
        return (column - column.min()) / np.timedelta64(1, "s"), None
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = pl.Series(np.datetime_as_string(column, "us"))
    if isinstance(column, pl.Series) and column.head(1).str.contains(_DATED).any():
        return _stamps(table, column, order, zone)
    seconds = table.numbers("time")
    for unit in (1, 1e3, 1e6, 1e9):
        if _UNIX_TIMES[0] < seconds[0] / unit < _UNIX_TIMES[1]:
            return seconds / unit, EPOCH.astimezone(zone or UTC)
    serial = _SERIAL_DAYS[0] < seconds[0] < _SERIAL_DAYS[1]
    # No camera is so fast that such steps could be seconds.
    if serial and (dated or 0 < np.ptp(seconds) < 1e-4 * len(np.unique(seconds))):
        stamps = _SERIAL_ZERO + np.rint(seconds * _DAY * 1000).astype("timedelta64[ms]")
        return _stamps(table, pl.Series(np.datetime_as_string(stamps)), order, zone)
    return seconds, None


def _stamps(
    table: Table, text: pl.Series, order: np.ndarray, zone: tzinfo | None
) -> tuple[np.ndarray, datetime | None]:
    text = text.str.replace(_RUN_TOGETHER, "$1-$2-$3 $4:$5:$6")
    text = text.str.strip_prefix("0 days ")  # As pandas writes a duration.
    text = text.str.replace(r"^(\d\d?:\d\d[.,]\d+)$", "0:$1")  # Minutes and seconds.
    parts = text.str.extract_groups(_STAMP).struct.unnest()
    table.refuse("time", parts["hour"].is_null().to_numpy(), "is not a time with seconds")

    def number(name: str) -> np.ndarray:
        return parts[name].cast(pl.Float64).fill_null(0).to_numpy()

    half = parts["half"].str.to_lowercase().fill_null("").to_numpy()
    hour = np.where(half == "", number("hour"), number("hour") % 12 + 12 * (half == "p"))
    wrong = (hour > 24) | (number("minute") > 59) | (number("second") > 60)
    table.refuse("time", wrong, "is not a time")
    part = ("0." + parts["part"].fill_null("0")).cast(pl.Float64).to_numpy()
    if (ticks := number("tick")).any():  # Thousandths, or a timecode's frames.
        part = part + ticks / (
            1000 if (parts["tick"].str.len_chars() > 2).any() else ticks.max() + 1
        )
    whole = hour * _HOUR + number("minute") * 60 + number("second")
    dates = [c for n, c in table.others.items() if n.lower() == "date" and len(c)]
    date = parts["date"] if (parts["date"] != "").any() or not dates else _day_text(dates[0])
    if (date == "").all():
        steps = np.diff(whole[order], prepend=whole[order[0]])
        whole[order] += _DAY * np.cumsum((steps < -_DAY / 2) * 1 - (steps > _DAY - _HOUR))
        if 0 <= whole.min() < _HOUR:  # A video's own time, and not that of the day.
            return whole + part, None
        midnight = UNDATED
    else:
        whole, midnight = whole + _days(table, date) * _DAY, EPOCH.replace(tzinfo=None)
    stated = (parts["utc"].is_not_null() | parts["hours"].is_not_null()).to_numpy()
    table.refuse("time", stated != stated[0], "differs from the first in having a time zone")
    if stated[0]:
        offset = number("hours") * _HOUR + np.copysign(number("minutes") * 60, number("hours"))
    elif zone is not None and midnight is not UNDATED:
        offset = _offsets(table, whole, order, str(zone))
    else:
        _refuse_clock_change(table, whole, order)
        offset = np.zeros(len(whole))
    seconds = whole - offset - (whole - offset).min() + part
    first = seconds.argmin()
    start = midnight + timedelta(seconds=whole[first]) + timedelta(seconds=part[first])
    if stated[0] or (zone is not None and midnight is not UNDATED):
        start = start.replace(tzinfo=timezone(timedelta(seconds=offset[first])))
        start = start.astimezone(zone) if zone and midnight is not UNDATED else start
    return seconds - seconds[first], start


def _day_text(column: np.ndarray | pl.Series) -> pl.Series:
    text = pl.Series(column).cast(pl.String).fill_null("")
    if text.str.contains(r"^\d{5}$").all():  # A spreadsheet's serial days.
        return pl.Series(np.datetime_as_string(_SERIAL_ZERO + text.cast(pl.Int64).to_numpy()))
    return text.str.replace(r"[ T]00:00:00.*", "").str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")


def _days(table: Table, text: pl.Series) -> np.ndarray:
    """Return days since 1970. Of two readings, one that does not leap by weeks is the right one."""
    plain = text.str.replace(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "")
    plain = plain.str.replace_all(r"[\s,./-]+", " ").str.strip_chars()
    forms = _DATES[:8] if text.str.contains(r"^\d+\.\d+\.").all() else _DATES  # Dots: day first.
    readings = [plain.str.to_date(form, strict=False).cast(pl.Int32).to_numpy() for form in forms]
    unread = [~((days > 0) & (days < 60_000)) for days in readings]
    table.refuse("time", min(unread, key=np.count_nonzero), "has no date that can be read")
    whole = [days for days, wrong in zip(readings, unread, strict=True) if not wrong.any()]
    best, *others = sorted(whole, key=np.ptp)
    for other in others:
        if np.ptp(other) < np.ptp(best) + 20:
            advice = "could be day first or month first; write dates as year-month-day"
            table.refuse("time", other != best, advice)
    return best.astype(float)


def _offsets(table: Table, local: np.ndarray, order: np.ndarray, zone: str) -> np.ndarray:
    """Return each local time's seconds ahead of UTC. An hour repeats where time steps back."""
    stamps = pl.Series((local * 1000).astype("datetime64[ms]")).dt
    summer, winter = (
        local
        - stamps.replace_time_zone(zone, ambiguous=side, non_existent="null")
        .dt.epoch("s")
        .to_numpy()
        for side in ("earliest", "latest")
    )
    table.refuse("time", np.isnan(summer), f"is in the hour that clocks skip in {zone}")
    twice = order[(summer != winter)[order]]
    for day in np.unique(local[twice] // _DAY):
        rows = twice[local[twice] // _DAY == day]
        back = np.flatnonzero(np.diff(local[rows]) < -1) + 1
        wrong = np.isin(np.arange(len(local)), rows[back[1:]])
        table.refuse("time", wrong, "is in the hour that clocks repeat; sort the rows as recorded")
        after = rows[back[0] :] if len(back) else rows[:0]
        summer[after] = winter[after]
    return summer


def _refuse_clock_change(table: Table, local: np.ndarray, order: np.ndarray) -> None:
    """Refuse rows, otherwise in order, that step back at night or leap by just an hour then."""
    steps, clock = np.diff(local[order]), local[order[1:]] % _DAY
    leaps = (steps >= _HOUR) & (steps < _HOUR + 5) & (clock % _HOUR < 5)
    back = (steps < -1) & (steps >= -_HOUR) & (np.count_nonzero(steps < -1) == 1)
    wrong = np.zeros(len(local), bool)
    wrong[order[1:]] = (leaps | back) & (clock < 5 * _HOUR)
    advice = "name the time zone, as link's --timezone or the scene's timezone"
    table.refuse("time", wrong, f"follows a change of the clocks; {advice}")
