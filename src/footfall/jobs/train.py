"""footfall train."""

from functools import partial
from pathlib import Path
from typing import Any

from footfall.core.progress import Progress, silent
from footfall.core.timeline import DEFAULT_RATE
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.errors import FootfallError
from footfall.flownet.settings import Settings, choose_preset
from footfall.flownet.training.labels import labelled_pairs, self_taught_pairs
from footfall.io.files import check_output
from footfall.io.scene_file import read_scene_file
from footfall.jobs import require_vision
from footfall.scene import load_scene


def train(
    scene: Path | str,
    output: Path | str,
    *,
    frames: slice | None = None,
    preset: str | Settings = "fast",
    rate: float = DEFAULT_RATE,
    steps: int | None = None,
    detector: AnyDetector = DEFAULT_DETECTOR,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Learn a scene and write the model to `output`; return that path.

    It learns from the scene's labels, else its boxes, else what `detector` finds in some clips.
    An interrupted run leaves `output` + ".partial", from which the same call carries on.
    `steps` overrides the length of the preset's schedule.
    """
    settings, output = choose_preset(preset), Path(output)
    if seed < 0 or seed >= 2**63 or (steps is not None and steps < 1):
        raise FootfallError("the seed must be from 0 to 2^63 - 1, and the steps 1 or more")
    loaded = load_scene(scene, with_boxes=not read_scene_file(Path(scene)).labels)
    loaded.require_footage()
    check_output(output, loaded.files)
    require_vision()
    if loaded.labels is not None:
        pairs = labelled_pairs(loaded, loaded.labels, loaded.during(frames), rate)
    else:
        if any(source.boxes is None for source in loaded.sources):
            require_vision("transformers")
        pairs = self_taught_pairs(loaded, loaded.during(frames), rate, detector, device, progress)
    from footfall.flownet.training.loop import fit

    fit(loaded, pairs, settings, output, seed, steps, device, progress)
    return output


def train_once(
    scene: Path | str, model: Path, device: str | None, progress: Progress, **options: Any
) -> None:
    """Train `model`, unless it was trained on this scene's footage with these `options`."""
    from footfall.flownet.training.reuse import reuse_or_train

    job = partial(train, scene, device=device, progress=progress, **options)
    reuse_or_train(model, load_scene(scene).digest(sorted(options.items())), job)
