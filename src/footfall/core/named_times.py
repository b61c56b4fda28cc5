"""Dates and times as recorders write them in the names of files and folders."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from itertools import pairwise
from pathlib import PurePath
from typing import Literal, NamedTuple

type DateOrder = Literal["ymd", "dmy", "mdy"]
NO_DATE = date(1900, 1, 1)
"""Stands for the date of a name that gives only the time of day."""

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_Y, _YY = r"(?P<y>(?:19[7-9]|20\d)\d)", r"(?P<y>[1-9]\d)"
_MM, _DD = r"(?P<m>0[1-9]|1[0-2])", r"(?P<d>0[1-9]|[12]\d|3[01])"
_M, _D = r"(?P<m>1[0-2]|0?[1-9])", r"(?P<d>[12]\d|3[01]|0?[1-9])"
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})[a-z]*"
_SEP, _ANY = "[-_./ ]", "[-_., ]{0,2}"
_DATES: list[tuple[DateOrder | None, str]] = [
    (None, f"{_Y}{_MM}{_DD}"),
    (None, f"{_Y}{_SEP}{_M}{_SEP}{_D}"),
    (None, f"{_Y}{_ANY}{_MONTH}{_ANY}{_D}"),
    (None, f"{_D}{_ANY}{_MONTH}{_ANY}{_Y}"),
    (None, f"{_MONTH}{_ANY}{_D}{_ANY}{_Y}"),
    ("dmy", f"{_D}{_SEP}{_M}{_SEP}{_Y}"),
    ("mdy", f"{_M}[-_/ ]{_D}[-_/ ]{_Y}"),  # With dots, the day comes first.
    ("dmy", f"{_DD}{_MM}{_Y}"),
    ("mdy", f"{_MM}{_DD}{_Y}"),
]
_SHORT_DATES: list[tuple[DateOrder | None, str]] = [
    ("ymd", f"{_YY}(?P<s>[-_.]?){_MM}(?P=s){_DD}"),
    ("dmy", f"{_DD}(?P<s>[-_.]?){_MM}(?P=s){_YY}"),
    ("mdy", f"{_MM}(?P<s>[-_]?){_DD}(?P=s){_YY}"),
]
_HOUR, _MINUTE = r"(?P<H>[01]\d|2[0-3]|\d(?=\D))", r"(?P<M>[0-5]\d)"
_SECOND = r"(?P<S>[0-5]\d)s?(?P<f>[.,]\d{1,9}|[-_]?\d{3}(?:\d{3})?)?"
_ZONE = r"[ _]?(?:UTC|GMT)|Z|(?=\+)|(?<=T\d\d.\d\d.\d\d)(?=-)|(?<=T\d{6})(?=-)"
_AFTER = (
    r"(?!\d)(?:[ _\u202f]?(?P<half>[ap])m(?![a-z]))?"
    rf"(?:(?P<zone>{_ZONE})(?:(?P<zH>[-+](?:1[0-4]|0?\d))[:_.]?(?P<zM>00|30|45)?)?(?![a-z\d]))?"
)
_TO_SECONDS = rf"{_HOUR}(?P<t>[-_.:h ]?){_MINUTE}(?:(?P=t)|m){_SECOND}{_AFTER}"
_TO_MINUTES = rf"{_HOUR}[-_.:h ]?{_MINUTE}{_AFTER}"
_BETWEEN = r"(?:[-_ T.,@]{0,3}| at )"
_UNIX = r"(?P<unix>1[3-9]\d{8})(?P<f>\.\d{1,9}|(?:\d{3}){1,3})?(?!\d)"


class _Form(NamedTuple):
    order: DateOrder | None
    pattern: str
    in_folders: bool = False
    """It is looked for in the file's path, and not in its name alone."""
    utc: bool = False


def _forms(
    dates: list[tuple[DateOrder | None, str]], rest: str, before: str = "", **kind: bool
) -> list[_Form]:
    return [_Form(order, before + day + rest, **kind) for order, day in dates]


