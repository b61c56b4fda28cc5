"""From lessons to a model: a new one, or one that is taught more."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from safetensors.numpy import load_file

from footfall.compute.hub import hub_file
from footfall.core.config.teacher import RelearningConfig
from footfall.core.progress import Progress
from footfall.flownet.model.file import Model
from footfall.flownet.settings import Settings
from footfall.flownet.training.lessons import Lesson, replayed
from footfall.flownet.training.loop import fit, scheduled_steps
from footfall.health.reference import taught_views


def new_model(lessons: Sequence[Lesson], settings: Settings, seed: int) -> Model:
    """Return an untrained model; a ResNet encoder has ImageNet's weights, from the hub."""
    cameras = [source.name for source in lessons[0].scene.sources]
    step = max(lesson.pairs.step_seconds for lesson in lessons)
    model = Model.untrained(settings, cameras, step, seed)
    if settings.encoder != "small":
        stored = load_file(hub_file(f"timm/{settings.encoder}.a1_in1k", "model.safetensors"))
        named = {f"encoder.{name}": values for name, values in stored.items()}
        model.weights.update({name: named[name] for name in model.weights.keys() & named.keys()})
    return model


def teach(
    start: Settings | Path,
    lessons: Sequence[Lesson],
    output: Path,
    *,
    seed: int,
    steps: int | None,
    device: str | None,
    progress: Progress,
) -> Model:
    """Return a model for the file `output`, trained from nothing or from the model in `start`.

    That model's own footage then has a third of the samples, where it can still be found.
    An interrupted run leaves `output` + ".partial", from which the same call carries on.
    """
    earlier = []
    if isinstance(start, Settings):
        model = new_model(lessons, start, seed)
    else:
        model = Model.load(start)
        earlier = list(replayed(model, start, device, progress))
        whole = scheduled_steps(model.header.settings, sum(len(n.pairs.pairs) for n in lessons))
        steps = steps or round(RelearningConfig().effort * whole)
    course = [lesson._replace(turns=len(lessons)) for lesson in earlier]
    course += [lesson._replace(turns=2 * len(earlier) or 1) for lesson in lessons]
    partial = output.with_name(f"{output.name}.partial")
    model = fit(model, course, partial, seed, steps, device, progress)
    origins = [lesson.origin(output) for lesson in course]
    references = model.references
    for scene, pairs, *_ in lessons:
        references = taught_views(scene, pairs.times, pairs.people, references)
    header = model.header.model_copy(update={"origins": origins, "trained_on": ""})
    partial.unlink(missing_ok=True)
    return replace(model, header=header, references=references)
