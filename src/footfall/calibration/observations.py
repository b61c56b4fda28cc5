"""Where one camera's boxes put people, and how well another camera's confirm them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from footfall.core.config.fusion import FusionConfig
from footfall.core.jit import kernel
from footfall.core.timeline import pictures_at
from footfall.core.view_boxes import ViewBoxes
from footfall.fusion.gaussian import SingleView, load, single_view, update, within_gate
from footfall.fusion.measurement_model import (
    FEET,
    HEAD,
    RELATIVE_NOISE,
    SIDE,
    Measurements,
    measure,
)
from footfall.scene.source import CameraSource

LEAST_BOXES = 20
_WORST_SHAPE, _POSSIBLE_SHAPE, _MOST_GAIN = -6.0, -5.0, 5.0
_CONFIG = FusionConfig()
_OUTLIER_RATE = _CONFIG.outlier_rate
_VARIANCE = (1.4 * _CONFIG.edge_noise * RELATIVE_NOISE) ** 2
"""Wider than in fusion, as no camera's bias is fitted here."""


@dataclass(frozen=True, eq=False)
class ViewObservations:
    """One camera's boxes, each placed on the floor by itself."""

    source: CameraSource
    boxes: ViewBoxes

    @cached_property
    def measurements(self) -> Measurements:
        """The equations of the boxes that the lens can have seen."""
        found = measure(self.source.camera, self.boxes, _CONFIG)
        return found._replace(variance=found.variance + _VARIANCE)

    @cached_property
    def alone(self) -> SingleView:
        """The fit of a person to each of `measurements`."""
        return single_view(self.measurements, _CONFIG)

    @property
    def places(self) -> np.ndarray:
        """(n, 2): where each of `measurements` stands, in metres."""
        return self.alone.state[:, :2]

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each step's rows begin in `places`."""
        return np.searchsorted(self.measurements.step, np.arange(len(self.boxes.times) + 1))

    @cached_property
    def plausible(self) -> np.ndarray:
        """Which of `places` come from a box that has a person's size."""
        return self.alone.shape > _POSSIBLE_SHAPE

    @cached_property
    def some_places(self) -> np.ndarray:
        """A few hundred of the `plausible` places."""
        return self.places[self.plausible][:: max(len(self.places) // 200, 1)]

    def overlaps(self, other: ViewObservations) -> bool:
        """Say whether the other camera may see some of this one's people."""
        return bool(other.source.frustum.reaches(self.some_places).any())

    @cached_property
    def shape(self) -> float:
        """The mean log likelihood that its boxes are the size of people on the floor; 0 at best."""
        fits = np.clip(self.alone.shape, _WORST_SHAPE, 0)
        return _WORST_SHAPE + (fits - _WORST_SHAPE).sum() / max(len(self.boxes), 1)

    @cached_property
    def stature(self) -> float:
        """The median height of its people, in metres, by their heads and feet alone; or NaN."""
        sides, found = [SIDE, HEAD, FEET], self.measurements
        planes = found.planes[np.isfinite(found.variance).all(1)][:, sides]
        planes = planes[np.abs(np.linalg.det(planes[..., :3])) > 1e-6]
        if len(planes) < LEAST_BOXES:
            return np.nan
        heights = np.linalg.solve(planes[..., :3], -planes[..., 3:])[:, 2]
        return float(np.median(heights)) + _CONFIG.stoop

    def rescaled(self, factor: float) -> ViewObservations:
        """Return the same boxes, on a floor whose lengths are all `factor` times as long."""
        calibration = self.source.calibration
        calibration = replace(calibration, scale=calibration.scale * factor)
        camera = calibration.camera(self.source.camera.size)
        return replace(self, source=replace(self.source, calibration=calibration, camera=camera))

    def turned(self, degrees: np.ndarray) -> ViewObservations:
        """Return the same boxes, for the camera turned about its own axes by a rotation vector."""
        turn, camera = Rotation.from_rotvec(degrees, degrees=True).as_matrix(), self.source.camera
        camera = replace(camera, pose=turn @ camera.pose)
        return replace(self, source=replace(self.source, camera=camera))

    def retimed(self, times: np.ndarray) -> ViewObservations:
        """Return the same boxes, with other times for their pictures."""
        return replace(self, boxes=replace(self.boxes, times=times))

    def compare(
        self, times: np.ndarray, other: ViewObservations, their_times: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Match this view's people at `times` with the other's at `their_times`.

        Returns the support at each time, which is the sum of the matches' log likelihood ratios,
        and for each of `places` the other's row that matches it, or -1.
        """
        steps = pictures_at(self.boxes.times, times), pictures_at(other.boxes.times, their_times)
        theirs = other.measurements, other.alone, other.starts
        return _compare(np.column_stack(steps), self.alone, self.starts, *theirs)


@kernel
def _compare(
    steps: np.ndarray,
    alone: SingleView,
    starts: np.ndarray,
    others: Measurements,
    theirs: SingleView,
    other_starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    support, partner = np.zeros(len(steps)), np.full(len(alone.shape), -1)
    for pair, (step, other_step) in enumerate(steps):
        for box in range(starts[step], starts[step + 1]):
            if min(step, other_step) >= 0 and alone.shape[box] > _POSSIBLE_SHAPE:
                g, most = load(alone.state, box), 0.0
                for other in range(other_starts[other_step], other_starts[other_step + 1]):
                    if within_gate(others, other, g):
                        gain = update(g, others, other, _OUTLIER_RATE)[1] - theirs.clutter[other]
                        if gain > most:
                            most, partner[box] = gain, other
                support[pair] += min(most, _MOST_GAIN)
    return support, partner


def agreement(views: list[ViewObservations], view: int) -> tuple[float, float, int]:
    """Return the share of a view's people whom others confirm, how closely, and how many count."""
    own, times, apart = views[view], views[view].boxes.times, []
    shared, confirmed = np.zeros((2, len(own.places)), bool)
    for other in filter(own.overlaps, views[:view] + views[view + 1 :]):
        partner = own.compare(times, other, times)[1]
        present = pictures_at(other.boxes.times, times)[own.measurements.step] >= 0
        shared |= own.plausible & present & other.source.camera.project(own.places, 0.9)[1]
        confirmed |= (found := partner >= 0)
        apart.append(np.hypot(*(own.places[found] - other.places[partner[found]]).T))
    if not shared.any():
        return np.nan, np.nan, 0
    distance = np.median(np.concatenate(apart)) if confirmed.any() else np.nan
    return float(confirmed[shared].mean()), float(distance), int(shared.sum())
