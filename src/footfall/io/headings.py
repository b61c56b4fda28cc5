"""What the columns of a table are called."""

import re
from functools import lru_cache

SPELLINGS = {
    "frame": "frame frameid framenumber frameno framenum frameidx frameindex",
    "time": "time t timestamp seconds",
    "id": "id trackid trackerid",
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


@lru_cache(256)
def standard_name(heading: object) -> str | None:
    """Return which column a heading names, however it is spelt and whatever unit follows it."""
    return _NAMES.get(re.sub(r"[(\[](m|s|px)[)\]]|[\W_]", "", str(heading).lower()))


def bare_names(count: int) -> list[str]:
    """Name the columns of a table with no header. An embedding follows MOTChallenge's ten."""
    if count < 6:
        return ["frame", "x", "y", "score"][:count] if count < 5 else ["frame", *MOT_COLUMNS[2:6]]
    rest = ["column 8", "column 9", "column 10", *(f"feature{n}" for n in range(count - 10))]
    return [*MOT_COLUMNS, *rest][:count]
