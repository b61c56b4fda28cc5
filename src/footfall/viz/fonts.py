"""A font for text that OpenCV's own lacks, such as Chinese."""

import logging
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

logger = logging.getLogger(__name__)
_FOLDERS = (
    "/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts",
    "/System/Library/Fonts", "/Library/Fonts", "C:/Windows/Fonts",
)  # fmt: skip
_WIDE = (
    "notosanscjk", "sourcehansans", "wqy", "droidsansfallback", "arial unicode", "hiragino sans",
    "pingfang", "applesdgothic", "msyh", "yugoth", "malgun", "dejavusans.", "notosans", "segoeui.",
)  # fmt: skip
"""How the files of the systems' fonts for other scripts begin, in the order to try them."""
_UNASSIGNED = "\u0378"
_face = cache(cv2.FontFace)


@lru_cache(4096)
def lettering(text: str) -> tuple[str, cv2.FontFace | None]:
    """Return the text to write, and a font of this machine's if OpenCV's own will not do.

    Letters that no font has are spelt by their code points, so that names can still be told apart.
    """
    if not (missing := _missing(text, _face("sans"))):
        return text, None
    for path in _fonts():
        if not _missing(text, face := _face(str(path))):
            return text, face
    logger.warning("No font on this machine can write %r; install one, such as Noto Sans CJK", text)
    return "".join(f"[{ord(c):X}]" if c in missing else c for c in text), None


def _missing(text: str, face: cv2.FontFace) -> set[str]:
    """Return the letters that come out as one that no font has does."""

    def drawn(letter: str) -> bytes:
        picture = np.zeros((32, 32), np.uint8)
        cv2.putText(picture, letter, (4, 24), (255,), face, 20)
        return picture.tobytes()

    odd = {letter for letter in text if not letter.isascii() and not letter.isspace()}
    return {letter for letter in odd if drawn(letter) == drawn(_UNASSIGNED)}


@cache
def _fonts() -> list[Path]:
    files = [file for name in _FOLDERS for file in Path(name).expanduser().rglob("*.[ot]t[cf]")]
    files.sort(key=lambda file: ("regular" not in file.name.lower(), file.name))
    return [file for start in _WIDE for file in files if file.name.lower().startswith(start)]
