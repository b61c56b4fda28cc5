"""footfall train."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from footfall.errors import FileError, FootfallError, blaming
from footfall.formats.files import check_output
from footfall.formats.labels import read_labels
from footfall.jobs import require_vision
from footfall.progress import Progress, silent
from footfall.scene import load_scene
from footfall.scene.clock import DEFAULT_RATE

if TYPE_CHECKING:
    from footfall.flownet.settings import Settings

logger = logging.getLogger(__name__)


def train(
    scene: Path | str,
    output: Path | str,
    *,
    frames: slice | None = None,
    preset: "str | Settings" = "fast",
    rate: float = DEFAULT_RATE,
    steps: int | None = None,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Learn a scene from its labels, write the model to `output` and return that path.

    An interrupted run leaves `output` + ".partial", from which the same call carries on.
    `steps` overrides the length of the preset's schedule.
    """
    from footfall.flownet.pairs import choose_pairs
    from footfall.flownet.settings import choose_preset

    settings, output = choose_preset(preset), Path(output)
    if seed < 0 or seed >= 2**63 or (steps is not None and steps < 1):
        raise FootfallError("the seed must be from 0 to 2^63 - 1, and the steps 1 or more")
    loaded = load_scene(scene)
    if loaded.labels is None:
        raise FileError(loaded.path, 'has no labels to learn from; add labels = "labels.csv"')
    check_output(output, loaded.files)
    labels, timeline = read_labels(loaded.labels), loaded.during(frames)
    following = timeline.following(rate)
    with blaming(loaded.labels, FootfallError):
        pairs = choose_pairs(timeline, following, labels)
    if strays := np.setdiff1d(list(labels), loaded.timeline.frame).tolist():
        logger.warning(
            "%s: labelled frames that the footage lacks are not used: %d, from frame %d",
            *(loaded.labels, len(strays), strays[0]),
        )
    people = np.concatenate(pairs.people)
    if not (shapely.intersects_xy(loaded.area, *people.T) & loaded.sees(people)).any():
        raise FileError(
            loaded.labels, "puts nobody where the cameras see the area; is it in metres?"
        )

    require_vision()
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
