"""footfall track."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from footfall.detections import Detections
from footfall.errors import FileError
from footfall.formats.files import check_output, replacing
from footfall.formats.scene_file import read_scene_file
from footfall.formats.tracks import write_tracks
from footfall.jobs import require_vision
from footfall.jobs.train import train
from footfall.linking import KSP, Linker, choose_linker, make_tracks
from footfall.progress import Progress, silent
from footfall.report import render_report
from footfall.scene import Scene, load_scene
from footfall.scene.clock import DEFAULT_RATE
from footfall.teacher import DEFAULT_DETECTOR
from footfall.teacher.sampling import box_steps
from footfall.teacher.sifting import sift
from footfall.tracks import Tracks

logger = logging.getLogger(__name__)


def track(
    scene: Path | str,
    output: Path | str,
    *,
    model: Path | str | None = None,
    frames: slice | None = None,
    sources: Mapping[str, Path | str] | None = None,
    linker: str | Linker = "stitch",
    fill: bool = True,
    smooth: bool = True,
    rate: float = DEFAULT_RATE,
    detector: str = DEFAULT_DETECTOR,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Tracks:
    """Track a scene's footage, and write tracks.csv and report.html into the folder `output`.

    With no `model`, the cameras' boxes are fused if all have some. Otherwise a model is first
    trained on the whole scene, with `detector` and `seed`, and kept in `output`.
    `sources` gives other footage for the cameras that it names.
    """
    output, link = Path(output), choose_linker(linker)
    boxed = all(table.boxes for table in read_scene_file(Path(scene)).camera)
    fused = boxed and model is None and not sources
    loaded = load_scene(scene, sources=sources, with_boxes=fused)
    timeline = loaded.during(frames)
    times = box_steps(loaded, timeline, rate) if fused else timeline.thinned(rate).time
    table, page = output / "tracks.csv", output / "report.html"
    for path in (table, page):
        check_output(path, [*loaded.files, *([Path(model)] if model else [])])
    if fused:
        detections = _fused(loaded, times, progress)
    else:
        loaded.require_footage()
        if model is None:
            model = output / "model.safetensors"
            train(
                scene, model, rate=rate, detector=detector, seed=seed, device=device,
                progress=progress,
            )  # fmt: skip
            logger.info(
                "Kept the model in %s; give it as --model to skip training next time", model
            )
        detections = _watched(loaded, Path(model), times, device, progress, isinstance(link, KSP))
    reported = loaded.area.difference(loaded.obstacles)
    tracks = make_tracks(detections, timeline, link, area=reported, fill=fill, smooth=smooth)
    with replacing(page) as page_scratch, replacing(table) as table_scratch:
        write_tracks(table_scratch, tracks, loaded.start)
        page_scratch.write_text(render_report(loaded, timeline, tracks), encoding="utf-8")
    return tracks


def _fused(scene: Scene, times: np.ndarray, progress: Progress) -> Detections:
    from footfall.checking.diagnosis import vetted_fusion

    views = [sift(feed, feed.boxes) for feed in scene.feeds if feed.boxes is not None]
    return vetted_fusion(scene, views, times, progress)


def _watched(
    scene: Scene, path: Path, times: np.ndarray, device: str | None, progress: Progress, maps: bool
) -> Detections:
    require_vision()
    from footfall.flownet.device import choose_device
    from footfall.flownet.inference import detect
    from footfall.flownet.model import Model

    model = Model.load(path)
    if not model.network.pooled and set(model.cameras) != {feed.name for feed in scene.feeds}:
        raise FileError(path, f"is a model for exactly the cameras {', '.join(model.cameras)}")
    return detect(scene, model, times, choose_device(device), progress, maps)
