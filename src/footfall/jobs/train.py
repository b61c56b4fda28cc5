"""footfall train."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from footfall.errors import FileError, FootfallError, blaming
from footfall.flownet.pairs import Pairs, choose_pairs
from footfall.formats.files import check_output
from footfall.formats.labels import read_labels
from footfall.jobs import require_vision
from footfall.progress import Progress, silent
from footfall.scene import Scene, load_scene
from footfall.scene.clock import DEFAULT_RATE, Timeline
from footfall.teacher import DEFAULT_DETECTOR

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

    from footfall.flownet.device import choose_device
    from footfall.flownet.training import fit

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
    with blaming(path, FootfallError):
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
    from footfall.checking.diagnosis import vetted_fusion
    from footfall.teacher.lessons import TEACHING, lessons
    from footfall.teacher.sampling import box_steps, sample_boxes

    if any(feed.boxes is None for feed in scene.feeds):
        require_vision("transformers")
    times = box_steps(scene, timeline, rate)
    times, views = sample_boxes(
        scene, times, TEACHING, detector=detector, device=device, progress=progress
    )
    detections = vetted_fusion(scene, views, times, progress)
    with blaming(scene.path, FootfallError):
        return lessons(detections)
