"""Which boxes of a step show the same person, and the log odds that someone is there."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from footfall.core.affinity import LIMIT
from footfall.core.body import WIDTH
from footfall.core.config.fusion import FusionConfig
from footfall.core.jit import kernel, scalar_kernel
from footfall.fusion.gaussian import Gaussian, SingleView, load, residual, update, within_gate
from footfall.fusion.measurement_model import FEET, HEAD, SIDE, Measurements

_HOPELESS = -5.0
"""The log likelihood ratio below which a box is not tried again for the same person."""


class RecallMap(NamedTuple):
    """How likely each camera is to report someone who stands in the open, on a grid."""

    recall: np.ndarray
    """(views, rows, columns)."""
    corner: np.ndarray
    cell: float


class People(NamedTuple):
    """Columns over fused detections."""

    step: np.ndarray
    state: np.ndarray
    """(n, 9): the stored `Gaussian`."""
    odds: np.ndarray
    """The log odds that someone is there."""
    boxes: np.ndarray
    """(n, views): the box in each view, or -1."""


@kernel(error_model="numpy", _nrt=False)
def _visibility(boxes: Measurements, first: int, stop: int, g: Gaussian) -> float:
    """Return the share of a person that one view's boxes of nearer people leave in sight."""
    share, depth, planes, variance = 1.0, boxes.depth, boxes.planes, boxes.variance
    for box in range(first, stop):
        distance = depth[box, 0] * g.x + depth[box, 1] * g.y + depth[box, 2] * g.h + depth[box, 3]
        aside = abs(residual(planes, box, SIDE, g))
        across = 0.5 + (boxes.angular_width[box] * distance / 2 - aside) / WIDTH
        # Feet below the box's are in front of it, unless its own are cut off.
        if across <= 0 or (residual(planes, box, FEET, g) < -0.25 and variance[box, FEET] < np.inf):
            continue
        above = max(residual(planes, box, HEAD, g), 0) * (variance[box, HEAD] < np.inf)
        share *= 1 - min(across, 1) * max(1 - above / g.h, 0) / (1 + math.exp(-boxes.odds[box]))
    return share


@scalar_kernel
def _affinity_odds(
    vectors: np.ndarray, one: int, other: int, affinity: tuple[float, float]
) -> float:
    """Return the log odds that two boxes show one person, by the cosine of their embeddings."""
    cosine = np.float32(0)
    for feature in range(vectors.shape[1]):
        cosine += vectors[one, feature] * vectors[other, feature]
    return min(max(affinity[0] * (float(cosine) - affinity[1]), -LIMIT), LIMIT) if cosine else 0.0


