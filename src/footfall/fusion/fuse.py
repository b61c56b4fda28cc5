"""Boxes from every view, fused into people on the floor. It needs no torch."""

from collections.abc import Sequence

import numpy as np
import shapely

from footfall.core.config.fusion import FusionConfig
from footfall.core.detections import Appearance, Detections, stacked
from footfall.core.progress import Progress, silent
from footfall.core.scores import sigmoid
from footfall.core.view_boxes import ViewBoxes
from footfall.errors import FileError
from footfall.fusion.gaussian import COVARIANCE, Gaussian
from footfall.fusion.measurement_model import Measurements, measure
from footfall.fusion.sensor_model import SensorModel
from footfall.geometry.grid import Grid
from footfall.scene import Scene
from footfall.scene.coverage import depth_inside, viewpoints

FITTING_STEPS, _STEPS_AT_ONCE = 150, 2000


class Fusion:
    """A scene's floor, and the model of its cameras as far as it has been fitted."""

    def __init__(self, scene: Scene, config: FusionConfig) -> None:
        self.scene, self.config, self.sensors = scene, config, SensorModel.prior(scene, config)
        self._grid = Grid.covering(scene.tracked.bounds, 0.25)
        self._inside = depth_inside(scene.live_cells(self._grid), self._grid.cell)

    def measured(
        self, boxes: list[ViewBoxes], times: np.ndarray
    ) -> tuple[Measurements, np.ndarray]:
        """Return the measurements by step and view, and (steps, views): which have a picture."""
        found, present = zip(*(view.at(times) for view in boxes), strict=True)
        cameras = enumerate(source.camera for source in self.scene.sources)
        all_views = joined([measure(own, found[n], self.config, n) for n, own in cameras])
        return all_views.take(np.argsort(all_views.step, kind="stable")), np.column_stack(present)

    def refit(self, boxes: Measurements, present: np.ndarray) -> None:
        """Take one round of EM."""
        self.sensors = self.sensors.refitted(boxes, self.sensors.explain(boxes, present))

    def detections(self, boxes: Measurements, present: np.ndarray, times: np.ndarray) -> Detections:
        """Return the people on the tracked floor."""
        scene, config, people = self.scene, self.config, self.sensors.explain(boxes, present)
        kept = shapely.intersects_xy(scene.tracked, *people.state[:, :2].T)
        step, state, odds, chosen = (column[kept] for column in people)
        g = Gaussian._make(state.T)
        xy = np.column_stack([g.x, g.y])
        # With no pictures and no embeddings, height is all that tells people apart.
        vectors = np.column_stack([g.h, self.sensors.pooled(boxes, chosen)]).astype(np.float32)
        return Detections.at(
            times, step, xy, sigmoid(config.temperature * odds),
            inside=self._grid.look_up(self._inside, xy),
            covariance=state[:, COVARIANCE[:2, :2]], viewpoints=viewpoints(scene.sources, xy),
            appearance=Appearance(vectors[:, None], np.minimum(0.04**2 / np.c_[g.hh], 1)),
        )  # fmt: skip


def joined(parts: Sequence[Measurements]) -> Measurements:
    """Put measurements end to end."""
    return Measurements(*map(stacked, zip(*parts, strict=True)))


def fuse(
    scene: Scene,
    boxes: list[ViewBoxes],
    times: np.ndarray,
    config: FusionConfig = FusionConfig(),
    progress: Progress = silent,
) -> Detections:
    """Find the people at each of `times`, from each camera's boxes."""
    if len(sizes := {view.vectors.shape[1] for view in boxes if view.vectors is not None}) > 1:
        raise FileError(scene.path, f"the cameras' embeddings differ in length: {sorted(sizes)}")
    fusion, parts = Fusion(scene, config), []
    sample = fusion.measured(boxes, times[:: -(-len(times) // FITTING_STEPS)])
    for _ in range(config.em_rounds):
        fusion.refit(*sample)
    for first in range(0, len(times), _STEPS_AT_ONCE):
        chunk = times[first : first + _STEPS_AT_ONCE]
        parts.append(fusion.detections(*fusion.measured(boxes, chunk), chunk))
        progress("Fusing views", first + len(chunk), len(times))
    return Detections.joined(parts)
