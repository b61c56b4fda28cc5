"""Boxes from every view, fused into people on the floor. It needs no torch."""

import numpy as np
import shapely
from scipy.special import expit

from footfall.core.config.fusion import FusionConfig
from footfall.core.detections import Appearance, Detections
from footfall.core.progress import Progress, silent
from footfall.core.scores import log_odds
from footfall.core.view_boxes import ViewBoxes
from footfall.fusion.association import People, associate
from footfall.fusion.gaussian import BoxMeasurements, make_clues
from footfall.fusion.measurement_model import Sightings, sight
from footfall.fusion.sensor_model import SensorModel
from footfall.geometry.grid import Grid
from footfall.scene import Scene
from footfall.scene.coverage import depth_inside

_LEARNING_STEPS, _LEARNING_ROUNDS = 150, 3
_STEPS_AT_ONCE = 2000
_TRUST = 0.6
"""Detectors are too sure of themselves, so their log odds count for this much."""
_TEMPER = 0.6


def fuse(
    scene: Scene,
    boxes: list[ViewBoxes],
    times: np.ndarray,
    config: FusionConfig = FusionConfig(),
    progress: Progress = silent,
) -> Detections:
    """Find the people at each of `times`, from each camera's boxes."""
    habits = learn_habits(scene, boxes, times)
    parts = []
    for first in range(0, len(times), _STEPS_AT_ONCE):
        _, people = explain(*_gather(scene, boxes, times[first : first + _STEPS_AT_ONCE]), habits)
        people = people._replace(step=people.step + first)
        kept = shapely.intersects_xy(scene.tracked, *people.belief[:, :2].T)
        parts.append([column[kept] for column in people[:3]])
        progress("Fusing views", min(first + _STEPS_AT_ONCE, len(times)), len(times))
    step, belief, odds = map(np.concatenate, zip(*parts, strict=True))
    xy, (xx, xy_, yy) = belief[:, :2].copy(), belief[:, [3, 4, 6]].T
    grid = Grid.covering(scene.tracked.bounds, 0.25)
    inside = grid.look_up(depth_inside(scene.live_cells(grid), grid.cell), xy)
    unknown = np.full_like(xy, np.nan)
    return Detections(
        times, step, xy, expit(_TEMPER * odds), unknown, unknown, inside,
        position_variance=(xx + yy) / 2 + np.hypot((xx - yy) / 2, xy_),
        # With no pictures, height is all that tells people apart.
        appearance=Appearance(belief[:, None, 2:3], np.minimum(0.04**2 / belief[:, 8:], 1)),
    )  # fmt: skip


def learn_habits(scene: Scene, boxes: list[ViewBoxes], times: np.ndarray) -> SensorModel:
    sample = _gather(scene, boxes, times[:: -(-len(times) // _LEARNING_STEPS)])
    habits = SensorModel.usual(scene)
    for _ in range(_LEARNING_ROUNDS):
        habits = habits.learnt(*explain(*sample, habits))
    return habits


def explain(
    sightings: Sightings, present: np.ndarray, habits: SensorModel
) -> tuple[BoxMeasurements, People]:
    odds = _TRUST * log_odds(sightings.score, 0.002)
    clues = make_clues(habits.corrected(sightings), habits.errors, odds)
    groups = sightings.step * present.shape[1] + sightings.view
    starts = np.searchsorted(groups, np.arange(present.size + 1))
    return clues, associate(clues, starts, present, habits.watch)


def _gather(
    scene: Scene, boxes: list[ViewBoxes], times: np.ndarray
) -> tuple[Sightings, np.ndarray]:
    """Return the sightings in order of step and view, and (steps, views): which cameras looked."""
    found, present = zip(*(view.at(times) for view in boxes), strict=True)
    each = [sight(source.camera, found[view], view) for view, source in enumerate(scene.sources)]
    joined = Sightings(*map(np.concatenate, zip(*each, strict=True)))
    return joined.take(np.argsort(joined.step, kind="stable")), np.column_stack(present)
