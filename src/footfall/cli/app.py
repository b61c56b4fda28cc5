"""The application, and the options that commands share."""

import re
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from footfall.errors import FootfallError, is_address, without_addresses

app = App(
    name="footfall",
    help="Each person's path across the floor, in metres, from a few fixed cameras.",
    default_parameter=Parameter(negative_iterable=()),
    error_formatter=lambda error: without_addresses(f"footfall: {error}"),
)

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Frames = Annotated[
    str, Parameter(help="A:B, from frame A up to but not including B; either may be left out.")
]
Rate = Annotated[float, Parameter(help="The most steps a second that the network runs on.")]
Seed = Annotated[int, Parameter(help="The same seed gives the same model.")]
Detector = Annotated[
    str,
    Parameter(help="An ONNX file, or a transformers name or folder; used with no boxes."),
]
Height = Annotated[
    float, Parameter(help="People's mean height in metres, which sets a new calibration's scale.")
]
CameraHeight = Annotated[
    tuple[str, float] | None,
    Parameter(help="NAME METRES: a camera's height above the floor, to set the scale instead."),
]
Length = Annotated[
    tuple[str, float, float, float, float, float] | None,
    Parameter(
        help="NAME U V U V METRES: two spots on the floor, in a camera's pixels, and the distance "
        "between them, to set the scale instead."
    ),
]
Device = Annotated[str, Parameter(help="cpu, cuda or cuda:N; auto takes CUDA if there is one.")]


def frame_span(text: str) -> slice:
    if not (match := re.fullmatch(r"\s*(-?\d{1,18})?\s*:\s*(-?\d{1,18})?\s*", text)):
        raise FootfallError(f"--frames {text!r} is not A:B, such as 100:200, :200 or 100:")
    return slice(*(None if end is None else int(end) for end in match.groups()))


def _named_source(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path or is_address(name):
        raise FootfallError("--source takes NAME=PATH, with the camera's name from the scene file")
    return name, path


def named_sources(texts: tuple[str, ...]) -> dict[str, str]:
    sources = dict(map(_named_source, texts))
    if len(sources) < len(texts):
        raise FootfallError("--source names a camera twice; for several videos, use a glob")
    return sources
