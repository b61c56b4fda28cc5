"""footfall edit."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from footfall.analysis import results
from footfall.analysis.recount import Recounter
from footfall.calibration.points.fit import Fit
from footfall.calibration.together import Calibrator
from footfall.compute.extras import require_vision
from footfall.core.body import HEIGHT
from footfall.core.config.points import PointsConfig
from footfall.core.progress import Progress, silent
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.detectors.reuse import Detect
from footfall.detectors.sampling import load_detector
from footfall.errors import FootfallError
from footfall.io.files import check_output
from footfall.io.scene_file import read_scene_file
from footfall.jobs.calibrate_from_people import calibrate_from_people, check_height
from footfall.service.edit.editor import LARGEST_REQUEST, Editor
from footfall.service.local import open_in_browser, serve

logger = logging.getLogger(__name__)


def edit(
    scene: Path | str,
    tracks: Path | str | None = None,
    *,
    port: int = 0,
    height: float = HEIGHT,
    detector: AnyDetector = DEFAULT_DETECTOR,
    device: str | None = None,
    ready: Callable[[str], object] = open_in_browser,
) -> None:
    """Serve the page on which a site is set up, until it is closed there or by Ctrl-C.

    `scene` may be the folder that `track` wrote. The paths of `tracks`, by default any beside the
    scene, are shown and counted. The page's address is given to `ready`. The people's mean `height`
    and the `detector` are for calibrating.
    """
    path = Path(scene) / "scene.toml" if Path(scene).is_dir() else Path(scene)
    read_scene_file(path)
    recounter = None if tracks is None else _recounter(Path(tracks), path)
    if tracks is None and results.tracks_file(path.parent).exists():
        try:
            recounter = _recounter(path.parent, path)
        except FootfallError as error:
            logger.warning("No paths are shown: %s", error)
    with suppress(KeyboardInterrupt):
        show_page(path, recounter, None, port, ready, height, detector, device)


def show_page(
    scene: Path,
    recounter: Recounter | None,
    wanted: tuple[str, dict[str, Any]] | None,
    port: int,
    ready: Callable[[str], object],
    height: float,
    detector: AnyDetector,
    device: str | None,
) -> dict[str, Fit]:
    """Serve an `Editor` until it is finished. Returns the calibrations that were saved."""
    check_output(scene)

    def survey(progress: Progress) -> None:
        options: dict[str, Any] = {"height": height, "detector": detector, "device": device}
        calibrate_from_people(scene, **options, progress=progress)

    editor = Editor(scene, calibrator(height, detector, device), survey, recounter, wanted)
    serve(editor.routes(), port, ready, editor.finished, LARGEST_REQUEST)
    return editor.fits


def calibrator(
    height: float, detector: AnyDetector, device: str | None, progress: Progress = silent
) -> Calibrator:
    """Return a calibrator that loads the detector only if it needs it."""
    check_height(height)

    @cache
    def load() -> Detect:
        require_vision("transformers")
        return load_detector(detector, device)

    return Calibrator(load, PointsConfig(height=height), progress)


def _recounter(tracks: Path, scene: Path) -> Recounter:
    found = results.find_results(tracks, scene, None, ())
    results.check_site(results.tracks_file(tracks), found, results.scene_area(scene))
    return Recounter(found)
