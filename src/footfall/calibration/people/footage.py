"""From a scene's footage or boxes to a survey of its cameras."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from footfall.calibration.people.backdrop import backdrop
from footfall.calibration.people.refusals import MOVING, background_moves
from footfall.calibration.people.scale import Measured
from footfall.calibration.people.solve import CameraBoxes, Survey, survey
from footfall.calibration.people.stretch import stretches
from footfall.calibration.people.verticals import NO_EDGES, straight_edges
from footfall.core.config.calibration import CalibrationConfig
from footfall.core.progress import Progress
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.filtering import filter_boxes
from footfall.detectors.reuse import Detect
from footfall.detectors.static import showing, still_figures
from footfall.detectors.tiles import whole_picture
from footfall.errors import FileError
from footfall.io.scene_file import SceneFile
from footfall.scene.cameras import open_cameras
from footfall.scene.source import CameraSource, calibrated

logger = logging.getLogger(__name__)
_UNKNOWN = {"K": np.eye(3).tolist(), "rvec": [np.pi, 0, 0], "t": [0, 0, 1]}
_REGISTERED, _REGISTERED_SIDE = 24, 640


@dataclass(frozen=True, eq=False)
class Surveyed:
    """A survey, with what it was made from."""

    survey: Survey
    sources: dict[str, CameraSource]
    boxes: dict[str, ViewBoxes]
    pictures: dict[str, np.ndarray | None]
    """Each view with its people taken out."""


def open_sources(file: SceneFile, path: Path) -> list[CameraSource]:
    """Open a scene's cameras. Of one that has no calibration, only the `camera`'s size is true."""
    sources = []
    for timed, table in zip(open_cameras(file, path, with_boxes=True), file.camera, strict=True):
        if not table.calibration:
            if not (timed.footage or table.boxes_size or table.size):
                cause = f"camera {table.name!r} has no source; give it a size = [width, height]"
                raise FileError(path, cause)
            table = table.model_copy(update={"calibration": [_UNKNOWN]})
        sources.append(calibrated(timed, table, path))
    return sources


def survey_sources(
    sources: Sequence[CameraSource],
    file: SceneFile,
    detect: Detect | None,
    config: CalibrationConfig,
    measured: Measured | None,
    progress: Progress,
) -> Surveyed:
    """Survey the busiest minutes, and more of the footage if those leave a camera out."""
    given = {table.name for table in file.camera if table.calibration}
    for attempt, times in enumerate(stretches(sources)):
        if attempt:
            logger.info("That did not place every camera, so more of the footage is tried")
        views, pictures, refused = {}, {}, {}
        for source, own in zip(sources, times, strict=True):
            if source.name not in given and source.boxes is None and not len(own):
                refused[source.name] = (
                    "has no footage of the minutes in which the others are busy; "
                    "check its start and offset"
                )
            elif source.name not in given and _moves(source, own):
                refused[source.name] = MOVING
            else:
                found = _people(source, own, detect, progress)
                camera = source.camera if source.name in given else None
                picture = pictures[source.name] = backdrop(source, found)
                edges = NO_EDGES if picture is None else straight_edges(picture)
                views[source.name] = CameraBoxes(source.camera.size, found, camera, edges)
        result = survey(views, config, measured, progress)
        if result.is_whole:
            break
    boxes = {name: view.boxes for name, view in views.items()}
    result = replace(result, refused=refused | result.refused)
    return Surveyed(result, {source.name: source for source in sources}, boxes, pictures)


def _people(
    source: CameraSource, times: np.ndarray, detect: Detect | None, progress: Progress
) -> ViewBoxes:
    def named(stage: str, done: int, total: int) -> None:
        progress(f"{stage} in {source.name}", done, total)

    if source.boxes is not None:
        found = filter_boxes(source, source.boxes.at(times)[0])
    else:
        assert detect is not None
        found = filter_boxes(source, detect([whole_picture(source)], times, named)[0])
    return found[~showing(found, still_figures(found))]


def _moves(source: CameraSource, times: np.ndarray) -> bool:
    scale = _REGISTERED_SIDE / max(source.camera.size)
    width, height = (round(side * scale) for side in source.camera.size)
    pictures = source.read(times[:: len(times) // _REGISTERED + 1], (width, height))
    return background_moves([picture.copy() for picture in pictures if picture is not None])