_FRIGATE = rf"/{_HOUR}/[^/]+/{_MINUTE}\.(?P<S>[0-5]\d)$"
_SESSION = _forms(_DATES, f"{_BETWEEN}{_TO_SECONDS}[^/]*/[^/]*$", in_folders=True)
_FAMILIES = [
    _forms(_DATES, _BETWEEN + _TO_SECONDS),
    [_Form(None, _UNIX)],
    _forms(_DATES, _FRIGATE, in_folders=True, utc=True),
    _forms(_DATES, rf"/{_HOUR}/{_MINUTE}(?:[-_.]?(?P<S>[0-5]\d))?$", in_folders=True),
    _forms(_DATES, _BETWEEN + _TO_MINUTES),
    _forms(_DATES[:1], _TO_SECONDS, before=r"\d\d"),  # Reolink's channel number.
    _forms(_SHORT_DATES, _BETWEEN + _TO_SECONDS),
    _forms(_DATES, rf"(?!\d).*/[^/]*?(?<!\d){_TO_SECONDS}[^/]*$", in_folders=True),
    _SESSION,
    [_Form(None, rf"{_HOUR}(?P<t>[-.:h]){_MINUTE}(?:(?P=t)|m){_SECOND}{_AFTER}")],
]
"""From the surest to the least sure. The forms of one family are rival readings of a name."""


class NamedTimes(NamedTuple):
    """One way to read some files' names."""

    times: list[datetime | None]
    """Naive unless the name says its zone; None for a name that has no time."""
    resolution: float
    """Seconds that the names cut their times down to."""


def epoch(time: datetime) -> float:
    """Return seconds since 1970, taking a naive time for UTC so that no machine's zone counts."""
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def named_times(paths: Sequence[PurePath], order: DateOrder | None = None) -> list[NamedTimes]:
    """Return the likeliest readings of one camera's names: none, one, or several that tie.

    Of day first and month first, a reading under which the files lie weeks closer is the right one.
    """
    for family in _FAMILIES:
        forms = [form for form in family if order is None or form.order in (None, order)]
        found = [reading for form in forms if (reading := _reading(paths, form))]
        if family is _SESSION:  # One folder's name may well be the time of an export.
            found = [reading for reading in found if len(set(reading.times)) > 1]
        if found:
            fewest = min(reading.times.count(None) for reading in found)
            whole = {tuple(r.times): r for r in found if r.times.count(None) == fewest}.values()
            return [r for r in whole if _span(r) < min(map(_span, whole)) + timedelta(20)]
    return []


def around_time(path: PurePath) -> tuple[str, str] | None:
    """Return what stands before and after the date and time in a file's own name, if it has one."""
    forms = (form for family in _FAMILIES for form in family if not form.in_folders)
    match = next(filter(None, (_match(path, form) for form in forms)), None)
    return (path.stem[: match.start()], path.stem[match.end() :]) if match else None


def series(path: PurePath, with_ending: bool = True) -> tuple[str, ...]:
    """Return what one camera's files share: their folders and words, less times and counters."""
    before, after = around_time(path) or ("", "")
    words = re.findall(r"(?i)(?<![a-z\d])(?!part)[a-z]{2,}[-_ ]?\d{0,2}(?![a-z\d])", after)
    folders = [name for name in path.parent.parts if not is_time_folder(name)]
    return *folders, before, *words * with_ending


def is_date_folder(name: str) -> bool:
    """Say whether a folder's whole name is a year, a month, a day or an hour of one."""
    year_first = r"20\d\d([-_.]?[01]\d([-_.]?[0-3]\d([-_T ]?[0-2]\d|[AP]M)?)?)?"
    return bool(re.fullmatch(rf"{year_first}|\d\d[-_.]?\d\d[-_.]?20\d\d", name))


