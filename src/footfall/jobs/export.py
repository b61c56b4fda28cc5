"""footfall export."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal

from polars.exceptions import PolarsError

from footfall.analysis.part import read_part
from footfall.analysis.results import check_fit, scene_file, scene_inputs, tracks_file
from footfall.analysis.trajectories import Trajectories
from footfall.convert import evenly_spaced, project_tracks, to_polars
from footfall.core.span import Moment, Span
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError, file_errors
from footfall.io.classes import Classes
from footfall.io.files import atomic_write, check_output, file_name
from footfall.io.pedpy import write_pedpy
from footfall.io.recording import write_recording
from footfall.io.table_file import FORMATS, PLAIN, check_format
from footfall.io.tracks import write_boxes, write_tracks
from footfall.scene import load_scene

Format = Literal["parquet", "mot", "pedpy", "table"]


def export(
    tracks: Path | str | Tracks,
    output: Path | str,
    *,
    to: Format | None = None,
    scene: Path | str | None = None,
    fps: float | None = None,
    rate: float | None = None,
    sources: Mapping[str, Path | str] | None = None,
    classes: Classes = (),
    frames: slice | None = None,
    since: Moment = None,
    until: Moment = None,
    on_plan: bool = False,
) -> list[Path]:
    """Write tracks in another tool's format, and return the files.

    For "mot", `output` is a folder, and gets a file for each camera of the `scene`.
    For "pedpy", `rate` is the positions a second. `fps` serves tracks with no times.
    Both hold only people, or the `classes` given. A "table" has the format of its name.
    `on_plan` gives positions in the metres and axes of the scene's floor plan.
    """
    output, span = Path(output), Span(since, until)
    suffix = output.suffix.lower()
    if to is None and suffix in FORMATS and suffix not in PLAIN:
        to = "parquet" if suffix == ".parquet" else "table"
    if to not in ("parquet", "mot", "pedpy", "table"):
        raise FootfallError("choose a format: --to parquet, --to mot, --to pedpy or --to table")
    if rate is not None and to != "pedpy":
        raise FootfallError("--rate is for --to pedpy; the other formats keep every frame")
    plan = scene_file(scene)[1].plan if on_plan and scene else None
    if on_plan and (to == "mot" or plan is None or plan.extent is None):
        raise FootfallError(
            "--on-plan needs a --scene that is laid on a floor plan, and no --to mot"
        )
    inputs = [tracks_file(tracks), *(scene_inputs(scene) if scene else [])]
    if to == "mot":
        if suffix and suffix in FORMATS:
            raise FileError(output, "--to mot writes a folder, with a file for each camera")
        if scene is None:
            raise FootfallError("boxes for each camera need the --scene")
        loaded = load_scene(scene, sources=sources)
        paths = _camera_files(output, [source.name for source in loaded.sources])
        for path in paths:
            check_output(path, inputs)
        found = read_part(tracks, loaded, fps, classes, frames, span)
        check_fit(found, loaded)
        trajectories = Trajectories.of(found)
        with ExitStack() as stack:
            for source, path in zip(loaded.sources, paths, strict=True):
                boxes = project_tracks(source, trajectories)
                write_boxes(stack.enter_context(atomic_write(path)), boxes)
        return paths

    check_output(output, inputs)
    check_format(output, {"pedpy": PLAIN, "parquet": ("", ".pq", ".parquet")}.get(to, FORMATS))
    kept = classes if classes or to == "pedpy" else None
    found = read_part(tracks, scene, fps, kept, frames, span)
    if plan:
        found = replace(found, xy=plan.frame(found.xy), velocity=plan.frame.vectors(found.velocity))
    recording = found.recording
    start = recording.start if recording else None
    with atomic_write(output) as scratch:
        if to == "pedpy":
            table, rate = evenly_spaced(found, rate)
            write_pedpy(scratch, table, rate)
            recording = recording and recording.at_rate(rate)
        elif to == "parquet":
            with file_errors(output, PolarsError), scratch.open("wb") as file:
                to_polars(found, start=start).write_parquet(file)
        elif found.box is None:
            write_tracks(scratch, found, start)
        else:
            write_boxes(scratch, found)
    write_recording(output, recording if len(found) == 0 or found.box is None else None)
    return [output]


def _camera_files(folder: Path, cameras: list[str]) -> list[Path]:
    names = [f"{file_name(camera)}.txt" for camera in cameras]
    if len({name.casefold() for name in names}) < len(names):
        raise FileError(folder, "cannot hold a file for each camera; give them less similar names")
    return [folder / name for name in names]
