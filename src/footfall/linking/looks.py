"""Telling people apart by their looks, learnt from the footage itself with no identity labels.

Stretches of track on which nobody else came close are surely one person each. What varies along
them is noise, and what varies between them is identity.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.detections import Appearance, Detections
from footfall.core.jit import kernel
from footfall.linking.chains import Paths

_LEAST_SECONDS = 1.5
_SHRINKAGE = 0.05
_LEAST_SPREAD = 0.2


class Looks(NamedTuple):
    traits: np.ndarray
    """(detections, traits): independent, each with noise of variance 1 at a weight of 1."""
    weight: np.ndarray
    spread: np.ndarray
    """Each trait's variance among people."""


def learn_looks(detections: Detections, stretches: Paths, rate: float) -> Looks:
    """Find the traits that tell the stretches apart. A camera gives `rate` fresh looks a second."""
    nothing = Looks(np.zeros((len(detections), 0)), np.zeros(len(detections)), np.zeros(0))
    if detections.appearance is None:
        return nothing
    vectors, weight = _pooled(detections.appearance, detections.score)
    time = detections.time
    stretches = [
        rows
        for rows in stretches
        if time[rows[-1]] - time[rows[0]] >= _LEAST_SECONDS and weight[rows].sum() > 2
    ]
    if len(stretches) < 2:
        return nothing
    means = [np.average(vectors[rows], 0, weight[rows]) for rows in stretches]
    rows = np.concatenate(stretches)
    residuals = vectors[rows] - np.repeat(means, [len(stretch) for stretch in stretches], 0)
    within = residuals.T * weight[rows] @ residuals / (len(rows) - len(stretches))
    within += (_SHRINKAGE * within.diagonal().mean() + 1e-6) * np.eye(len(within))
    sizes = [weight[stretch].sum() for stretch in stretches]
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    between = np.cov(means @ whitening, rowvar=False, aweights=sizes, ddof=0)
    spread, axes = np.linalg.eigh(np.atleast_2d(between))
    telling = spread > _LEAST_SPREAD
    traits = (vectors - np.average(means, 0, sizes)) @ whitening @ axes[:, telling]
    fresh = min(rate * np.median(np.diff(detections.times)), 1)
    return Looks(np.ascontiguousarray(traits), weight * fresh, spread[telling])


def _pooled(appearance: Appearance, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average the views that see each person, after taking out each camera's own tint."""
    weights = appearance.visibility * score[:, None]
    total = weights.sum(1)
    shares = weights / (total[:, None] + 1e-6)
    plain = np.einsum("nv,nvf->nf", shares, appearance.vectors)
    # Tints and averages are linear in each other, so the rounds need only these few sums.
    astray = np.einsum("nv,nvf->vf", weights, appearance.vectors) - weights.T @ plain
    together, tint = weights.T @ shares, np.zeros(astray.shape)
    for _ in range(3):
        tint = (astray + together @ tint) / (weights.sum(0)[:, None] + 1)
    return plain - shares @ tint, total.astype(float)


def remember_along(
    before: np.ndarray, time: np.ndarray, looks: Looks, memory: float, backwards: bool
) -> np.ndarray:
    """Return the mean and variance of each trait, given each detection and those before it."""
    # NumPy gives large arrays huge pages. Numba does not, and pays in page faults.
    beliefs = np.empty((len(time), len(looks.spread), 2))
    _remember(before, time, looks, memory, backwards, beliefs)
    return beliefs


@kernel(error_model="numpy")
def _remember(
    before: np.ndarray,
    time: np.ndarray,
    looks: Looks,
    memory: float,
    backwards: bool,
    beliefs: np.ndarray,
) -> None:
    traits, weight, spread = looks
    for count in range(len(time)):
        i = len(time) - 1 - count if backwards else count
        kept = math.exp(-abs(time[i] - time[before[i]]) / memory) if before[i] >= 0 else 0.0
        for trait, among_people in enumerate(spread):
            mean, variance = 0.0, among_people
            if before[i] >= 0:
                mean = kept * beliefs[before[i], trait, 0]
                variance += kept**2 * (beliefs[before[i], trait, 1] - among_people)
            gain = variance * weight[i] / (variance * weight[i] + 1)
            beliefs[i, trait, 0] = mean + gain * (traits[i, trait] - mean)
            beliefs[i, trait, 1] = variance * (1 - gain)


@kernel(error_model="numpy", fastmath=True, _nrt=False)
def unlikeness(past: np.ndarray, future: np.ndarray, spread: np.ndarray, kept: float) -> float:
    """Return the log odds that two beliefs are of two people rather than of one."""
    total, ratio = 0.0, 1.0
    for trait, among_people in enumerate(spread):
        mean, later = kept * past[trait, 0], future[trait, 0]
        precision = 1 / (among_people + kept**2 * (past[trait, 1] - among_people))
        later_precision = 1 / future[trait, 1]
        joint = precision + later_precision - 1 / among_people
        total += mean**2 * precision + later**2 * later_precision
        total -= (mean * precision + later * later_precision) ** 2 / joint
        ratio *= joint / (precision * later_precision * among_people)
    return (total + math.log(ratio)) / 2
