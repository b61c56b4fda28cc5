"""footfall.Tracker."""

import logging
import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.timeline import DEFAULT_RATE, RATE_SLACK, Timeline, check_rate, checked_seconds
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.fusion.online import OnlineFusion, Report
from footfall.io.boxes import in_fractions
from footfall.io.classes import PeopleFilter
from footfall.io.frame_boxes import FrameBoxes, frame_boxes
from footfall.linking import Linker, Pipeline, choose_linker
from footfall.linking.online import FixedLagLinker
from footfall.runtime.reports import ReportClock
from footfall.scene import Scene
from footfall.scene.bare import load_cameras

logger = logging.getLogger(__name__)
_LATE_REPORTS = 50


class Tracker:
    """Tracks people across a scene's cameras, in metres, from boxes that come frame by frame.

    Rows come at most `lag` seconds after their time and never change; a longer lag makes fewer
    mistakes. It works on up to `rate` frames a second, and fills in the others. `classes` names
    those that are people, if they are not called so or numbered as in YOLO or COCO.
    """

    def __init__(
        self,
        scene: Path | str | Scene,
        lag: float = 1.0,
        *,
        rate: float = DEFAULT_RATE,
        classes: Sequence[str | int] = (),
        linker: str | Linker = "stitch",
        config: TrackerConfig = TrackerConfig(),
        fill: bool = True,
        smooth: bool = True,
    ) -> None:
        check_rate(rate)
        self.scene = scene if isinstance(scene, Scene) else load_cameras(Path(scene))
        self._pipeline = Pipeline(choose_linker(linker), config, self.scene.reported, fill, smooth)
        self._lag, self._rate, self._classes = lag, rate, classes
        self._views = {source.name: view for view, source in enumerate(self.scene.sources)}
        self.reset()

    def reset(self) -> None:
        """Forget the tracks, the time and all that was learnt. Identities count from 1 again."""
        self._linker = FixedLagLinker(self._pipeline, self._lag)
        self._fusion = OnlineFusion(self.scene, self._pipeline.config.fusion)
        self._clock = ReportClock(1 / self._rate)
        self._people = [PeopleFilter(self._classes) for _ in self._views]
        self._frames, self._number, self._step = list[float](), -math.inf, -math.inf
        self._features, self._late = 0, dict.fromkeys(self._views, 0)

    @property
    def until(self) -> float:
        """Every row before this time has been given."""
        return self._linker.settled

    def update(self, time: float, boxes: Mapping[str, Any]) -> Tracks:
        """Take what some cameras saw at `time`, in seconds, and return the rows now final.

        A camera's boxes are `supervision.Detections`, a table, or rows of left, top, width, height
        and perhaps a score. No rows mean that nobody is there; a camera that is left out, or None,
        has no picture. Each camera's time must go forwards. After an error, nothing has changed.
        """
        reports = self._read(time := checked_seconds(time), boxes)
        for name, report in reports.items():
            # At first nobody knows to wait for it, so only a long run of late reports counts.
            self._late[name] = (self._late[name] + 1) * (time < self._step - 1 / self._rate)
            if self._late[name] == _LATE_REPORTS:
                logger.warning("camera %r reports too late to be used; give a longer lag", name)
            if time >= self._step - 1:
                self._fusion.add(self._views[name], report)
        if self._clock.report(time, reports):
            self._frames.append(time)
        if not self._linker.is_due(now := self._clock.now):
            return self._linker.nothing
        # What must be settled waits for no camera, but the newest frame may wait for the next.
        forced = min(self._linker.target(now), math.nextafter(self._clock.last_frame, -math.inf))
        if steps := self._steps(max(forced, self._clock.complete)):
            self._fuse(steps)
        return self._linker.advance(now)

    def feed(self, detections: Detections, *, fps: float, now: float | None = None) -> Tracks:
        """As `update`, for people who are already placed on the floor.

        Their steps are at multiples of 1 / `fps`, and every such frame gets rows. `now` is the
        present, if the steps have taken time to come.
        """
        times = detections.times
        if times[0] <= self._step:
            raise FootfallError(f"time must go forwards, and {times[0]} follows {self._step}")
        first = self._number + 1 if self._number > -math.inf else round(times[0] * fps)
        self._step, self._number = times[-1], round(times[-1] * fps)
        frames = np.arange(first, self._number + 1.0)
        time = frames / fps
        time[np.round(times * fps - first).astype(int)] = times
        self._linker.add(detections, Timeline(time, frames))
        return self._linker.advance(times[-1] if now is None else now)

    def flush(self) -> Tracks:
        """Return all the rows that are still to come. Updates may go on afterwards."""
        if self._frames:
            self._fuse(sorted({*self._steps(math.inf), self._frames[-1]}))
        return self._linker.advance(math.inf)

    def _read(self, time: float, boxes: Mapping[str, Any]) -> dict[str, Report]:
        """Check everything, and only then learn from it."""
        if not isinstance(boxes, Mapping):
            raise FootfallError("give the boxes by camera, as in {'door': boxes}")
        found: dict[str, FrameBoxes] = {}
        for name, own in boxes.items():
            if name not in self._views:
                known = ", ".join(self._views)
                raise FootfallError(f"the scene has no camera {name!r}; it has {known}")
            try:
                found |= {} if own is None else {name: frame_boxes(own)}
            except FootfallError as error:
                raise FootfallError(f"camera {name!r}: {error}") from None
        self._clock.check(time, found)
        sizes = {own.vectors.shape[1] for own in found.values() if own.vectors is not None}
        if len(sizes := (sizes | {self._features}) - {0}) > 1:
            raise FootfallError(f"embeddings differ in length: {sorted(sizes)}")
        self._features, reports = max(sizes, default=0), {}
        for name, (box, score, vectors, classes) in found.items():
            view = self._views[name]
            size = self.scene.sources[view].camera.size
            given = (1, 1) if in_fractions(box) else self.scene.file.camera[view].boxes_size
            edges = box.reshape(-1, 2, 2).cumsum(1) * (np.divide(size, given) if given else 1.0)
            vectors = np.empty((len(box), 0)) if vectors is None else vectors
            rows = self._people[view](classes, len(box))
            reports[name] = Report(time, edges.reshape(-1, 4)[rows], score[rows], vectors[rows])
        return reports

    def _steps(self, ripe: float) -> list[float]:
        """Choose among the frames up to `ripe`. With no time to wait for a step, each is one."""
        least = RATE_SLACK / self._rate if self._lag >= 1 / self._rate else 0.0
        steps = [self._step]
        frames = self._frames[: bisect_right(self._frames, ripe)]
        for time, following in zip(frames, [*self._frames[1:], -math.inf], strict=False):
            # The last frame before a break could not be filled in.
            if time > steps[-1] + least or following > time + 3 / self._rate:
                steps.append(time)
        return steps[1:]

    def _fuse(self, steps: list[float]) -> None:
        self._step, count, numbers = steps[-1], bisect_right(self._frames, steps[-1]), []
        times, self._frames = self._frames[:count], self._frames[count:]
        fps = self.scene.file.camera[0].fps or self.scene.file.fps
        for time in times:
            self._number = max(self._number + 1, round(time * fps) if fps else 0)
            numbers.append(self._number)
        frames = Timeline(np.array(times), np.array(numbers, float))
        self._linker.add(self._fusion.fuse(np.array(steps)), frames)
