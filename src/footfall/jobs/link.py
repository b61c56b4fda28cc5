"""footfall link."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.camera import Calibration, calibration_files, camera_for
from footfall.io.detections import DetectorOutput, detections_of, layered, read_detections
from footfall.io.files import atomic_write, check_output
from footfall.io.sequence import SequenceInfo, info_file, read_sequence_info
from footfall.io.table import Table
from footfall.io.tracks import write_boxes, write_tracks
from footfall.linking import (
    Cooccurrence,
    Linker,
    Overlap,
    Smoothness,
    Term,
    Tracklets,
    choose_linker,
    make_tracks,
)
from footfall.linking.adapting import OnTheFloor
from footfall.linking.copies import without_copies
from footfall.linking.finishing import in_order
from footfall.linking.intake import as_detections, steps_of
from footfall.linking.survey import surveyed

_RATES, _MOST_BIAS = (1e-3, 1e4), 20
_STITCH_PERIOD = 0.3
"""Seconds between steps up to which stitch links points better than tracklets does."""


def link(
    detections: Any,
    output: Path | str | None = None,
    *,
    fps: float | None = None,
    calibration: Calibration = None,
    units: str | None = None,
    linker: str | Linker | None = None,
    bias: float = 0.0,
    fill: bool = True,
    smooth: bool = True,
    second: Any = None,
    second_output: Path | str | None = None,
    overlap: float | None = None,
    cooccurrence: float | None = None,
    smoothness: float | None = None,
    terms: Sequence[Term] = (),
    tracks: int | None = None,
    relaxation: str | None = None,
    rounding: str | None = None,
    iterations: int | None = None,
    time_limit: float | None = None,
) -> Tracks:
    """Link boxes or points into tracks, and write them to `output` if it is given.

    `detections` is a file, a sequence folder, a data frame, a mapping of columns or an array.
    `second` is another kind of detection of the same people, such as their heads, which is
    tracked in a layer of its own. `overlap`, `cooccurrence` and `smoothness` are the weights of
    those pairwise terms, and `terms` are more of them. `tracks` fixes the number of tracks.
    A `bias` above 0 keeps more of the doubtful detections, and one below 0 fewer.

    >>> rows = [[frame, 100 + 4 * frame, 50, 40, 100] for frame in range(1, 21) if frame != 9]
    >>> found = link(rows, fps=10)
    >>> len(found), int(found.id.max()), found.box[~found.observed].round().tolist()
    (20, 1, [[136.0, 50.0, 40.0, 100.0]])
    """
    if fps is not None and not _RATES[0] <= fps <= _RATES[1]:
        raise FootfallError(f"--fps must be between {_RATES[0]:g} and {_RATES[1]:g}, not {fps}")
    if second is None and (second_output is not None or cooccurrence):
        raise FootfallError("--second-output and --cooccurrence need a --second file")
    if not abs(bias) <= _MOST_BIAS:
        raise FootfallError(f"--bias must be between {-_MOST_BIAS} and {_MOST_BIAS}, not {bias}")
    chosen = choose_linker(linker or "tracklets")
    if second is not None and cooccurrence is None and isinstance(chosen, Tracklets):
        cooccurrence = 1.0
    weights = {Overlap: overlap, Cooccurrence: cooccurrence, Smoothness: smoothness}
    search: dict[str, Any] = {"relaxation": relaxation, "rounding": rounding}
    search |= {"iterations": iterations, "time_limit": time_limit}
    configured = _configured(chosen, weights, terms, tracks, search)

    given = [detections] if second is None else [detections, second]
    layers, files = list(map(_read, given)), calibration_files(calibration)
    outputs = [None if path is None else Path(path) for path in (output, second_output)]
    for wanted in filter(None, outputs):
        check_output(wanted, [*files, *(one.source for one in layers), info_file(layers[0].source)])
    if outputs[0] and outputs[1] and outputs[0].resolve() == outputs[1].resolve():
        raise FileError(outputs[1], "is also the first output; choose another")
    found = layers[0] if second is None else layered(*layers)
    named = isinstance(detections, Path | str) and (fps is None or files)
    info = read_sequence_info(found.source) if named else SequenceInfo()
    if files and found.box is None:
        raise FileError(found.source, "holds points, and a calibration is for boxes")
    camera = (
        camera_for(layers[0].box, files, units, info)
        if files and layers[0].box is not None
        else None
    )

    steps = steps_of(found, fps, info.fps)
    loaded = as_detections(found, steps, camera)
    loaded = surveyed(loaded if overlap == 0 else without_copies(loaded), bias=bias)
    if loaded.survey is None:
        configured = _nobody
    elif linker is None and configured is chosen and found.box is None:
        quick = loaded.survey.seen.period <= _STITCH_PERIOD
        configured = OnTheFloor(choose_linker("stitch")) if quick else chosen
    linked = make_tracks(loaded, steps, configured, fill=fill, smooth=smooth)
    linked.time[:] += steps.start
    results = [linked]
    if second is not None:
        layer = linked.columns.pop("layer")
        results = [in_order(linked[layer == number]) for number in (0, 1)]
    with ExitStack() as stack:
        for path, result in zip(outputs, results, strict=False):
            if path is not None and result.box is not None:
                write_boxes(stack.enter_context(atomic_write(path)), result, on_floor=bool(files))
            elif path is not None:
                write_tracks(stack.enter_context(atomic_write(path)), result)
    return results[0]


def _read(source: Any) -> DetectorOutput:
    if isinstance(source, Path | str):
        return read_detections(source)
    return detections_of(Table.in_memory(source))


def _nobody(_: object) -> list[np.ndarray]:
    return []


def _configured(
    linker: Linker,
    weights: dict[Any, float | None],
    terms: Sequence[Term],
    tracks: int | None,
    search: dict[str, Any],
) -> Linker:
    weighed = {kind: weight for kind, weight in weights.items() if weight is not None}
    search = {name: value for name, value in search.items() if value is not None}
    if not (weighed or terms or search or tracks is not None):
        return linker if isinstance(linker, Tracklets) else OnTheFloor(linker)
    if not isinstance(linker, Tracklets):
        raise FootfallError(
            "pairwise terms and their options need the linker tracklets or pairwise"
        )
    for kind, weight in weighed.items():
        if not 0 <= weight < math.inf:
            raise FootfallError(f"--{kind.__name__.lower()} must be 0 or more, not {weight}")
    kept = [term for term in linker.terms if type(term) not in weighed]
    added = [kind(weight=weight) for kind, weight in weighed.items() if weight]
    return replace(
        linker,
        terms=(*kept, *added, *terms),
        tracks=linker.tracks if tracks is None else tracks,
        search=replace(linker.search, **search),
    )
