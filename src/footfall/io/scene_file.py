"""The scene file: its keys, and what is checked before any other file is opened."""

import cmath
import difflib
import math
import re
import tomllib
from datetime import datetime
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import shapely
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from footfall.core.named_times import NO_DATE, DateOrder, named_times
from footfall.core.timeline import time_zone
from footfall.errors import FileError, file_errors
from footfall.geometry.similarity import Similarity
from footfall.io.files import read_text

VERSION = 1
_CAUSES = {"missing": "is missing"} | dict.fromkeys(
    ("list_type", "tuple_type"), "must be a list, in square brackets"
)
Point = tuple[FiniteFloat, FiniteFloat]


def _simple(corners: list[Point]) -> list[Point]:
    if len(corners) < 3:
        raise ValueError("a polygon needs three corners or more")
    if not shapely.Polygon(corners).is_valid:
        raise ValueError("the polygon crosses itself or is flat; list its corners in order")
    return corners


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


def _as_plan(value: Any) -> Any:
    return {"image": value} if isinstance(value, str) else value


def _zone_name(name: str) -> str:
    return time_zone(name).key


def _written_time(value: Any) -> Any:
    """Read a start that is not ISO 8601 as a file's name would be read."""
    if not isinstance(value, str | int | float) or re.match(
        r"\d{4}-\d\d-\d\d($|.\d\d:)", str(value)
    ):
        return value
    readings = named_times([PurePath(str(value).replace("/", "-") + ".x")])
    time = readings[0].times[0] if len(readings) == 1 else None
    if time is None or time.date() == NO_DATE:
        cause = "could be day first or month first" if readings[1:] else "is no date and time"
        raise ValueError(f"{value!r} {cause}; write it as 2026-03-02T09:00:00")
    return time


def _has_length(points: list[Point]) -> list[Point]:
    if len(set(points)) < 2:
        raise ValueError("a line needs two different points")
    return points


