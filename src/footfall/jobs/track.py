"""footfall track."""

import logging
from collections.abc import Mapping
from pathlib import Path

from footfall.errors import FileError
from footfall.formats.files import check_output, replacing
from footfall.formats.tracks import write_tracks
from footfall.jobs import require_vision
from footfall.jobs.train import train
from footfall.linking import KSP, Linker, choose_linker, make_tracks
from footfall.progress import Progress, silent
from footfall.report import render_report
from footfall.scene import load_scene
from footfall.scene.clock import DEFAULT_RATE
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
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Tracks:
    """Track a scene's footage, and write tracks.csv and report.html into the folder `output`.

    With no `model`, one is first trained on the whole scene, with `seed`, and kept in `output`.
    `sources` gives other footage for the cameras that it names.
    """
    output, link = Path(output), choose_linker(linker)
    loaded = load_scene(scene, sources=sources)
    timeline = loaded.during(frames)
    steps = timeline.thinned(rate)
    table, page = output / "tracks.csv", output / "report.html"
    for path in (table, page):
        check_output(path, [*loaded.files, *([Path(model)] if model else [])])
    if model is None:
        model = output / "model.safetensors"
        train(scene, model, rate=rate, seed=seed, device=device, progress=progress)
        logger.info("Kept the model in %s; give it as --model to skip training next time", model)

    require_vision()
    from footfall.flownet.device import choose_device
    from footfall.flownet.inference import detect
    from footfall.flownet.model import Model

    trained = Model.load(Path(model))
    if not trained.network.pooled and set(trained.cameras) != {feed.name for feed in loaded.feeds}:
        raise FileError(model, f"is a model for exactly the cameras {', '.join(trained.cameras)}")
    detections = detect(
        loaded, trained, steps.time, choose_device(device), progress, isinstance(link, KSP)
    )
    reported = loaded.area.difference(loaded.obstacles)
    tracks = make_tracks(detections, timeline, link, area=reported, fill=fill, smooth=smooth)
    with replacing(page) as page_scratch, replacing(table) as table_scratch:
        write_tracks(table_scratch, tracks, loaded.start)
        page_scratch.write_text(render_report(loaded, timeline, tracks), encoding="utf-8")
    return tracks
