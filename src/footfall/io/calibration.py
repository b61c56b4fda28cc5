"""Calibration files: Tsai XML, OpenCV's XML, YAML and JSON, and a bare projection matrix."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from footfall.errors import FileError, file_errors
from footfall.io.files import read_text
from footfall.io.tsai import read_tsai

_SPELLINGS = {
    "K": "k cameramatrix intrinsicmatrix intrinsics intrinsic mtx",
    "dist": "dist d distcoeffs distcoefs distcoeff distortion distortioncoefficients"
    " distortioncoeffs",
    "R": "r rotation rotationmatrix rmat",
    "rvec": "rvec rotationvector",
    "t": "t tvec translation translationvector",
    "H": "h homography",
    "P": "p projection projectionmatrix projectionmatrix3x4 projectionmatrix3x4w2p",
    "model": "model distortionmodel",
    "fisheye": "fisheye fisheyemodel",
    "size": "size imagesize resolution",
    "width": "width imagewidth",
    "height": "height imageheight",
    "detected": "detectedframes",
    "doubts": "doubts",
}
_NAMES = {spelling: name for name, all_ in _SPELLINGS.items() for spelling in all_.split()}


def standard_name(key: object) -> str | None:
    """Return which part of a calibration a key names, however it is spelt."""
    return _NAMES.get(re.sub(r"[\W_]", "", str(key)).lower())


def _bare_matrix(text: str) -> list[str] | None:
    """Return the twelve numbers of a file that has nothing else, but for comments or a title."""
    text = re.sub(r"(?m)#.*", "", text).replace("\N{MINUS SIGN}", "-")
    if "." not in text and re.search(r"\d,\d+[\s;eE].*\d,\d", text):  # Decimal commas.
        text = text.replace(",", ".")
    rows = [re.findall(r"[^\s,;\[\]\"]+", line) for line in text.splitlines()]
    numeric = [
        all(re.fullmatch(r"[-+]?[.\d]+([eE][-+]?\d+)?", cell) for cell in row) for row in rows
    ]
    title = max((n + 1 for n, plain in enumerate(numeric) if not plain), default=0)
    cells = [cell for row in rows[title:] for cell in row]
    keyed = re.search(r"(?m)^[<{]|:\s*$", text)
    return cells if len(cells) == 12 and not keyed else None


def read_calibration(path: Path) -> dict[str, Any]:
    """Return the parts of a calibration that a file holds, by their standard names."""
    text = read_text(path).strip()
    if bare := _bare_matrix(text):
        return {"P": bare}
    malformed = (ValueError, ZeroDivisionError, ElementTree.ParseError, yaml.YAMLError)
    with file_errors(path, *malformed, cause="malformed calibration"):
        if text.startswith("<"):
            root = ElementTree.fromstring(text)
            if root.find("Intrinsic") is not None:
                return read_tsai(root)
            content: Any = {node.tag: node.findtext("data", node.text or "") for node in root}
        elif text.startswith("{"):
            content = json.loads(text)
        else:
            # OpenCV's "%YAML:1.0" is not YAML, and the base loader passes over its matrix tags.
            content = yaml.load(re.sub(r"^%YAML.*", "", text), yaml.BaseLoader)
    items = content.items() if isinstance(content, Mapping) else ()
    found = {name: _unwrapped(value) for key, value in items if (name := standard_name(key))}
    if not found:
        raise FileError(path, "holds no calibration (camera_matrix, rvec and tvec, P, or H)")
    # DeepStream states no unit, but gives a person's height in it.
    if re.search(r"(?ms)^modelInfo:.*height:\W*[12]\d\d\b", text):
        found["units"] = "cm"
    return found


def _unwrapped(value: Any) -> Any:
    return value.get("data", value) if isinstance(value, Mapping) else value
