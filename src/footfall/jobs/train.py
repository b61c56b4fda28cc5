"""footfall train."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from footfall.compute.extras import require_vision
from footfall.core.progress import Progress, silent
from footfall.core.timeline import NETWORK_RATE
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.errors import FootfallError
from footfall.flownet.settings import Settings, choose_preset
from footfall.flownet.training.labels import labelled_pairs, self_taught_pairs
from footfall.flownet.training.lessons import Lesson
from footfall.io.files import check_output
from footfall.io.scene_file import read_scene_file
from footfall.runtime.inference import load_model
from footfall.scene import load_scene


def train(
    scene: Path | str | Sequence[Path | str],
    output: Path | str,
    *,
    frames: slice | None = None,
    sources: Mapping[str, Path | str] | None = None,
    start: Path | str | None = None,
    preset: str | Settings = "fast",
    rate: float = NETWORK_RATE,
    steps: int | None = None,
    detector: AnyDetector = DEFAULT_DETECTOR,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Learn a scene, or several of one site's days, and write the model to `output`; return that.

    It learns from a scene's labels, else its boxes, else what `detector` finds in some clips.
    `sources` gives other footage for the cameras that it names, which only `detector` can label.
    `start` is a model to teach more, with its own settings; its file is not changed.
    An interrupted run leaves `output` + ".partial", from which the same call carries on.
    `steps` overrides the length of the preset's schedule.
    """
    settings, output, sources = choose_preset(preset), Path(output), sources or {}
    paths = [Path(scene)] if isinstance(scene, Path | str) else list(map(Path, scene))
    if seed < 0 or seed >= 2**63 or (steps is not None and steps < 1):
        raise FootfallError("the seed must be from 0 to 2^63 - 1, and the steps 1 or more")
    if not paths or (sources and len(paths) > 1):
        raise FootfallError("give one scene with --source, or one or more scenes without it")
    scenes = [
        load_scene(path, sources=sources, with_boxes=not (sources or read_scene_file(path).labels))
        for path in paths
    ]
    for loaded in scenes:
        loaded.require_footage()
        check_output(output, [*loaded.files, *([Path(start)] if start else [])])
    require_vision()
    cameras = {tuple(source.name for source in loaded.sources) for loaded in scenes}
    if start:
        header = load_model(Path(start), list(min(cameras))).header
        settings, cameras = header.settings, {*cameras, tuple(header.cameras)}
    if settings.views == "stacked" and len(cameras) > 1:
        raise FootfallError("stacked views need the same cameras, in one order, in every scene")
    lessons = []
    for loaded in scenes:
        span = loaded.during(frames)
        if loaded.labels is not None and not sources:
            pairs = labelled_pairs(loaded, loaded.labels, span, rate)
        else:
            if any(source.boxes is None for source in loaded.sources):
                require_vision("transformers")
            pairs = self_taught_pairs(loaded, span, rate, detector, device, progress)
        lessons.append(Lesson(loaded, pairs, sources))
    from footfall.flownet.training.teaching import teach

    teach(
        Path(start) if start else settings, lessons, output,
        seed=seed, steps=steps, device=device, progress=progress,
    ).save(output)  # fmt: skip
    return output


def train_once(
    scene: Path | str, model: Path, device: str | None, progress: Progress, **options: Any
) -> None:
    """Train `model`, unless it was trained on this scene's footage with these `options`."""
    from footfall.flownet.training.reuse import reuse_or_train

    job = partial(train, scene, device=device, progress=progress, **options)
    reuse_or_train(model, load_scene(scene).digest(sorted(options.items())), job)
