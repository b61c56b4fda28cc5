"""footfall calibrate."""

import logging
import webbrowser
from collections.abc import Callable
from pathlib import Path

from footfall.calibration.from_points import Fit, fit_camera
from footfall.calibration.subject import Subject
from footfall.errors import FootfallError, file_errors
from footfall.io.points import read_point_pairs
from footfall.service.calibration_page import serve
from footfall.viz.diagnostics import draw_fit

logger = logging.getLogger(__name__)


def _open_in_browser(address: str) -> None:
    logger.warning("Click the points at %s (Ctrl-C gives up)", address)
    webbrowser.open(address)


def calibrate(
    scene: Path | str,
    camera: str | None = None,
    *,
    points: Path | str | None = None,
    focal: float | None = None,
    port: int = 0,
    ready: Callable[[str], object] = _open_in_browser,
) -> Fit:
    """Calibrate a camera, by default the first that has no calibration, and write it to the scene.

    `points` is a table of u, v, x, y. Without it they are clicked on a page, whose address is given
    to `ready`. `focal` is in pixels, and is estimated if it is not given.
    """
    subject = Subject.open(Path(scene), camera)
    if points is None:
        fit, path = serve(subject, focal, port, ready)
    else:
        pixels, floor = read_point_pairs(Path(points))
        with file_errors(Path(points), FootfallError):
            fit = fit_camera(pixels, floor, subject.size, focal)
        path = subject.save(fit, pixels, floor, draw_fit(subject, fit, pixels, floor))
    name, picture = subject.table.name, path.with_suffix(".jpg")
    logger.info("Camera %r now uses %s; its metre grid is drawn in %s", name, path, picture)
    return fit
