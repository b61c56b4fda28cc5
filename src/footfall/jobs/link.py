"""footfall link."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.camera import Calibration, calibration_files, camera_for
from footfall.io.detections import detections_of, layered, read_detections
from footfall.io.files import atomic_write, check_output
from footfall.io.sequence import SequenceInfo, info_file, read_sequence_info
from footfall.io.table import Table
from footfall.io.tracks import write_boxes, write_tracks
from footfall.linking import FlowLinker, Linker, Term, choose_linker, default_linker, make_tracks
from footfall.linking.postprocess import in_order
from footfall.linking.preprocessing import as_detections, steps_of, without_copies

if TYPE_CHECKING:
    from footfall.scene import Scene

_RATES, _MOST_BIAS = (1e-3, 1e4), 20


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
    scene: Scene | None = None,
    config: TrackerConfig = TrackerConfig(),
) -> Tracks:
    """Link boxes or points into tracks, and write them to `output` if it is given.

    `detections` is a file, a sequence folder, a data frame, a mapping of columns or an array.
    It may also be `Detections`, such as `fuse` returns; their `scene` gives frames and the area.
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
    outputs = [None if path is None else Path(path) for path in (output, second_output)]
    if outputs[0] and outputs[1] and outputs[0].resolve() == outputs[1].resolve():
        raise FileError(outputs[1], "is also the first output; choose another")
    if isinstance(detections, Detections):
        if fps or calibration or second is not None:
            raise FootfallError(
                "Detections have their times and places; fps, calibration and second are for tables"
            )
        loaded, start, inputs = detections, 0.0, scene.files if scene else []
        timeline = scene.timeline if scene else Timeline(loaded.times, np.arange(len(loaded.times)))
    else:
        loaded, timeline, start, inputs = _load(detections, second, fps, calibration, units)
        loaded = loaded if overlap == 0 else without_copies(loaded, config.preprocess)
    for wanted in filter(None, outputs):
        check_output(wanted, inputs)

    chosen = choose_linker(linker or default_linker(loaded, config))
    if second is not None and cooccurrence is None and isinstance(chosen, FlowLinker):
        cooccurrence = 1.0
    chosen = choose_linker(
        chosen, overlap=overlap, cooccurrence=cooccurrence, smoothness=smoothness, terms=terms,
        tracks=tracks, relaxation=relaxation, rounding=rounding, iterations=iterations,
        time_limit=time_limit,
    )  # fmt: skip
    config, area = config._replace(bias=config.bias + bias), scene.reported if scene else None
    linked = make_tracks(
        loaded, timeline, chosen, config=config, area=area, fill=fill, smooth=smooth
    )
    results = [replace(linked, time=linked.time + start)]
    if second is not None:
        layer = linked.columns.pop("layer")
        results = [in_order(results[0][layer == number]) for number in (0, 1)]
    with ExitStack() as stack:
        for path, result in zip(outputs, results, strict=False):
            if path is not None and result.box is not None:
                write_boxes(
                    stack.enter_context(atomic_write(path)),
                    result,
                    on_floor=loaded.camera is not None,
                )
            elif path is not None:
                write_tracks(stack.enter_context(atomic_write(path)), result)
    return results[0]


def _load(
    first: Any, second: Any, fps: float | None, calibration: Calibration, units: str | None
) -> tuple[Detections, Timeline, float, list[Path]]:
    """Return the detections, their steps, the seconds at the first step, and the files read."""
    layers = [
        read_detections(one) if isinstance(one, Path | str) else detections_of(Table.in_memory(one))
        for one in ([first] if second is None else [first, second])
    ]
    found, files = layers[0] if second is None else layered(*layers), calibration_files(calibration)
    named = isinstance(first, Path | str)
    info = read_sequence_info(found.source) if named and (fps is None or files) else SequenceInfo()
    if files and found.box is None:
        raise FileError(found.source, "holds points, and a calibration is for boxes")
    box = layers[0].box
    camera = camera_for(box, files, units, info) if files and box is not None else None
    timeline, start = steps_of(found, fps, info.fps)
    files += [one.source for one in layers] + ([info_file(found.source)] if named else [])
    return as_detections(found, timeline, camera), timeline, start, files
