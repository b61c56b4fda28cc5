"""Keeping a model right: unfamiliar footage is checked against the teacher, and may be learnt."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Protocol

from footfall.compute.extras import require_vision
from footfall.core.config.teacher import RelearningConfig
from footfall.core.progress import Progress
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.detectors import AnyDetector
from footfall.errors import FileError, FootfallError
from footfall.flownet.model.file import Model
from footfall.flownet.training.labels import self_taught_pairs
from footfall.flownet.training.lessons import Lesson
from footfall.health.corrections import corrected_scene
from footfall.health.outcome import Outcome
from footfall.health.verdict import Teaching
from footfall.scene import Scene

logger = logging.getLogger(__name__)
_CONFIG = RelearningConfig()


class Attempt(Protocol):
    """One pass over the footage."""

    @property
    def tracks(self) -> Tracks: ...
    @property
    def outcome(self) -> Outcome: ...


@dataclass(frozen=True)
class Upkeep:
    """How a run of some `steps` may call on the teacher. New models go into `folder`."""

    steps: Timeline
    rate: float
    sources: Mapping[str, Path | str]
    folder: Path
    detector: AnyDetector
    seed: int
    device: str | None
    progress: Progress

    def tracked[A: Attempt](self, track: Callable[[Path], A], model: Path) -> A:
        """Return the attempt with `model`, or with a better one that this footage taught."""
        attempt = track(model)
        evidence = attempt.outcome.evidence
        if not len(steps := self.steps[evidence.to_check(self.steps.time)]):
            return attempt
        from footfall.flownet.training.relearning import teacher_agreement

        scene = corrected_scene(evidence.scene, evidence.corrections)
        teacher = self.detector, self.device, self.progress
        try:
            require_vision("transformers")
            logger.info("The footage is unlike what was taught; checking against the teacher")
            agreement = teacher_agreement(scene, attempt.tracks, steps, *teacher)
        except FootfallError as error:
            evidence.teaching = Teaching(unavailable=str(error))
            return attempt
        evidence.teaching = Teaching(agreement)
        if agreement < _CONFIG.least_agreement and (new := self._taught(scene, steps, model)):
            attempt = track(new)
            agreement = teacher_agreement(scene, attempt.tracks, steps, *teacher)
            attempt.outcome.evidence.teaching = Teaching(agreement, new_model=new.name)
        return attempt

    def _taught(self, scene: Scene, steps: Timeline, model: Path) -> Path | None:
        """Return the file of a better model, if one can be had. No file is ever replaced."""
        from footfall.flownet.training.relearning import teach_more

        digest = scene.digest(model.read_bytes(), steps.time.tobytes(), self.detector, self.seed)
        paths = (self.folder / f"model-retaught-{number}.safetensors" for number in count(1))
        while (path := next(paths)).exists():
            with suppress(FileError):
                if Model.load(path).header.trained_on == digest:
                    logger.info("Using %s, which was taught from this footage", path)
                    return path
        logger.info("The network and the teacher have drifted apart; teaching it more")
        run = self.device, self.progress
        try:
            pairs = self_taught_pairs(scene, steps, self.rate, self.detector, *run, _CONFIG.effort)
            new = teach_more(Lesson(scene, pairs, self.sources), model, path, self.seed, *run)
        except FootfallError as error:
            logger.warning("The model could not be taught more: %s", error)
            return None
        if new is None:
            return None
        new.header.trained_on = digest
        new.save(path)
        logger.info("Kept the new model in %s; give it as --model from now on", path)
        return path
