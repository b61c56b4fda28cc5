"""What a model is taught from, and how it finds that footage again so as not to forget it."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from footfall.core.config.teacher import RelearningConfig
from footfall.core.progress import Progress
from footfall.errors import FootfallError
from footfall.flownet.model.file import Model, Origin
from footfall.flownet.training.pairs import FramePairs
from footfall.scene import Scene, load_scene

logger = logging.getLogger(__name__)
_MOST_REPLAYED = 4


class Lesson(NamedTuple):
    """Some footage, and its labels."""

    scene: Scene
    pairs: FramePairs
    sources: Mapping[str, Path | str] = {}
    """The footage that took the place of the scene file's."""
    turns: int = 1
    """Its share of the samples."""

    def origin(self, model: Path) -> Origin:
        """Say where the footage is, from the folder of the file `model`."""
        scene, *paths = (_relative(p, model) for p in (self.scene.path, *self.sources.values()))
        return Origin(
            scene=scene,
            sources=dict(zip(self.sources, paths, strict=True)),
            size=_size(self.scene),
            seconds=(self.pairs.times[0], self.pairs.times[-1]),
        )


def replayed(model: Model, path: Path, device: str | None, progress: Progress) -> Iterator[Lesson]:
    """Yield the footage that the model in `path` learnt from, as that model labels it.

    The first footage and the latest few are looked for.
    """
    from footfall.detectors.clips import choose_clips
    from footfall.flownet.inference.detector import detect
    from footfall.flownet.training.pseudo_labels import TEACHING, pseudo_labels

    origins, steps = model.header.origins, RelearningConfig().replayed
    for origin in origins[:1] + origins[1:][1 - _MOST_REPLAYED :]:
        sources = {name: path.parent / own for name, own in origin.sources.items()}
        try:
            scene = load_scene(path.parent / origin.scene, sources=sources)
            if _size(scene) != origin.size:
                raise FootfallError(f"{scene.path}: its footage has changed")
            line = scene.timeline.thinned(1 / model.header.step_seconds)
            times = line.time[(line.time >= origin.seconds[0]) & (line.time <= origin.seconds[1])]
            seconds = TEACHING.clip_seconds
            times = choose_clips(scene, times, steps=steps, seconds=seconds, progress=progress)
            yield Lesson(scene, pseudo_labels(detect(scene, model, times, device)), sources)
        except FootfallError as error:
            logger.warning("Some earlier footage cannot be taught again, and may fade: %s", error)


def _relative(path: Path | str, model: Path) -> str:
    path, folder = Path(path).absolute(), model.parent.resolve()
    return os.path.relpath(path, folder) if path.drive == folder.drive else str(path)


def _size(scene: Scene) -> int:
    footage = (source.footage for source in scene.sources if source.footage)
    return sum(file.stat().st_size for own in footage for file in own.files)
