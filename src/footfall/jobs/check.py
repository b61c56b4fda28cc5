"""footfall check."""

from pathlib import Path

import cv2

from footfall.calibration.check import check_scene
from footfall.calibration.findings import Diagnosis
from footfall.compute.extras import require_vision
from footfall.core.body import HEIGHT
from footfall.core.progress import Progress, silent
from footfall.core.timeline import DEFAULT_RATE
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.detectors.sampling import Budget, box_steps, sample_boxes
from footfall.io.files import atomic_write, check_output, file_name
from footfall.jobs.calibrate_from_people import check_height
from footfall.scene import load_scene
from footfall.viz.diagnostics import draw_coverage, draw_view

_SAMPLE = Budget(pixels=200e6, steps=(100, 400), clip_seconds=10.0)


def check(
    scene: Path | str,
    output: Path | str | None = None,
    *,
    detect: bool = True,
    height: float = HEIGHT,
    detector: AnyDetector = DEFAULT_DETECTOR,
    device: str | None = None,
    progress: Progress = silent,
) -> Diagnosis:
    """Find what is wrong with a scene, and draw its views and coverage into the folder `output`.

    Cameras with no boxes are shown to `detector`. Without `detect`, only their geometry is checked.
    The scale is judged by people's mean `height`, in metres.
    """
    check_height(height)
    loaded = load_scene(scene, with_boxes=True, strict=False)
    names = [file_name(source.name) for source in loaded.sources]
    files = [*(f"view-{n}-{name}.png" for n, name in enumerate(names, 1)), "coverage.png"]
    paths = [] if output is None else [Path(output) / file for file in files]
    for path in paths:
        check_output(path, loaded.files)

    views: list[ViewBoxes] = []
    has_boxes = all(source.boxes is not None for source in loaded.sources)
    if has_boxes or detect:
        if not has_boxes:
            require_vision("transformers")
        times = box_steps(loaded, loaded.timeline, DEFAULT_RATE)
        _, views = sample_boxes(
            loaded, times, _SAMPLE, detector=detector, device=device, progress=progress
        )
    diagnosis, still = check_scene(loaded, views, height)

    if paths:
        pictures = [draw_view(loaded, *pair) for pair in zip(loaded.sources, still, strict=True)]
        for path, picture in zip(paths, [*pictures, draw_coverage(loaded)], strict=True):
            with atomic_write(path) as scratch:
                cv2.imencode(".png", picture[..., ::-1])[1].tofile(scratch)
    return diagnosis
