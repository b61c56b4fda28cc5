"""footfall track."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import footfall
from footfall.cli.app import (
    Detector,
    Device,
    Frames,
    Rate,
    Seed,
    app,
    frame_span,
    named_sources,
)
from footfall.cli.display import compiling_notice, progress_display
from footfall.detectors import DEFAULT_DETECTOR
from footfall.errors import FootfallError


@app.command
def track(
    scene: Path,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    model: Path | None = None,
    frames: Frames = ":",
    source: tuple[str, ...] = (),
    linker: str = "stitch",
    overlap: float | None = None,
    smoothness: float | None = None,
    fill: bool = True,
    smooth: bool = True,
    footage: bool = False,
    lag: float = 2.0,
    rate: Rate = 8.0,
    detector: Detector = DEFAULT_DETECTOR,
    seed: Seed = 0,
    device: Device = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Track the people in a scene's footage, or from its live cameras.

    Parameters
    ----------
    scene
        The scene's TOML file.
    output
        The folder for tracks.csv and report.html. Live rows are printed as JSON lines, and
        kept in the folder if there is one.
    model
        A file from `footfall train`. Without it, boxes are fused if every camera has them;
        otherwise a model is first trained and kept in the folder.
    source
        NAME=PATH: other footage, or a stream, for the camera NAME. Repeat it for each camera.
    linker
        stitch, mussp, mussp-flow, ksp, ksp-flow or sort.
    overlap
        The weight of the penalty on two people in one place; 1 by default.
    smoothness
        The weight of the cost of a sudden turn; 0 by default.
    fill
        Add rows where a person was missed.
    smooth
        Smooth positions and velocities.
    footage
        Put the cameras' pictures in the report.
    lag
        With live cameras, the seconds from a picture to its rows.
    workers
        Run the network in this many local Dask processes.
    scheduler
        Run the network on the Dask cluster at this address.
    """
    from footfall.jobs.follow import is_live

    sources = named_sources(source)
    shared: dict[str, Any] = {"sources": sources, "linker": linker, "rate": rate, "device": device}
    shared |= {"overlap": overlap, "smoothness": smoothness, "fill": fill, "smooth": smooth}
    if is_live(scene, sources):
        from footfall.cli.live import relay

        if model is None:
            raise FootfallError("live cameras need a --model; train one on a recording of them")
        if frames != ":" or footage or workers or scheduler:
            raise FootfallError("--frames, --footage, --workers and --scheduler need recordings")
        return relay(footfall.follow(scene, model=model, lag=lag, **shared), output)
    if output is None:
        raise FootfallError("give the folder for the results with --output, or -o")
    with progress_display() as progress, compiling_notice():
        tracks = footfall.track(
            scene,
            output,
            model=model,
            frames=frame_span(frames),
            footage=footage,
            detector=detector,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **shared,
        )
    count = tracks.id.max(initial=0)
    print(f"Wrote {output / 'tracks.csv'} and {output / 'report.html'} (tracks: {count})")
    return None