@kernel(error_model="numpy", _nrt=False)
def _nearness(a: Gaussian, b: Gaussian, config: FusionConfig) -> float:
    """Return 1 for two people on one spot, falling off the slower where they are poorly placed."""
    room, blur, dx, dy = config.personal_space**2, config.collision_blur, a.x - b.x, a.y - b.y
    xx, xy, yy = room + blur * (a.xx + b.xx), blur * (a.xy + b.xy), room + blur * (a.yy + b.yy)
    return math.exp(-(yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / (xx * yy - xy**2) / 2)


@kernel(error_model="numpy", _nrt=False)
def _grow(
    boxes: Measurements,
    alone: SingleView,
    seed: int,
    free: np.ndarray,
    chosen: np.ndarray,
    affinity: tuple[float, float],
    config: FusionConfig,
) -> tuple[Gaussian, float]:
    """Greedily add to `seed` one of the `free` boxes a view, into `chosen`. It overwrites `free`.

    Returns the posterior, and the sum of the boxes' log odds and log likelihood ratios.
    """
    g, odds, count = (
        load(alone.state, seed),
        boxes.odds[seed] + config.shape_weight * alone.shape[seed],
        len(free),
    )
    chosen[:] = -1
    chosen[boxes.camera[seed]] = seed
    while True:
        best, most, posterior, listed, count = -1, 0.0, g, count, 0
        for box in free[:listed]:
            if chosen[boxes.camera[box]] < 0 and within_gate(boxes, box, g):
                after, density, _ = update(g, boxes, box, config.outlier_rate)
                density += _affinity_odds(boxes.vectors, seed, box, affinity)
                gain, free[count] = density - alone.clutter[box], box
                count += gain > _HOPELESS
                if gain + boxes.odds[box] > most and gain > config.least_odds:
                    best, most, posterior = box, gain + boxes.odds[box], after
        if best < 0:
            return g, odds
        chosen[boxes.camera[best]], g, odds = best, posterior, odds + most


def associate(
    boxes: Measurements,
    alone: SingleView,
    present: np.ndarray,
    maps: RecallMap,
    affinity: tuple[float, float],
    config: FusionConfig,
    overlaps: np.ndarray | None = None,
) -> People:
    """Explain each step's boxes by people, the surest first.

    `present` is (steps, views): which cameras have a picture. Each of those that lacks a box adds
    log(1 - recall * visibility) to a person's odds. A neighbour who is too near lowers them too.
    `affinity` is the slope and the middle of an `Affinity`. Only views that (views, views)
    `overlaps` marks are compared; by default, all are.
    """
    views = present.shape[1]
    view, other = np.nonzero(np.ones((views, views)) if overlaps is None else overlaps)
    neighbours = view.searchsorted(np.arange(views + 1)), other.copy()
    return _associate(boxes, alone, present, maps, neighbours, affinity, config)


@kernel(error_model="numpy", nogil=True)
def _associate(
    boxes: Measurements,
    alone: SingleView,
    present: np.ndarray,
    maps: RecallMap,
    neighbours: tuple[np.ndarray, np.ndarray],
    affinity: tuple[float, float],
    config: FusionConfig,
) -> People:
    (steps, views), total, count = present.shape, len(boxes.step), 0
    starts = np.searchsorted(boxes.step * views + boxes.camera, np.arange(present.size + 1))
    step_of, states, odds = np.empty(total, np.int64), np.empty((total, 9)), np.empty(total)
    chosen, free = np.empty((total, views), np.int32), np.empty(total, np.int64)
    taken, grown_into = np.zeros(total, np.bool_), np.full(total, -1)
    (_, rows, columns), (first_neighbour, neighbour) = maps.recall.shape, neighbours
    for step in range(steps):
        own: np.ndarray = starts[step * views : (step + 1) * views + 1]
        # Odds only fall as boxes are taken, so a seed is grown again only when it leads.
        queue = [(-np.inf, box) for box in range(own[0], own[-1])]
        while queue:
            seed, listed = heapq.heappop(queue)[1], 0
            camera = boxes.camera[seed]
            near = neighbour[first_neighbour[camera] : first_neighbour[camera + 1]]
            for view in near:
                for box in range(own[view], own[view + 1]):
                    free[listed] = box
                    listed += not taken[box]
            g, gain = _grow(boxes, alone, seed, free[:listed], chosen[count], affinity, config)
            row = int(min(max((g.y - maps.corner[1]) / maps.cell, 0), rows - 1))
            column = int(min(max((g.x - maps.corner[0]) / maps.cell, 0), columns - 1))
            for view in near:
                recall = maps.recall[view, row, column] * present[step, view]
                if recall > 0 and chosen[count, view] < 0:
                    gain += math.log1p(-recall * _visibility(boxes, own[view], own[view + 1], g))
                for other in grown_into[own[view] : own[view + 1]]:
                    if other >= 0:
                        nearness = _nearness(g, load(states, other), config)
                        gain -= config.collision_cost * nearness / (1 + math.exp(-odds[other]))
            if math.isfinite(gain) and gain >= config.least_odds:
                if queue and gain < -queue[0][0]:
                    heapq.heappush(queue, (-gain, seed))
                else:
                    step_of[count], states[count], odds[count] = step, g[:], gain
                    for view in near:
                        if chosen[count, view] >= 0:
                            taken[chosen[count, view]] = True
                    grown_into[seed], count = count, count + 1
            while queue and taken[queue[0][1]]:
                heapq.heappop(queue)
    return People(step_of[:count], states[:count], odds[:count], chosen[:count])
