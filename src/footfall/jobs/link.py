"""footfall link."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.recording import Recording
from footfall.core.timeline import Timeline, time_zone
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.boxes import in_fractions
from footfall.io.camera import Calibration, calibration_files, camera_for
from footfall.io.detections import (
    DetectorOutput,
    check_one_view,
    detections_of,
    layered,
    read_detections,
)
from footfall.io.files import atomic_write, check_output
from footfall.io.recording import write_recording
from footfall.io.sequence import SequenceInfo, info_file, read_sequence_info
from footfall.io.table import Table
from footfall.io.table_file import check_format
from footfall.io.tracks import write_boxes, write_tracks
from footfall.linking import FlowLinker, Linker, Term, choose_linker, default_linker, make_tracks
from footfall.linking.postprocess import in_order
from footfall.linking.preprocessing import (
    as_detections,
    explain_no_tracks,
    steps_of,
    without_copies,
)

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
    timezone: str | None = None,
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
    `timezone` is that of stamps that name none, such as "Europe/Paris".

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
        loaded, found, recording, inputs = detections, None, None, scene.files if scene else []
        timeline = scene.timeline if scene else Timeline(loaded.times, np.arange(len(loaded.times)))
    else:
        zone = time_zone(timezone) if timezone else None
        found, loaded, timeline, recording, inputs = _load(
            detections, second, fps, calibration, units, zone
        )
        loaded = loaded if overlap == 0 else without_copies(loaded, config.preprocess)
    for wanted in filter(None, outputs):
        check_output(wanted, inputs)
        check_format(wanted)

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
    if found is not None and not len(linked) and tracks != 0:
        explain_no_tracks(found, timeline)
    first = recording.time[0, 0] if recording else 0.0
    results = [replace(linked, time=linked.time + first, recording=recording)]
    if second is not None:
        layer = linked.columns.pop("layer")
        results = [in_order(results[0][layer == number]) for number in (0, 1)]
    written = {path: result for path, result in zip(outputs, results, strict=False) if path}
    on_floor, timed = loaded.camera is not None, found is not None and found.times is not None
    with ExitStack() as stack:
        for path, result in written.items():
            scratch = stack.enter_context(atomic_write(path))
            if result.box is None:
                write_tracks(scratch, result, recording.start if recording else None)
            else:
                write_boxes(scratch, result, on_floor=on_floor, timed=timed)
    for path in written:
        write_recording(path, recording)
    return results[0]


def _load(
    first: Any,
    second: Any,
    fps: float | None,
    calibration: Calibration,
    units: str | None,
    zone: ZoneInfo | None,
) -> tuple[DetectorOutput, Detections, Timeline, Recording | None, list[Path]]:
    """Return the rows, their detections and steps, the time that they cover, and the files read."""
    layers = [
        read_detections(one, zone)
        if isinstance(one, Path | str)
        else detections_of(Table.in_memory(one), zone)
        for one in ([first] if second is None else [first, second])
    ]
    for layer in layers:
        check_one_view(layer)
    found, files = layers[0] if second is None else layered(*layers), calibration_files(calibration)
    named = isinstance(first, Path | str)
    info = read_sequence_info(found.source) if named and (fps is None or files) else SequenceInfo()
    if files and found.box is None:
        raise FileError(found.source, "holds points, and a calibration is for boxes")
    box = layers[0].box
    camera = camera_for(box, files, units, info) if files and box is not None else None
    if camera is not None and in_fractions(found.box):
        found = replace(found, places=found.places * np.tile(camera.size, 2))
    timeline, recording = steps_of(found, fps, info.fps)
    files += [one.source for one in layers] + ([info_file(found.source)] if named else [])
    return found, as_detections(found, timeline, camera), timeline, recording, files