Polygon = Annotated[list[Point], AfterValidator(_simple)]
Rate = Annotated[FiniteFloat, Field(gt=0)]
Text = Annotated[str, Field(min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_key(cls, table: Any) -> Any:
        if not isinstance(table, dict | cls):
            keys = (name for name, field in cls.model_fields.items() if field.is_required())
            raise ValueError(f"must be a table, with {' and '.join(keys)}")
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key.lower(), cls.model_fields, 1)
                hint = f"; did you mean {close[0]!r}?" if close else ""
                if not close and key in SceneFile.model_fields:
                    hint = "; it belongs above the first [[table]]"
                elif cls is SceneFile and key in CameraTable.model_fields:
                    hint = "; it belongs in a [[camera]]"
                context = {"key": key, "hint": hint}
                raise PydanticCustomError("unknown", "unknown key '{key}'{hint}", context)
        return table


class CameraTable(_Table):
    """A [[camera]] table."""

    name: Text
    calibration: Annotated[list[Any], BeforeValidator(_listed)] = []
    source: Annotated[list[Text], BeforeValidator(_listed)] = []
    boxes: Text | None = None
    boxes_size: tuple[PositiveInt, PositiveInt] | None = None
    units: Literal["m", "cm", "mm", "ft", "in"] | None = None
    size: tuple[PositiveInt, PositiveInt] | None = None
    fps: Rate | None = None
    start: Annotated[datetime, BeforeValidator(_written_time)] | None = None
    offset: FiniteFloat = 0.0
    date_order: DateOrder | None = None
    certificate: Text | None = None
    certificate_name: Text | None = None
    ignore: list[Polygon] = []

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.source and not self.boxes and not self.calibration:
            raise ValueError("needs a source or boxes")
        if not all(isinstance(part, str | dict) for part in self.calibration):
            raise ValueError("calibration is a file, a list of files or a table")
        return self


class Plan(_Table):
    """A picture of the floor, the metres that it spans, and how the scene lies on it."""

    image: Text
    extent: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None = None
    """Without it, the plan has yet to be placed."""
    origin: Point = (0.0, 0.0)
    heading: FiniteFloat = 0.0
    """Degrees from the plan's x to the scene's, towards its y."""
    scale: Rate = 1.0

    @property
    def frame(self) -> Similarity:
        """From the scene's metres to the plan's."""
        return Similarity(cmath.rect(self.scale, math.radians(self.heading)), complex(*self.origin))


class Zone(_Table):
    """A [[zone]] table."""

    name: Text
    polygon: Polygon
    max_occupancy: Annotated[int, Field(ge=0)] | None = None
    """More people than this raise an event in `footfall serve`."""
    max_wait: Rate | None = None
    """So does a visit of more than this many seconds."""


class Line(_Table):
    """A [[line]] table."""

    name: Text
    points: Annotated[list[Point], Field(min_length=2), AfterValidator(_has_length)]


class SceneFile(_Table):
    """The top of the file. docs/scene.md describes every key."""

    version: PositiveInt = VERSION
    fps: Rate | None = None
    timezone: Annotated[Text, AfterValidator(_zone_name)] | None = None
    date_order: DateOrder | None = None
    area: Polygon | None = None
    obstacles: list[Polygon] = []
    labels: Text | None = None
    keep_still: bool = False
    plan: Annotated[Plan, BeforeValidator(_as_plan)] | None = None
    camera: Annotated[
        list[CameraTable], BeforeValidator(_listed), Field(min_length=1, max_length=64)
    ]
    zone: list[Zone] = []
    line: list[Line] = []

    @property
    def plan_frame(self) -> Similarity:
        """From the scene's metres to the plan's, which are the same if there is no plan."""
        return self.plan.frame if self.plan else Similarity()

    @property
    def tzinfo(self) -> ZoneInfo | None:
        """The scene's time zone, if it names one."""
        return ZoneInfo(self.timezone) if self.timezone else None

    @property
    def start(self) -> datetime | None:
        """The wall-clock time at time 0, if a camera states its `start`."""
        return next((self.in_zone(camera.start) for camera in self.camera if camera.start), None)

    def in_zone(self, time: datetime) -> datetime:
        """Return a time in the scene's zone, which a naive time is taken to be in already."""
        if self.tzinfo is None:
            return time
        return time.astimezone(self.tzinfo) if time.tzinfo else time.replace(tzinfo=self.tzinfo)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [camera.name for camera in self.camera]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two cameras are named {twice[0]!r}")
        starts = [camera.start for camera in self.camera if camera.start]
        if not self.timezone and len({start.tzinfo is None for start in starts}) > 1:
            raise ValueError("give every start a time zone, or none, or give the scene a timezone")
        for start in (self.in_zone(start) for start in starts if start.tzinfo is None):
            if start.utcoffset() != start.replace(fold=1).utcoffset():
                raise ValueError(
                    f"start {start:%F %T} is in the hour in which the clocks change; "
                    f"write it with its offset from UTC, such as {start.isoformat()}"
                )
        return self


def read_scene_file(path: Path) -> SceneFile:
    """Parse and check a scene file; an error names the line and the key."""
    return parse_scene_file(read_text(path), path)


def parse_scene_file(text: str, path: Path) -> SceneFile:
    """Do the same with the text of the file at `path`."""
    with file_errors(path, tomllib.TOMLDecodeError, cause="not valid TOML"):
        content = tomllib.loads(text)
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise FileError(path, f"is a version {version} scene; upgrade footfall to read it")
    try:
        return SceneFile.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        where = " ".join(str(key + 1) if isinstance(key, int) else key for key in first["loc"])
        cause = _CAUSES.get(first["type"], first["msg"])
        cause = cause.removeprefix("Value error, ")
        line = _line_of(text, [*first["loc"], first.get("ctx", {}).get("key")])
        said = [f"line {line}" if line else "", where, cause]
        raise FileError(path, ": ".join(filter(None, said))) from None


def _line_of(text: str, keys: list) -> int | None:
    """Find where a value is set, as far down its keys as they appear. TOML keeps no positions."""
    found = None
    for key, index in zip(keys, [*keys[1:], None], strict=True):
        if isinstance(key, str):
            name, start = re.escape(key), found.start() if found else 0
            tables = list(re.finditer(rf"(?m)^[ \t]*\[\[\s*{name}\s*]]", text))
            if tables:
                found = tables[index if isinstance(index, int) else 0]
            elif setting := re.compile(rf"(?<![\w-]){name}[\"']?\s*=").search(text, start):
                # A key that is missing from one table may well be in the next.
                found = found if found and "\n[[" in text[start : setting.start()] else setting
    return text.count("\n", 0, found.start()) + 1 if found else None
