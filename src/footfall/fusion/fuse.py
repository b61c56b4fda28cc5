"""Boxes from every view, fused into people on the floor. It needs no torch."""

import numpy as np
import shapely

from footfall.core.config.fusion import FusionConfig
from footfall.core.detections import Appearance, Detections
from footfall.core.progress import Progress, silent
from footfall.core.scores import sigmoid
from footfall.core.view_boxes import ViewBoxes
from footfall.fusion.gaussian import COVARIANCE, Gaussian
from footfall.fusion.measurement_model import Measurements, measure
from footfall.fusion.sensor_model import SensorModel
from footfall.geometry.grid import Grid
from footfall.scene import Scene
from footfall.scene.coverage import depth_inside, viewpoints

_FITTING_STEPS, _STEPS_AT_ONCE = 150, 2000


def fuse(
    scene: Scene,
    boxes: list[ViewBoxes],
    times: np.ndarray,
    config: FusionConfig = FusionConfig(),
    progress: Progress = silent,
) -> Detections:
    """Find the people at each of `times`, from each camera's boxes."""
    sample, present = _gather(scene, boxes, times[:: -(-len(times) // _FITTING_STEPS)], config)
    sensors, parts = SensorModel.prior(scene, config), []
    for _ in range(config.em_rounds):
        sensors = sensors.refitted(sample, sensors.explain(sample, present))
    for first in range(0, len(times), _STEPS_AT_ONCE):
        chunk = times[first : first + _STEPS_AT_ONCE]
        people = sensors.explain(*_gather(scene, boxes, chunk, config))
        kept = shapely.intersects_xy(scene.tracked, *people.state[:, :2].T)
        parts.append((people.step[kept] + first, people.state[kept], people.odds[kept]))
        progress("Fusing views", first + len(chunk), len(times))
    step, state, odds = map(np.concatenate, zip(*parts, strict=True))
    g, grid = Gaussian._make(state.T), Grid.covering(scene.tracked.bounds, 0.25)
    xy = np.column_stack([g.x, g.y])
    inside = grid.look_up(depth_inside(scene.live_cells(grid), grid.cell), xy)
    return Detections.at(
        times, step, xy, sigmoid(config.temperature * odds), inside=inside,
        covariance=state[:, COVARIANCE[:2, :2]], viewpoints=viewpoints(scene.sources, xy),
        # With no pictures, height is all that tells people apart.
        appearance=Appearance(np.c_[g.h][:, None], np.minimum(0.04**2 / np.c_[g.hh], 1)),
    )  # fmt: skip


def _gather(
    scene: Scene, boxes: list[ViewBoxes], times: np.ndarray, config: FusionConfig
) -> tuple[Measurements, np.ndarray]:
    """Return the measurements by step and view, and (steps, views): which have a picture."""
    found, present = zip(*(view.at(times) for view in boxes), strict=True)
    each = [measure(s.camera, found[view], config, view) for view, s in enumerate(scene.sources)]
    joined = Measurements(*map(np.concatenate, zip(*each, strict=True)))
    return joined.take(np.argsort(joined.step, kind="stable")), np.column_stack(present)