def is_time_folder(name: str) -> bool:
    """Say whether a folder in a recorder's tree stands for a year, a day, an hour or the like."""
    return bool(re.fullmatch(r"\d\d?|(.*\D)?(20\d\d([-_.]?\d\d)*|\d{4}20\d\d)(\D.*)?", name))


def _span(reading: NamedTimes) -> timedelta:
    seconds = [epoch(time) for time in reading.times if time]
    return timedelta(seconds=max(seconds) - min(seconds))


def _match(path: PurePath, form: _Form) -> re.Match[str] | None:
    text = "/".join([*path.parts[-7:-1], path.stem]) if form.in_folders else path.stem
    return re.search(rf"(?ia)(?<!\d){form.pattern}", text)


def _reading(paths: Sequence[PurePath], form: _Form) -> NamedTimes | None:
    if not any(_match(path, form) for path in paths[:: max(len(paths) // 8, 1)]):
        return None
    matches = [_match(path, form) for path in paths]
    fields = [match.groupdict("") for match in matches if match]
    if _counts_up([one.get("H", "") + one.get("M", "") + one.get("S", "") for one in fields]):
        return None
    precise = _are_fractions(fields)
    times = [
        # Pixel phones and Frigate name their files in UTC.
        _time(match.groupdict(""), precise, form.utc or path.name[:4] == "PXL_") if match else None
        for path, match in zip(paths, matches, strict=True)
    ]
    if 2 * times.count(None) > len(times):
        return None
    seconds = fields[0].get("S") or fields[0].get("unix")
    return NamedTimes(times, 0.001 if precise else 1 if seconds else 60)


def _are_fractions(fields: list[dict[str, str]]) -> bool:
    """Tell fractions of a second from what else may follow one: a counter, or the end's time."""
    parts = [one.get("f", "") for one in fields]
    if not all(parts):
        return False
    numbers = {int(part.lstrip(".,-_")) for part in parts}
    if len(parts) > 1 and max(numbers) - min(numbers) < len(numbers):
        return False
    return not all(
        re.fullmatch(r"[-_]\d\d[0-5]\d[0-5]\d", one["f"])
        and (int(one["f"][1:3]) - int(one["H"])) % 24 <= 1
        for one in fields
    )


def _counts_up(digits: list[str]) -> bool:
    """Tell a counter, such as 0001, 0002 and so on, from a time."""
    if len(digits) < 2 or not all(map(str.isdigit, digits)):
        return False
    numbers = sorted(set(map(int, digits)))
    return numbers[0] <= 1 <= numbers[-1] and all(b == a + 1 for a, b in pairwise(numbers))


def _time(fields: dict[str, str], precise: bool, utc: bool) -> datetime | None:
    part = timedelta(seconds=float("0." + fields["f"].lstrip(".,-_")) if precise else 0)
    if unix := fields.get("unix"):
        found = datetime.fromtimestamp(int(unix), UTC)
    else:
        hour, zone = int(fields["H"]), UTC if utc or fields.get("zone") else None
        if half := fields.get("half"):
            hour = hour % 12 + 12 * (half in "pP")
        if ahead := fields.get("zH"):
            minutes = int(ahead[0] + (fields["zM"] or "0"))
            zone = timezone(timedelta(hours=int(ahead), minutes=minutes))
        clock = time(hour, int(fields["M"]), int(fields.get("S") or 0), tzinfo=zone)
        if (day := _date(fields)) is None:
            return None
        found = datetime.combine(day, clock)
    guessed = unix or len(fields.get("y", "")) == 2  # Such digits could be anything.
    return None if guessed and found.year > date.today().year + 1 else found + part


def _date(fields: dict[str, str]) -> date | None:
    if "y" not in fields:
        return NO_DATE
    year, month = int(fields["y"]), fields["m"].lower()
    number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
    try:
        return date(year + 2000 * (year < 100), number, int(fields["d"]))
    except ValueError:
        return None
