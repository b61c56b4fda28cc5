"""footfall detect."""

from dataclasses import replace
from pathlib import Path

from footfall.calibration.people.footage import open_sources
from footfall.compute.extras import require_vision
from footfall.core.progress import Progress, silent
from footfall.core.timeline import DEFAULT_RATE, check_rate, pictures_at
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.detectors.sampling import EVERY_STEP, sample_boxes
from footfall.io.files import atomic_write, check_output, file_name
from footfall.io.scene_file import read_scene_file
from footfall.io.view_boxes import write_view_boxes
from footfall.scene.scene import assemble
from footfall.viz.box_sheet import box_sheet


def detect(
    scene: Path | str,
    output: Path | str,
    *,
    frames: slice | None = None,
    rate: float = DEFAULT_RATE,
    detector: AnyDetector = DEFAULT_DETECTOR,
    device: str | None = None,
    progress: Progress = silent,
) -> dict[str, ViewBoxes]:
    """Find the people in each camera's footage, at up to `rate` pictures a second.

    Into the folder `output` go NAME.csv, which can be that camera's `boxes`, and NAME.jpg, with
    some of its pictures. If every camera has a calibration, far people are enlarged.
    """
    path, file = Path(scene), read_scene_file(Path(scene))
    check_rate(rate)
    calibrated = all(table.calibration for table in file.camera)
    sources = [replace(source, boxes=None) for source in open_sources(file, path)]
    loaded = assemble(path, file, sources, strict=calibrated)
    loaded.require_footage()
    stems = [file_name(source.name) for source in sources]
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
    paths = [[Path(output) / f"{stem}.{kind}" for kind in ("csv", "jpg")] for stem in stems]
    for own in (own for both in paths for own in both):
        check_output(own, loaded.files)
    require_vision("transformers")
    times = loaded.during(frames).thinned(rate).time
    budget = EVERY_STEP if calibrated else replace(EVERY_STEP, tiling=None)
    _, views = sample_boxes(
        loaded, times, budget, detector=detector, device=device, progress=progress
    )
    for source, boxes, (table, picture) in zip(sources, views, paths, strict=True):
        write_view_boxes(table, boxes, source.numbers[pictures_at(source.times, boxes.times)])
        with atomic_write(picture) as scratch:
            scratch.write_bytes(box_sheet(source, boxes))
    return {source.name: boxes for source, boxes in zip(sources, views, strict=True)}
