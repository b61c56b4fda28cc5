"""footfall calibrate --from-people."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely

from footfall.calibration.people.footage import Surveyed, open_sources, survey_sources
from footfall.calibration.people.model import as_parts
from footfall.calibration.people.scale import Measured
from footfall.calibration.people.solve import Floor, Placement
from footfall.calibration.saving import calibration_text, keep
from footfall.compute.extras import require_vision
from footfall.core.body import HEIGHT
from footfall.core.config.calibration import CalibrationConfig
from footfall.core.progress import Progress, silent
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.detectors.sampling import load_detector
from footfall.errors import FileError, FootfallError
from footfall.io.files import atomic_write, check_output, file_name
from footfall.io.scene_file import SceneFile, read_scene_file
from footfall.io.scene_text import SceneText, replace_keys
from footfall.scene.source import CameraSource
from footfall.viz.survey import draw_grid, stitch_plan

logger = logging.getLogger(__name__)
MAKER = "footfall calibrate --from-people"
_HEIGHTS = (0.8, 2.3)
_PLAN = "floor-from-above"


def calibrate_from_people(
    scene: Path | str,
    *,
    height: float = HEIGHT,
    camera_height: tuple[str, float] | None = None,
    length: tuple[str, float, float, float, float, float] | None = None,
    detector: AnyDetector = DEFAULT_DETECTOR,
    device: str | None = None,
    progress: Progress = silent,
) -> dict[str, Placement]:
    """Calibrate every camera that has no calibration, and write it and its offset to the scene.

    People's mean `height`, in metres, sets the scale. In its place, `camera_height` is a camera's
    name and its metres above the floor; `length` is its name, u and v of two spots on the floor,
    and the metres between them. If some camera cannot be placed, the others are still written.
    """
    path = Path(scene)
    file, surveyor = read_scene_file(path), Surveyor(height, camera_height, length, detector)
    if all(table.calibration for table in file.camera):
        logger.info("Every camera has a calibration; take one's out to have it made again")
        return {}
    check_output(path)
    found = surveyor.survey(file, path, open_sources(file, path), device, progress)
    floors, placed = found.survey.floors, {}
    # A camera alone is the least sure, and would then hold the others to its errors.
    if floors and floors[0].placed and (len(floors[0].names) > 1 or found.survey.is_whole):
        text, placed = SceneText.read(path), floors[0].placed
        write_floor(text, path.parent, floors[0], found)
        text.write(path)
    if faults := found.survey.faults:
        raise FileError(path, ". ".join(faults))
    return placed


@dataclass(frozen=True)
class Surveyor:
    """The user's choices, as `calibrate_from_people` describes them."""

    height: float = HEIGHT
    camera_height: tuple[str, float] | None = None
    length: tuple[str, float, float, float, float, float] | None = None
    detector: AnyDetector = DEFAULT_DETECTOR

    def survey(
        self,
        file: SceneFile,
        path: Path,
        sources: Sequence[CameraSource],
        device: str | None,
        progress: Progress,
    ) -> Surveyed:
        """Check what can be checked at once, and then find the people and fit the cameras."""
        measured = self._measured(file)
        if measured:
            measured.check({source.name: source.camera.size for source in sources})
        _check_frame(file, path)
        detect = None
        if any(source.boxes is None for source in sources):
            require_vision("transformers")
            detect = load_detector(self.detector, device)
        config = CalibrationConfig(height=self.height)
        return survey_sources(sources, file, detect, config, measured, progress)

    def _measured(self, file: SceneFile) -> Measured | None:
        check_height(self.height)
        if self.camera_height and self.length:
            raise FootfallError("give --camera-height or --length, and not both")
        if (self.camera_height or self.length) and any(t.calibration for t in file.camera):
            raise FootfallError("the calibrated cameras set the scale, so no measurement can")
        if self.length:
            return Measured(self.length[0], self.length[5], self.length[1:5])
        return Measured(*self.camera_height) if self.camera_height else None


def check_height(height: float) -> None:
    """Refuse a mean height that people do not have."""
    if not _HEIGHTS[0] <= height <= _HEIGHTS[1]:
        raise FootfallError(f"--height is people's mean height in metres, not {height}")


def _check_frame(file: SceneFile, path: Path) -> None:
    """People show nothing of the user's origin and axes, so nothing may be placed by those."""
    if any(table.calibration for table in file.camera):
        return
    if keys := [key for key in ("line", "zone", "obstacles", "labels") if getattr(file, key)]:
        raise FileError(
            path,
            f"has {' and '.join(keys)} in metres, and no camera shows where their origin is; "
            "calibrate one camera from points first, or add them after calibrating",
        )
    if file.area:
        logger.warning("%s: its area gives way to where people walk, on new axes", path)
    if file.plan and file.plan.extent and _PLAN not in file.plan.image:
        logger.warning("%s: lay the site on its plan again, with footfall edit", path)


def write_floor(text: SceneText, folder: Path, floor: Floor, found: Surveyed) -> None:
    """Write a floor's calibrations and pictures below `folder`, and name them in its scene."""
    views, below = [], folder / "calibration"
    for name in (name for name in floor.names if name in found.boxes):
        source, boxes, placement = found.sources[name], found.boxes[name], floor.placed.get(name)
        view, camera = found.pictures[name], placement.camera if placement else source.camera
        views += [] if view is None else [(view, camera)]
        if placement is None:
            continue
        content = {"made_by": MAKER, "camera": name, **as_parts(placement.camera)}
        content["uncertainty"] = round(placement.uncertainty, 3)
        if source.boxes is None:
            content["detected_frames"] = source.numbers[np.isin(source.times, boxes.times)].tolist()
        path = keep(below / f"{file_name(name)}.json", calibration_text(content).encode())
        with atomic_write(picture := path.with_suffix(".jpg")) as scratch:
            scratch.write_bytes(_jpeg(draw_grid(view, camera, floor.area, boxes, name)))
        table, offset = text.camera(name), round(source.offset + placement.offset, 3)
        stale = ["units"] + ["size"] * (list(table.get("size", [])) != content["size"])
        replace_keys(table, "calibration", path.relative_to(folder).as_posix(), stale)
        replace_keys(table, "offset", offset + 0.0)
        assert placement.camera.position is not None
        logger.info(
            "Camera %r is %.1f m up, with offset %.2f s, and places people to about %.2f m; see %s",
            *(name, placement.camera.position[2], offset, placement.uncertainty, picture),
        )
    new_axes = len(floor.placed) == len(floor.names)
    if new_axes or ("area" not in text.root and floor.is_all_walked):
        replace_keys(text.root, "area", shapely.get_coordinates(floor.area)[:-1].round(2).tolist())
    if views and floor.placed and all(_PLAN in str(plan) for plan in text.tables("plan")):
        plan = stitch_plan(views, floor.area)
        image = keep(below / f"{_PLAN}.jpg", _jpeg(plan.picture)).relative_to(folder)
        text.set_table("plan", {"image": image.as_posix(), "extent": list(plan.extent)})


def _jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
