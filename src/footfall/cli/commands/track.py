"""footfall track."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import footfall
from footfall.cli.app import (
    CameraHeight,
    Detector,
    Device,
    Frames,
    Height,
    Length,
    Seed,
    app,
    frame_span,
    named_sources,
)
from footfall.cli.display import compiling_notice, progress_display
from footfall.core.body import HEIGHT
from footfall.detectors import DEFAULT_DETECTOR
from footfall.errors import FootfallError


@app.command
def track(
    scene: list[Path],
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    model: Path | None = None,
    train: bool = True,
    relearn: bool = True,
    frames: Frames = ":",
    source: tuple[str, ...] = (),
    linker: str = "stitch",
    overlap: float | None = None,
    smoothness: float | None = None,
    fill: bool = True,
    smooth: bool = True,
    footage: bool = False,
    lag: float = 2.0,
    rate: float | None = None,
    detector: Detector = DEFAULT_DETECTOR,
    seed: Seed = 0,
    fps: float | None = None,
    height: Height = HEIGHT,
    camera_height: CameraHeight = None,
    length: Length = None,
    device: Device = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Track the people in some videos, in a scene's footage, or from its live cameras.

    Parameters
    ----------
    scene
        Videos or folders, one for each camera; or a scene's TOML file. Cameras with no
        calibration are calibrated from their people, into the output folder.
    output
        The folder for tracks.csv, report.html, summary.json and health.csv. Live rows are printed
        as JSON lines, and kept in the folder if there is one.
    model
        A file from `footfall train`. Without it, boxes are fused if every camera has them;
        otherwise a model is first trained and kept in the folder.
    train
        With --no-train, run the detector at every step and fuse its boxes: a quick first look at
        a short clip, and slow for a long one.
    relearn
        Check footage that is unlike what was taught against the detector, and teach a new model
        into the folder if the two disagree.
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
    rate
        The most steps a second: 8 for boxes, and for the network 5 or the rate that it learnt at.
    fps
        The frame rate of images, or of videos whose timestamps are wrong.
    workers
        Run the network in this many local Dask processes.
    scheduler
        Run the network on the Dask cluster at this address.
    """
    from footfall.jobs.follow import is_live
    from footfall.scene.layouts.own import is_footage

    sources = named_sources(source)
    shared: dict[str, Any] = {"sources": sources, "linker": linker, "rate": rate, "device": device}
    shared |= {"overlap": overlap, "smoothness": smoothness, "fill": fill, "smooth": smooth}
    if not is_footage(scene) and is_live(scene[0], sources):
        from footfall.cli.live import relay

        if model is None or not train:
            raise FootfallError("live cameras need a --model; train one on a recording of them")
        if frames != ":" or footage or workers or scheduler:
            raise FootfallError("--frames, --footage, --workers and --scheduler need recordings")
        return relay(
            footfall.follow(scene[0], model=model, lag=lag, output=output, **shared), output
        )
    if output is None:
        raise FootfallError("give the folder for the results with --output, or -o")
    with progress_display() as progress, compiling_notice():
        tracks = footfall.track(
            scene,
            output,
            model=model,
            train=train,
            relearn=relearn,
            frames=frame_span(frames),
            footage=footage,
            detector=detector,
            seed=seed,
            fps=fps,
            height=height,
            camera_height=camera_height,
            length=length,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **shared,
        )
    count = tracks.id.max(initial=0)
    print(f"Wrote {output / 'tracks.csv'} and {output / 'report.html'} (tracks: {count})")
    assert tracks.recording and tracks.recording.health
    print(tracks.recording.health.verdict)
    return None
