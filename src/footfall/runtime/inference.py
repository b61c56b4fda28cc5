"""A run of the network over a scene's footage, described so that any process can do a part."""

import hashlib
import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from footfall import __version__
from footfall.core.detections import Detections, FloorMaps
from footfall.core.progress import Progress
from footfall.errors import FileError, file_errors
from footfall.flownet.model.file import Model
from footfall.health.corrections import Corrections
from footfall.health.verdict import Evidence
from footfall.health.watch import Watch
from footfall.runtime.journal import Journal
from footfall.runtime.review import Review
from footfall.scene import Scene, load_scene

if TYPE_CHECKING:
    from footfall.flownet.inference.detector import FlowDetector
    from footfall.flownet.model.frame_sets import FrameSet
    from footfall.flownet.model.views import Framing

logger = logging.getLogger(__name__)
CHUNK_STEPS = 128
"""It must divide `review.BLOCK`."""

type Work = Callable[[Corrections, int], Iterator[Detections]]
"""Yields the chunks from a number on, under some corrections."""


def load_model(path: Path, cameras: list[str]) -> Model:
    """Read a model, and refuse one that is tied to other cameras."""
    model = Model.load(path)
    if not model.network.pooled and set(own := model.header.cameras) != set(cameras):
        raise FileError(path, f"is a model for exactly the cameras {', '.join(own)}")
    return model


def check_maps(scene: Scene, model: Model, steps: int) -> None:
    """Refuse, before any work, a floor whose maps for so many steps would not fit in memory."""
    from footfall.flownet.model.floor import floor_grid

    rows, columns = floor_grid(scene, model.header.settings, model.header.step_seconds).shape
    FloorMaps.check_size(steps * rows * columns, 2 * model.network.radius + 1)


class InferenceSpec(NamedTuple):
    """What to run the network on, in plain values and absolute paths."""

    scene: Path
    sources: tuple[tuple[str, str], ...]
    frames: tuple[int | None, int | None]
    rate: float
    model: Path
    device: str | None
    map_seconds: float
    """How long a stretch of the floor's dense maps the linker holds; 0 if it needs none."""

    def open(self) -> InferenceRun:
        """Open the scene, in whichever process this is."""
        return InferenceRun(self, load_scene(self.scene, sources=dict(self.sources)))


class InferenceRun:
    """An inference spec with its scene opened: the `times` of its steps, in `count` chunks."""

    def __init__(self, spec: InferenceSpec, scene: Scene) -> None:
        self.spec, self.scene = spec, scene
        self.times = scene.during(slice(*spec.frames)).thinned(spec.rate).time
        self.count = -(-len(self.times) // CHUNK_STEPS)
        self._reached = 0
        with file_errors(spec.model), spec.model.open("rb") as file:
            model = hashlib.file_digest(file, "sha256").hexdigest()
        choices = spec.frames, spec.rate, spec.device, spec.map_seconds > 0, CHUNK_STEPS
        self.digest = scene.digest(__version__, model, *choices)

    @cached_property
    def model(self) -> Model:
        """The model, read when it is first needed."""
        return load_model(self.spec.model, [source.name for source in self.scene.sources])

    @cached_property
    def watch(self) -> Watch:
        """The cameras, and the views that the model was taught."""
        return Watch(self.scene, self.model.references)

    @cached_property
    def detector(self) -> FlowDetector:
        """The network, loaded when it is first needed."""
        from footfall.flownet.inference.detector import FlowDetector

        model = self.model
        if seconds := self.spec.map_seconds:
            ends = np.searchsorted(self.times, self.times + seconds)
            check_maps(self.scene, model, int((ends - np.arange(len(ends))).max()))
        found = FlowDetector(self.scene, model, self.spec.device, seconds > 0)
        step = np.median(np.diff(self.times)) if len(self.times) > 1 else 0
        if 0 < found.longest_step < step:
            logger.warning(
                "Steps of %.2g s are too long for the flow of a model that learnt at %.2g s, so "
                "people are linked by position alone; raise --rate, or train at this one",
                *(step, model.header.step_seconds),
            )
        return found

    def chunks(
        self, corrections: Corrections, first: int, stop: int | None = None
    ) -> Iterator[Detections]:
        """Yield the chunks with these numbers, with readings; with no `stop`, up to the last."""
        from footfall.flownet.model.frame_sets import read_frame_sets

        sources, gauges = self.watch.gauged(self.times, corrections)
        gauged = {source.name: source for source in sources}

        def read(framings: Sequence[Framing], times: np.ndarray) -> Iterator[FrameSet]:
            return read_frame_sets(
                [replace(f, source=gauged[f.source.name]) for f in framings], times
            )

        last = min((stop or self.count) * CHUNK_STEPS, len(self.times))
        for chunk in self.detector.chunks(self.times, first * CHUNK_STEPS, last, CHUNK_STEPS, read):
            yield replace(chunk, readings=gauges.readings(chunk))

    @contextmanager
    def reviewed(
        self, journal: Journal, scheduler: str | None, workers: int | None, progress: Progress
    ) -> Iterator[tuple[Iterator[Detections], Evidence]]:
        """Yield all the detections from corrected pictures, and the evidence that they gather."""
        review = Review(self.watch, self.times)
        with ExitStack() as stack:
            work: Work = self.chunks
            if scheduler or workers:
                from footfall.runtime.cluster import on_cluster

                work = stack.enter_context(on_cluster(self, scheduler, workers))
            chunks = review.checked(partial(self._detect, journal, work, progress))
            yield stack.enter_context(closing(chunks)), review.evidence

    def _detect(
        self,
        journal: Journal,
        work: Work,
        progress: Progress,
        corrections: Corrections,
        done: int,
    ) -> Generator[Detections]:
        """Yield the chunks after `done` steps, from the `journal` or else from `work`."""
        numbers = range(done // CHUNK_STEPS, self.count)
        for chunk in journal.chunks(self.digest, corrections, numbers, partial(work, corrections)):
            self._reached = max(self._reached, done := done + len(chunk.times))
            progress("Tracking", self._reached, len(self.times))
            yield chunk
