"""Fusion of boxes as cameras report them, which learns the detector as it goes."""

from collections import deque
from typing import NamedTuple

import numpy as np

from footfall.core.config.fusion import FusionConfig
from footfall.core.detections import Detections, stacked
from footfall.core.scores import probabilities
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.filtering import filter_boxes
from footfall.fusion.fuse import FITTING_STEPS, Fusion, joined
from footfall.fusion.measurement_model import Measurements
from footfall.scene import Scene

_KEPT_SCORES = 1000
_SAMPLE_EVERY = 0.25
"""Seconds between the steps that the sensor model is fitted to."""


class Report(NamedTuple):
    """One picture's people."""

    time: float
    edges: np.ndarray
    score: np.ndarray
    """On the detector's own scale."""
    vectors: np.ndarray
    """(n, features), of which there may be none."""


class OnlineFusion:
    """Holds each camera's reports until their step is fused."""

    def __init__(self, scene: Scene, config: FusionConfig) -> None:
        self._fusion = Fusion(scene, config)
        self._reports: list[list[Report]] = [[] for _ in scene.sources]
        self._scores = [np.empty(0) for _ in scene.sources]
        self._sample = deque[tuple[Measurements, np.ndarray]](maxlen=FITTING_STEPS)
        self._sampled, self._sampled_at, self._due = 0, -np.inf, 4

    def add(self, view: int, report: Report) -> None:
        """Take a camera's next report."""
        self._reports[view].append(report)

    def fuse(self, times: np.ndarray) -> Detections:
        """Return the people at the next steps, and let go of the reports before those."""
        views = [self._boxes(view, times[-1]) for view in range(len(self._reports))]
        boxes, present = self._fusion.measured(views, times)
        # An empty scene teaches nothing, and must not push out what a busy one taught.
        for step in np.flatnonzero(np.bincount(boxes.step, minlength=len(times)) > 1):
            if times[step] >= self._sampled_at + _SAMPLE_EVERY:
                self._sample.append((boxes.take(boxes.step == step), present[step]))
                self._sampled, self._sampled_at = self._sampled + 1, times[step]
        if self._sampled >= self._due:
            self._due = self._sampled + min(self._sampled, FITTING_STEPS)
            parts, seen = zip(*self._sample, strict=True)
            steps = np.arange(len(parts)).repeat([len(part.step) for part in parts])
            self._fusion.refit(joined(parts)._replace(step=steps), np.array(seen))
        return self._fusion.detections(boxes, present, times)

    def _boxes(self, view: int, until: float) -> ViewBoxes:
        if not (reports := self._reports[view]):
            return ViewBoxes(np.empty(0), np.empty(0, np.int64), np.empty((0, 4)), np.empty(0))
        times, edges, scores, vectors = zip(*reports, strict=True)
        times, score = np.array(times), np.concatenate(scores)
        among = np.append(self._scores[view], score)
        # The last two stay: one may be the nearest to the next step, and two give the rate.
        spent = max(int(times.searchsorted(until, "right")) - 2, 0)
        self._scores[view] = among[: len(among) - sum(map(len, scores[spent:]))][-_KEPT_SCORES:]
        del reports[:spent]
        step = np.arange(len(times)).repeat(list(map(len, scores)))
        boxes = ViewBoxes(
            times, step, np.concatenate(edges), probabilities(score, among), stacked(vectors)
        )
        return filter_boxes(self._fusion.scene.sources[view], boxes, self._fusion.config)
