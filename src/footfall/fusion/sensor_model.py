"""Each camera's own errors and blind spots, learnt from where the views agree."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter

from footfall.core.body import HEIGHT
from footfall.fusion.association import People, Watch
from footfall.fusion.gaussian import BoxMeasurements
from footfall.fusion.measurement_model import ERRORS, WIDTH, Sightings
from footfall.geometry.grid import Grid
from footfall.scene import Scene

_CELL = 0.5
_BEYOND = 6.0
"""Metres past the tracked floor in which people are still weighed, as they take boxes too."""
_BEST_RECALL = 0.9
_SMALL_PERSON = (12.0, 40.0)
"""Pixels of height over which a detector comes to find people."""
_PRIOR_BOXES = 30.0
_PRIOR_VISITS = 1.0
_SURE = 3.0
_COVARIANCE = [[3, 4, 5], [4, 6, 7], [5, 7, 8]]


@dataclass(frozen=True, eq=False)
class SensorModel:
    grid: Grid
    expected: np.ndarray
    """(views, rows, columns): recall by geometry alone."""
    recall: np.ndarray
    errors: np.ndarray
    """(views, 4): each equation's deviation."""
    bias: np.ndarray
    """(views, 4, 4): planes to take from each equation. A small error of pose is just that."""

    @classmethod
    def usual(cls, scene: Scene) -> SensorModel:
        grid = Grid.covering(scene.tracked.buffer(_BEYOND).bounds, _CELL)
        floor, recalls = grid.centres(), []
        for source in scene.sources:
            body = source.camera.project(floor[..., None, :], np.linspace(0.2, 1.6, 5))[1].mean(-1)
            pixels = np.nan_to_num(source.camera.resolution(floor)[0]) * HEIGHT
            large = np.interp(pixels, _SMALL_PERSON, (0, _BEST_RECALL))
            recalls.append(body**2 * large * source.sees(floor))
        # Blurred, as a position near the edge of a view is not known well enough to blame it.
        recall = np.minimum(recalls, gaussian_filter(np.array(recalls), (0, 1, 1)))
        views = len(scene.sources)
        return cls(grid, recall, recall, np.tile(ERRORS, (views, 1)), np.zeros((views, 4, 4)))

    @property
    def watch(self) -> Watch:
        x, y = self.grid.to_metres(np.array([-0.5, -0.5]))
        return Watch(self.recall, (float(x), float(y)), self.grid.cell)

    def corrected(self, sightings: Sightings) -> Sightings:
        return sightings._replace(planes=sightings.planes - self.bias[sightings.view])

    def learnt(self, clues: BoxMeasurements, people: People) -> SensorModel:
        """Take one step of expectation and maximisation."""
        errors, bias = self.errors.copy(), self.bias.copy()
        witnesses = (people.boxes >= 0).sum(1)
        place = np.column_stack([people.belief[:, :3], np.ones(len(witnesses))])
        # In tens of metres from the middle, so that one prior suits the offset and the slopes.
        basis = np.array([[0.1, 0, 0, 0], [0, 0.1, 0, 0], [0, 0, 0, 1]])
        basis[:2, 3] = -0.1 * self.grid.centre
        for view, kind in np.ndindex(errors.shape):
            rows = np.flatnonzero(
                (people.boxes[:, view] >= 0)
                & (people.odds > _SURE)
                & (witnesses > (kind != WIDTH))  # One view alone cannot tell where it is wrong.
            )
            rows = rows[np.isfinite(clues.variance[people.boxes[rows, view], kind])]
            planes = clues.planes[people.boxes[rows, view], kind]
            error, features = (planes * place[rows]).sum(1), place[rows] @ basis.T
            weight = np.exp(-0.5 * (error / errors[view, kind] / 2.5) ** 4)
            so_far = np.linalg.lstsq(basis.T, bias[view, kind])[0]
            change = np.linalg.solve(
                features.T * weight @ features + _PRIOR_BOXES * np.eye(3),
                features.T @ (weight * error) - _PRIOR_BOXES * so_far,
            )
            bias[view, kind] += change @ basis
            covariance = people.belief[rows][:, _COVARIANCE]
            doubt = np.einsum("ni,nij,nj->n", planes[:, :3], covariance, planes[:, :3])
            squares = weight @ ((error - features @ change) ** 2 + doubt)
            variance = (squares + _PRIOR_BOXES * ERRORS[kind] ** 2) / (weight.sum() + _PRIOR_BOXES)
            errors[view, kind] = np.clip(np.sqrt(variance), ERRORS[kind] * 0.6, ERRORS[kind] * 3)
        return replace(self, errors=errors, bias=bias, recall=self._recall(clues, people))

    def _recall(self, clues: BoxMeasurements, people: People) -> np.ndarray:
        """Lower a view's recall where it misses people whom others see: behind a wall, say."""
        found = people.boxes >= 0
        support = np.where(found, clues.odds[people.boxes] + clues.misshapen[people.boxes], 0)
        cells = np.round(self.grid.to_cells(people.belief[:, :2])).astype(int)
        inside = ((cells >= 0) & (cells < self.grid.shape)).all(1)
        hits, visits = np.zeros((2, *self.recall.shape))
        for view in range(len(hits)):
            rows = inside & (support.sum(1) - support[:, view] > 1.5)
            seen = found[rows, view]
            np.add.at(hits[view], tuple(cells[rows].T), seen)
            np.add.at(
                visits[view], tuple(cells[rows].T), np.maximum(people.exposure[rows, view], seen)
            )
        hits, visits = (gaussian_filter(counts, (0, 2, 2)) for counts in (hits, visits))
        learnt = (hits + _PRIOR_VISITS * self.expected) / (visits + _PRIOR_VISITS)
        return np.minimum(learnt, self.expected)
