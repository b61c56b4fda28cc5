"""Occlusion: nobody expects a detection of someone whom nearer people hide from every camera."""

from typing import NamedTuple, Self

import numpy as np

from footfall.core.body import HEIGHT, WIDTH
from footfall.core.detections import Detections
from footfall.core.jit import fast_kernel, scalar_kernel
from footfall.linking.measurements import Measurements

_DEPTH = 0.3
"""The metres by which someone must be nearer, so that nobody hides themselves."""
_SHADOW = 0.7
"""Half the width of the shadow that someone casts, in widths of a body."""
_SAMPLES = 4


class Occluders(NamedTuple):
    """Columns over the detections."""

    viewpoints: np.ndarray
    """As in `Detections`."""
    presence: np.ndarray
    """The probability that someone is there to block the view."""

    @classmethod
    def of(cls, detections: Detections, presence: np.ndarray) -> Self:
        """With no viewpoints, nobody is ever hidden."""
        eyes = detections.viewpoints
        return cls(np.empty((len(detections), 0, 3)) if eyes is None else eyes, presence)


@scalar_kernel
def occlusion(m: Measurements, by: Occluders, row: int, step: int, x: float, y: float) -> float:
    """Return how much of someone at (x, y) is hidden from all the cameras that see `row`."""
    hidden, views = 1.0, 0
    for view in range(by.viewpoints.shape[1]):
        height = by.viewpoints[row, view, 2]
        if not height > 0:
            continue
        dx, dy = by.viewpoints[row, view, 0] - x, by.viewpoints[row, view, 1] - y
        distance, visible = np.sqrt(dx * dx + dy * dy) + 1e-9, 1.0
        dx, dy, views = dx / distance, dy / distance, views + 1
        for other in range(np.uint64(m.first[step]), np.uint64(m.first[step + 1])):
            ox, oy = m.value[other, 0] - x, m.value[other, 1] - y
            nearer, aside = ox * dx + oy * dy, abs(ox * dy - oy * dx)
            # Near the line of sight and in front, as one branch that is seldom taken.
            if max(aside - (_SHADOW + 0.5) * WIDTH, _DEPTH - nearer) < 0 and nearer < distance:
                magnified = distance / (distance - nearer)
                across = min(0.5 + magnified * (_SHADOW - aside / WIDTH), 1)
                shadow = min((height - (height - HEIGHT) * magnified) / HEIGHT, 1)
                visible *= 1 - max(across, 0) * max(shadow, 0) * by.presence[other]
        hidden *= 1 - visible
        if hidden == 0:
            break
    return hidden if views else 0.0


@scalar_kernel
def occlusion_between(m: Measurements, by: Occluders, i: int, j: int) -> float:
    """Return the mean occlusion on the straight way from i to j, at the steps between them."""
    missed, total = m.step[j] - m.step[i] - 1, 0.0
    count = min(missed, _SAMPLES)
    for sample in range(count):
        step = m.step[i] + 1 + (2 * sample + 1) * missed // (2 * count)
        share = (m.times[step] - m.time[i]) / (m.time[j] - m.time[i])
        x = m.value[i, 0] + share * (m.value[j, 0] - m.value[i, 0])
        y = m.value[i, 1] + share * (m.value[j, 1] - m.value[i, 1])
        total += occlusion(m, by, i if share < 0.5 else j, step, x, y) / count
    return total


@fast_kernel
def occlusions(m: Measurements, by: Occluders) -> np.ndarray:
    """Return the occlusion of each detection."""
    hidden = np.empty(len(m.step))
    for row in range(len(m.step)):
        hidden[row] = occlusion(m, by, row, m.step[row], m.value[row, 0], m.value[row, 1])
    return hidden
