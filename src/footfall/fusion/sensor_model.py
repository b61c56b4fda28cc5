"""Each camera's recall, and its bias and noise as fitted to where the views agree."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from footfall.core.affinity import Affinity, unit
from footfall.core.config.fusion import FusionConfig
from footfall.core.scores import sigmoid
from footfall.fusion.association import People, RecallMap, associate
from footfall.fusion.gaussian import COVARIANCE, MEAN, single_view
from footfall.fusion.measurement_model import RELATIVE_NOISE, WIDTH, Measurements
from footfall.geometry.grid import Grid
from footfall.scene import Scene

_BEYOND = 6.0
"""Metres past the tracked floor in which people are still weighed, as they take boxes too."""
_SLACK = 2.0
"""Metres between two cameras' floors across which a person may be partly in both pictures."""
_PRIOR_BOXES, _SURE = 30.0, 1.0
"""How many boxes the prior is worth, and the log odds of a person who is used in the fit."""


@dataclass(frozen=True, eq=False)
class SensorModel:
    """How each camera's boxes differ from what its calibration predicts."""

    config: FusionConfig
    maps: RecallMap
    overlaps: np.ndarray
    """(views, views): which cameras may see the same person."""
    noise: np.ndarray
    """(views, 4): each equation's deviation, in metres."""
    bias: np.ndarray
    """(views, 4, 4): planes to take from each equation. A small error of pose is just that."""
    middle: np.ndarray
    affinity: Affinity = Affinity()
    """Of embeddings in two views."""
    centres: np.ndarray | None = None
    """(views, features): each camera's mean embedding, which says nothing of who it is."""

    @classmethod
    def prior(cls, scene: Scene, config: FusionConfig) -> SensorModel:
        """Return the model with no bias, whose recall goes with the square of the body in view."""
        grid = Grid.covering(scene.tracked.buffer(_BEYOND).bounds, 0.5)
        floor, heights = grid.centres(), np.linspace(0.2, 1.6, 5)
        seen = np.array([source.sees(floor) for source in scene.sources])
        recall = np.zeros(seen.shape)
        for view, (source, cells) in enumerate(zip(scene.sources, seen, strict=True)):
            in_view = source.camera.project(floor[cells][:, None], heights)[1].mean(-1)
            recall[view, cells] = config.recall * in_view**2
        maps = RecallMap(recall, floor[0, 0] - grid.cell / 2, grid.cell)
        noise = np.tile(config.edge_noise * RELATIVE_NOISE, (len(recall), 1))
        bias = np.zeros((*noise.shape, 4))
        return cls(config, maps, _overlaps(seen, grid.cell), noise, bias, grid.centre)

    def explain(self, boxes: Measurements, present: np.ndarray) -> People:
        """Return the people whom the boxes show, under this model's bias and noise."""
        boxes = boxes._replace(
            planes=boxes.planes - self.bias[boxes.camera],
            variance=boxes.variance + self.noise[boxes.camera] ** 2,
            vectors=_centred(boxes, self.centres if self.affinity.slope else None),
        )
        affinity = self.config.affinity_weight * self.affinity.slope, self.affinity.middle
        alone = single_view(boxes, self.config)
        return associate(boxes, alone, present, self.maps, affinity, self.config, self.overlaps)

    def pooled(self, boxes: Measurements, chosen: np.ndarray) -> np.ndarray:
        """Average the embeddings of each person's (n, views) boxes, the surer ones more."""
        total = np.zeros((len(chosen), boxes.vectors.shape[1]), np.float32)
        if not total.size:
            return total
        weights = (chosen >= 0) * (sigmoid(boxes.odds) * boxes.vectors.any(1))[chosen]
        shares = (weights / (weights.sum(1, keepdims=True) + 1e-9)).astype(np.float32)
        for rows, share in zip(chosen.T, shares.T, strict=True):
            seen = np.flatnonzero(share)
            total[seen] += share[seen, None] * boxes.vectors[rows[seen]]
        if self.centres is not None and self.centres.shape[1] == total.shape[1]:
            total[~weights.any(1)] = self.centres.mean(0)
        return total

    def refitted(self, boxes: Measurements, people: People) -> SensorModel:
        """Take a step of EM: a robust ridge regression of each equation's residuals on place."""
        noise, bias = np.empty_like(self.noise), np.empty_like(self.bias)
        views, prior = (people.boxes >= 0).sum(1), self.config.edge_noise * RELATIVE_NOISE
        # In tens of metres from the middle, so that one prior suits the offset and the slopes.
        basis = np.column_stack([np.diag([0.1, 0.1, 0]), [*-0.1 * self.middle, 1]])
        sure = [np.flatnonzero((own >= 0) & (people.odds > _SURE)) for own in people.boxes.T]
        for view, kind in np.ndindex(noise.shape):
            # One view alone cannot tell where it is wrong.
            rows = sure[view][views[sure[view]] > (kind != WIDTH)]
            rows = rows[np.isfinite(boxes.variance[people.boxes[rows, view], kind])]
            planes, state = boxes.planes[people.boxes[rows, view], kind], people.state[rows]
            place = np.column_stack([state[:, MEAN], np.ones(len(state))])
            error, features = np.vecdot(planes, place), place @ basis.T
            scaled = (error - place @ self.bias[view, kind]) / self.noise[view, kind]
            weight = np.exp(-0.5 * (scaled / 2.5) ** 4)
            normal = features.T * weight @ features + _PRIOR_BOXES * np.eye(3)
            bias[view, kind] = np.linalg.solve(normal, features.T @ (weight * error)) @ basis
            variance = np.einsum("ni,nij,nj->n", planes[:, :3], state[:, COVARIANCE], planes[:, :3])
            squares = weight @ ((error - place @ bias[view, kind]) ** 2 + variance)
            squares += _PRIOR_BOXES * prior[kind] ** 2
            noise[view, kind] = np.sqrt(squares / (weight.sum() + _PRIOR_BOXES))
        fitted = replace(self, noise=noise.clip(0.6 * prior, 3 * prior), bias=bias)
        return fitted._with_affinity(boxes, people) if boxes.vectors.size else fitted

    def _with_affinity(self, boxes: Measurements, people: People) -> SensorModel:
        """Hold a box of each sure person against their others, and against the next person's."""
        sure = people.odds > _SURE
        chosen, step = people.boxes[sure], people.step[sure]
        member = (boxes.camera == np.arange(len(self.noise))[:, None]) & boxes.vectors.any(1)
        centres = member @ boxes.vectors / (member.sum(1, keepdims=True) + 1)
        vectors, first = _centred(boxes, centres), chosen.max(1, initial=-1)
        cosines = []
        for shift in (0, 1):
            anchor = np.roll(first, shift)
            paired = (chosen >= 0) & (boxes.camera[chosen] != boxes.camera[anchor, None])
            person, view = np.nonzero(paired & (np.roll(step, shift) == step)[:, None])
            cosine = np.vecdot(vectors[anchor[person]], vectors[chosen[person, view]])
            cosines.append(cosine[cosine != 0])
        return replace(self, affinity=Affinity().taught(*cosines), centres=centres)


def _overlaps(seen: np.ndarray, cell: float) -> np.ndarray:
    """Return which of the (views, rows, columns) floors come within `_SLACK` of each other.

    A camera that sees none of the floor is compared with all.
    """
    square = np.ones((2 * round(_SLACK / cell) + 1,) * 2, np.uint8)
    near = np.array([cv2.dilate(own.view(np.uint8), square) for own in seen])
    lost = ~seen.any((1, 2))
    return np.array([near[:, own].any(1) for own in seen]) | lost | lost[:, None]


def _centred(boxes: Measurements, centres: np.ndarray | None) -> np.ndarray:
    """Return the embeddings less their cameras' means, at length 1; none if there are no means."""
    if centres is None or centres.shape[1] != boxes.vectors.shape[1]:
        return np.empty((len(boxes.step), 0), np.float32)
    return unit((boxes.vectors - centres[boxes.camera]) * boxes.vectors.any(1)[:, None])
