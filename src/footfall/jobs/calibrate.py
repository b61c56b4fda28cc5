"""footfall calibrate."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from footfall.calibration.points.fit import Fit, check_lens
from footfall.calibration.subject import Clicks, Subject, choose_camera
from footfall.core.body import HEIGHT
from footfall.core.progress import Progress, silent
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.errors import FootfallError, file_errors
from footfall.io.files import check_output
from footfall.io.points import read_point_pairs
from footfall.io.scene_file import read_scene_file
from footfall.io.scene_text import SceneText
from footfall.jobs.edit import calibrator, show_page
from footfall.service.local import open_in_browser
from footfall.viz.diagnostics import draw_fit

logger = logging.getLogger(__name__)


def calibrate(
    scene: Path | str,
    camera: str | None = None,
    *,
    points: Path | str | None = None,
    focal: float | None = None,
    aspect: float | None = None,
    people: bool = False,
    force: bool = False,
    height: float = HEIGHT,
    detector: AnyDetector = DEFAULT_DETECTOR,
    device: str | None = None,
    port: int = 0,
    ready: Callable[[str], object] = open_in_browser,
    progress: Progress = silent,
) -> Fit:
    """Calibrate a camera, by default the first that has no calibration, and write it to the scene.

    `points` is a table of u, v, x, y. Without it they are clicked on a page, whose address is given
    to `ready`. `focal` is in pixels, and `aspect` is the view's true width over its height; both
    are estimated if they are not given. With `people`, or if the points leave heights in doubt,
    people of the mean `height` are used too. A calibration that is likely to be wrong is refused,
    unless by `force`.
    """
    scene = Path(scene)
    table = choose_camera(scene, file := read_scene_file(scene), camera)
    subject = Subject.open(scene, file, table)
    check_lens(subject.size, focal, aspect)
    given: dict[str, Any] = {"focal": focal, "aspect": aspect, "people": people}
    if points is None:
        wanted = table.name, {key: value for key, value in given.items() if value}
        fits = show_page(scene, None, wanted, port, ready, height, detector, device)
        if table.name not in fits:
            raise FootfallError(f"the page was closed, and camera {table.name!r} is as it was")
        return _warned(fits[table.name])

    if table.source and subject.pictures is None:
        raise subject.faults[0]
    check_output(scene)
    fitter, area = calibrator(height, detector, device, progress), file.area
    rows = list(map(tuple, np.hstack(read_point_pairs(Path(points))).tolist()))
    with file_errors(Path(points), FootfallError):
        clicks = Clicks.model_construct(points=rows, **given)
        fit = fitter.fit(subject, clicks, shapely.Polygon(area) if area else None)
        fit.require_usable(force)
    text = SceneText.read(scene)
    path = subject.store(text, fit, clicks, draw_fit(subject, fit, clicks))
    text.write(scene)
    picture = path.with_suffix(".jpg")
    logger.info("Camera %r now uses %s; its metre grid is drawn in %s", table.name, path, picture)
    return _warned(fit)


def _warned(fit: Fit) -> Fit:
    for note in fit.notes:
        logger.warning("%s", note)
    return fit
