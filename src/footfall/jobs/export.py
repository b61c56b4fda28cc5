"""footfall export."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from footfall.analysis.results import check_fit, find_results, scene_inputs, tracks_file
from footfall.analysis.trajectories import Trajectories
from footfall.convert import evenly_spaced, project_tracks, to_polars
from footfall.core.tracks import Tracks
from footfall.errors import FileError, FootfallError
from footfall.io.files import atomic_write, check_output, file_name
from footfall.io.pedpy import write_pedpy
from footfall.io.tracks import write_boxes
from footfall.scene import load_scene

Format = Literal["parquet", "mot", "pedpy"]


def export(
    tracks: Path | str | Tracks,
    output: Path | str,
    *,
    to: Format | None = None,
    scene: Path | str | None = None,
    fps: float | None = None,
    rate: float | None = None,
    sources: Mapping[str, Path | str] | None = None,
) -> list[Path]:
    """Write tracks in another tool's format, and return the files.

    For "mot", `output` is a folder, and gets a file for each camera of the `scene`.
    For "pedpy", `rate` is the positions a second. `fps` serves tracks with no times.
    """
    output = Path(output)
    to = to or ("parquet" if output.suffix.lower() == ".parquet" else None)
    if to not in ("parquet", "mot", "pedpy"):
        raise FootfallError("choose a format: --to parquet, --to mot or --to pedpy")
    if rate is not None and to != "pedpy":
        raise FootfallError("--rate is for --to pedpy; the other formats keep every frame")
    inputs = [tracks_file(tracks), *(scene_inputs(scene) if scene else [])]
    if to == "mot":
        if scene is None:
            raise FootfallError("boxes for each camera need the --scene")
        loaded = load_scene(scene, sources=sources)
        paths = _camera_files(output, [source.name for source in loaded.sources])
        for path in paths:
            check_output(path, inputs)
        found = find_results(tracks, loaded, fps).tracks
        check_fit(found, loaded)
        trajectories = Trajectories.of(found)
        with ExitStack() as stack:
            for source, path in zip(loaded.sources, paths, strict=True):
                boxes = project_tracks(source, trajectories)
                write_boxes(stack.enter_context(atomic_write(path)), boxes)
        return paths

    check_output(output, inputs)
    results = find_results(tracks, scene, fps)
    with atomic_write(output) as scratch:
        if to == "pedpy":
            write_pedpy(scratch, *evenly_spaced(results.tracks, rate))
        else:
            with scratch.open("wb") as file:
                to_polars(results.tracks, start=results.start).write_parquet(file)
    return [output]


def _camera_files(folder: Path, cameras: list[str]) -> list[Path]:
    names = [f"{file_name(camera)}.txt" for camera in cameras]
    if len({name.casefold() for name in names}) < len(names):
        raise FileError(folder, "cannot hold a file for each camera; give them less similar names")
    return [folder / name for name in names]
