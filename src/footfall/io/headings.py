"""What the columns of a table are called."""

import re
from functools import lru_cache
from itertools import zip_longest

from footfall.geometry.units import METRES

SPELLINGS = {
    "frame": "frame frameid framenumber frameno framenum frameidx frameindex fr",
    "time": "time t timestamp seconds datetime ptstime",
    "id": "id trackid trackerid persid",
    "left": "left bbleft bboxleft x1 xmin",
    "top": "top bbtop bboxtop y1 ymin",
    "right": "right x2 xmax",
    "bottom": "bottom y2 ymax",
    "width": "width w bbwidth bboxwidth",
    "height": "height h bbheight bboxheight",
    "xc": "xc cx xcenter xcentre centerx centrex",
    "yc": "yc cy ycenter ycentre centery centrey",
    "x": "x",
    "y": "y",
    "u": "u",
    "v": "v",
    "score": "score conf confidence probability prob",
    "class": "class classid cls category categoryid label classname",
    "embedding": "embedding embeddings appearance feature features",
}
_NAMES = {spelling: name for name, all_ in SPELLINGS.items() for spelling in all_.split()}
BOX_FORMS = (
    ("left", "top", "width", "height"),
    ("left", "top", "right", "bottom"),
    ("xc", "yc", "width", "height"),
    ("x", "y", "width", "height"),
)
MEASURED = {"x", "y", "score", *(name for form in BOX_FORMS for name in form)}
MOT_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score")


_UNITS = {
    "time": {"s": 1.0, "sec": 1.0, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
    | {"min": 60.0, "seconds": 1.0, "milliseconds": 1e-3},
    **{name: {"px": 1.0, "pixels": 1.0, "m": 1.0} for name in MEASURED | {"u", "v"}},
    **dict.fromkeys("xy", METRES | {"px": 1.0, "pixels": 1.0, "metres": 1.0, "meters": 1.0}),
}
"""The units that may follow each name, in seconds or metres."""


@lru_cache(256)
def parse_heading(heading: object) -> tuple[str | None, float]:
    """Return which column a heading names, and the factor from its unit to metres or seconds.

    >>> parse_heading("X/cm"), parse_heading("x_min"), parse_heading("Timestamp (ms)")
    (('x', 0.01), ('left', 1.0), ('time', 0.001))
    """
    words = re.findall(r"[^\W_]+", str(heading).lower())
    if name := _NAMES.get("".join(words)):
        return name, 1.0
    name = _NAMES.get("".join(words[:-1]))
    factor = _UNITS.get(name, {}).get(words[-1]) if name else None
    return (name, factor) if factor else (None, 1.0)


def standard_name(heading: object) -> str | None:
    """Return which column a heading names, however it is spelt and whatever unit follows it."""
    return parse_heading(heading)[0]


def with_units(header: list[str], units: list[str]) -> list[str] | None:
    """Return the headings with these units after them; None if they are not their units."""
    joined, any_unit = [], set("".join(units)) == {"-"}
    for heading, unit in zip_longest(header, units, fillvalue=""):
        name, word = standard_name(heading), unit.strip("()[]-# ").lower()
        if word and name in _UNITS and name != "score":
            if word not in _UNITS[name]:
                return None
            any_unit = True
            heading = f"{name} ({word})"
        joined.append(heading)
    return joined if any_unit and len(joined) == len(header) else None


def bare_names(count: int) -> list[str]:
    """Name the columns of a table with no header. An embedding follows MOTChallenge's ten."""
    if count < 6:
        return ["frame", "x", "y", "score"][:count] if count < 5 else ["frame", *MOT_COLUMNS[2:6]]
    rest = ["column 8", "column 9", "column 10", *(f"feature{n}" for n in range(count - 10))]
    return [*MOT_COLUMNS, *rest][:count]
