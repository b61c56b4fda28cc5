"""footfall train."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from footfall.core.progress import Progress, silent
from footfall.core.timeline import DEFAULT_RATE, Timeline
from footfall.detectors import DEFAULT_DETECTOR
from footfall.errors import FileError, FootfallError, file_errors
from footfall.flownet.training.pairs import Pairs, choose_pairs
from footfall.io.files import check_output
from footfall.io.labels import read_labels
from footfall.jobs import require_vision
from footfall.scene import Scene, load_scene

if TYPE_CHECKING:
    from footfall.flownet.settings import Settings

logger = logging.getLogger(__name__)


def train(
    scene: Path | str,
    output: Path | str,
    *,
    frames: slice | None = None,
    preset: str | Settings = "fast",
    rate: float = DEFAULT_RATE,
    steps: int | None = None,
    detector: str = DEFAULT_DETECTOR,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Learn a scene and write the model to `output`; return that path.

    It learns from the scene's labels, else its boxes, else what `detector` finds in some clips.
    An interrupted run leaves `output` + ".partial", from which the same call carries on.
    `steps` overrides the length of the preset's schedule.
    """
    from footfall.flownet.settings import choose_preset

    settings, output = choose_preset(preset), Path(output)
    if seed < 0 or seed >= 2**63 or (steps is not None and steps < 1):
        raise FootfallError("the seed must be from 0 to 2^63 - 1, and the steps 1 or more")
    loaded = load_scene(scene)
    loaded.require_footage()
    check_output(output, loaded.files)
    require_vision()
    if loaded.labels is not None:
        pairs = _labelled(loaded, loaded.labels, loaded.during(frames), rate)
    else:
        if any(table.boxes for table in loaded.file.camera):
            loaded = load_scene(scene, with_boxes=True)
        pairs = _self_taught(loaded, loaded.during(frames), rate, detector, device, progress)

    from footfall.compute.device import choose_device
    from footfall.flownet.training.loop import fit

    checkpoint = output.with_name(output.name + ".partial")
    fit(
        loaded,
        pairs,
        settings,
        seed=seed,
        steps=steps,
        device=choose_device(device),
        checkpoint_path=checkpoint,
        progress=progress,
    ).save(output)
    checkpoint.unlink(missing_ok=True)
    return output


def _labelled(scene: Scene, path: Path, timeline: Timeline, rate: float) -> Pairs:
    labels, following = read_labels(path), timeline.following(rate)
    with file_errors(path, FootfallError):
        pairs = choose_pairs(timeline, following, labels)
    if strays := np.setdiff1d(list(labels), scene.timeline.frame).tolist():
        logger.warning(
            "%s: labelled frames that the footage lacks are not used: %d, from frame %d",
            *(path, len(strays), strays[0]),
        )
    people = np.concatenate(pairs.people)
    if not (shapely.intersects_xy(scene.area, *people.T) & scene.sees(people)).any():
        raise FileError(path, "puts nobody where the cameras see the area; is it in metres?")
    return pairs


def _self_taught(
    scene: Scene,
    timeline: Timeline,
    rate: float,
    detector: str,
    device: str | None,
    progress: Progress,
) -> Pairs:
    from footfall.calibration.diagnosis import require_sound
    from footfall.detectors.filtering import without_still_figures
    from footfall.detectors.sampling import box_steps, sample_boxes
    from footfall.flownet.training.pseudo_labels import TEACHING, pseudo_labels
    from footfall.fusion.fuse import fuse

    if any(source.boxes is None for source in scene.sources):
        require_vision("transformers")
    times = box_steps(scene, timeline, rate)
    times, views = sample_boxes(
        scene, times, TEACHING, detector=detector, device=device, progress=progress
    )
    views = without_still_figures(scene, views)
    require_sound(scene, views)
    detections = fuse(scene, views, times, progress=progress)
    with file_errors(scene.path, FootfallError):
        return pseudo_labels(detections)
