"""The pairwise terms that footfall brings."""

from dataclasses import dataclass

import numpy as np

from footfall.core.boxes import area, intersection
from footfall.core.config.linking import MotionModel
from footfall.core.config.units import ChiSquared, Fitted, Guessed, Metres, Nats, Ratio
from footfall.core.overlaps import overlapping
from footfall.linking.costs.pairwise import Graph, Pairs, pairs_within


@dataclass(frozen=True)
class Overlap:
    """Two detections of one kind and step, in one place, are seldom two people.

    Boxes pay for their IoU above `iou`. They also pay for looking like one person at two scales:
    more than `nested` of the smaller lies in the middle of the larger, and it is not so small as
    to be someone far behind. On the floor, people pay for being closer than `distance`.
    """

    weight: Guessed[Ratio] = 1.0
    iou: Guessed[Ratio] = 0.55
    nested: Guessed[Ratio] = 0.85
    distance: Guessed[Metres] = 0.3
    penalties: Fitted[tuple[Nats, Nats, Nats]] = (5.0, 4.5, 6.0)
    """What each of the three costs at its worst."""

    def __call__(self, graph: Graph) -> Pairs:
        detections, rows = graph.detections, graph.running.nonzero()[0]
        step, kind, parts = detections.step[rows], graph.measurements.kind, []
        if detections.box is not None:
            parts.append(self._in_picture(step, detections.box.take(rows, 0)))
        if detections.box is None or detections.camera is not None:
            parts.append(self._on_floor(step, detections.xy.take(rows, 0)))
        one, other, cost = map(np.concatenate, zip(*parts, strict=True))
        dear = (cost > 0) & (kind[rows[one]] == kind[rows[other]])
        return Pairs(rows[one[dear]], rows[other[dear]], self.weight * graph.look * cost[dear])

    def _in_picture(self, step: np.ndarray, box: np.ndarray) -> Pairs:
        one, other = overlapping(step, box, float(min(self.iou, self.nested)))
        a, b = box.take(one, 0), box.take(other, 0)
        smaller, larger = np.minimum(area(a), area(b)), np.maximum(area(a), area(b))
        shared, ratio = intersection(a, b), np.sqrt(smaller / larger)
        aside = np.abs(a[:, 0] - b[:, 0] + (a[:, 2] - b[:, 2]) / 2) / np.maximum(a[:, 2], b[:, 2])
        nested = np.interp(shared / smaller, (self.nested, 1), (0, self.penalties[1]))
        nested *= np.interp(ratio, (0.35, 0.5, 0.8, 0.9), (0, 1, 1, 0))
        nested *= np.interp(aside, (0.2, 0.35), (1, 0))
        plain = np.interp(
            shared / (smaller + larger - shared), (self.iou, 1), (0, self.penalties[0])
        )
        return Pairs(one, other, plain + nested)

    def _on_floor(self, step: np.ndarray, xy: np.ndarray) -> Pairs:
        squares = np.hstack([xy, np.full(xy.shape, float(self.distance))])
        one, other = overlapping(step, squares, 0.0)
        squared = ((xy[one] - xy[other]) ** 2).sum(1)
        return Pairs(one, other, self.penalties[2] * (1 - squared / self.distance**2))


@dataclass(frozen=True)
class Cooccurrence:
    """Two detections of different kinds that fit together, as a head does a body, back each other.

    Where a `part` lies in a `whole`, and how large, is estimated from those that touch. Each then
    gets at most one partner, the one that fits it best.
    """

    weight: Guessed[Ratio] = 1.0
    column: str = "layer"
    """It tells the two apart. `footfall link` puts 0 in it for its first file, 1 for the second."""
    whole: object = 0
    part: object = 1
    reward: Guessed[Nats] = 3.0
    """What a perfect fit adds to the log odds. It falls to 0 at the `gate`."""
    gate: Guessed[ChiSquared] = 25.0
    reach: Guessed[Ratio] = 0.7
    """The most between the two centres: in sizes of the larger box, or in metres."""
    least_deviation: Guessed[Ratio] = 0.03

    def __call__(self, graph: Graph) -> Pairs:
        box, which = graph.detections.box, graph.column(self.column)
        is_whole, is_part = (graph.running & (which == own) for own in (self.whole, self.part))
        wholes, parts = np.flatnonzero(is_whole), np.flatnonzero(is_part)
        step = graph.detections.step
        run, place = pairs_within(*(np.searchsorted(step[parts], step[wholes] + n) for n in (0, 1)))
        whole, part = wholes[run], parts[place]
        if box is None:
            offset = graph.detections.xy[part] - graph.detections.xy[whole]
        else:
            centre = box[:, :2] + box[:, 2:] / 2
            offset = (centre[part] - centre[whole]) / np.maximum(box[whole, 2:], box[part, 2:])
            offset = np.column_stack([offset, np.log(box[part, 3] / box[whole, 3])])
        near = np.abs(offset[:, :2]).max(1, initial=0) < self.reach
        whole, part, offset = whole[near], part[near], offset[near]
        chosen, mismatch = np.arange(len(offset)), np.zeros(len(offset))
        for _ in range(3 if len(offset) else 0):
            apart = offset - np.median(offset[chosen], 0)
            deviation = np.maximum(1.5 * np.median(np.abs(apart[chosen]), 0), self.least_deviation)
            mismatch = ((apart / deviation) ** 2).sum(1)
            order = np.argsort(mismatch)
            a, b = (order[np.unique(side[order], return_index=True)[1]] for side in (whole, part))
            chosen = np.intersect1d(a, b)
        fit = np.maximum(1 - mismatch[chosen] / self.gate, 0)
        return Pairs(whole[chosen], part[chosen], -self.reward * self.weight * graph.look * fit)


@dataclass(frozen=True)
class Smoothness:
    """Two consecutive links pay for the change in velocity between them, beyond the noise.

    At a squared Mahalanobis distance d they pay 4 log(1 + (d - free) / 6), a Student-t.
    """

    weight: Guessed[Ratio] = 1.0
    free: Guessed[ChiSquared] = 3.0
    """A usual change costs nothing, or else every long track would pay for its length."""

    def __call__(self, graph: Graph) -> Pairs:
        m, (first, second) = graph.measurements, graph.consecutive()
        h, i, j = graph.tail[first], graph.head[first], graph.head[second]
        before, after = (m.time[i] - m.time[h])[:, None], (m.time[j] - m.time[i])[:, None]
        value, noise, both = m.value[:, :2], m.variance[:, :2], 1 / before + 1 / after
        change = (value[j] - value[i]) / after - (value[i] - value[h]) / before
        model = MotionModel(*m.motion[m.kind[i], :2].transpose(2, 0, 1))
        variance = noise[h] / before**2 + noise[j] / after**2
        variance += (noise[i] * both + model.diffusion**2) * both
        variance += 2 / 3 * model.speed**2 * (before + after) / model.time_constant
        distance = (change**2 / variance).sum(1) / m.scale[i] ** 2
        cost = self.weight * 4 * np.log1p(np.maximum(distance - self.free, 0) / 6)
        dear, links = cost > 0, len(graph.detections)
        return Pairs(first[dear] + links, second[dear] + links, cost[dear])
