"""Telling people apart by appearance, learnt from the footage itself with no identity labels.

Each sure tracklet is one person. What varies along them is noise, and what varies between them is
identity: Fisher's linear discriminant turns the detections' vectors into an embedding.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.core.config.linking import AppearanceConfig
from footfall.core.detections import Appearance
from footfall.core.jit import scalar_kernel
from footfall.core.scores import sigmoid
from footfall.linking.chains import Chains
from footfall.linking.measurements import Measurements


class Embedding(NamedTuple):
    """Independent features. A person's own drift as an Ornstein-Uhlenbeck process."""

    value: np.ndarray
    """(detections, features)."""
    precision: np.ndarray
    """Of each detection's features."""
    prior: np.ndarray
    """Each feature's variance among people."""
    memory: float
    """The drift's time constant, in seconds."""
    limit: float


def learn_embedding(
    appearance: Appearance | None, m: Measurements, tracklets: Chains, config: AppearanceConfig
) -> Embedding:
    """Find the features that tell the tracklets apart; there may be none."""
    count = len(m.odds)
    nothing = Embedding(np.empty((count, 0)), m.scale, np.empty(0), math.inf, config.limit)
    if appearance is None:
        return nothing
    vectors, weight = _pooled(appearance, sigmoid(m.odds))
    long = m.time[tracklets.last] - m.time[tracklets.first] >= config.shortest
    long &= np.bincount(tracklets.owner, weight[tracklets.rows], len(long)) > 2
    paths = [path for path, kept in zip(tracklets.paths, long, strict=True) if kept]
    if len(paths) < 2:
        return nothing
    means = np.array([np.average(vectors[path], 0, weight[path]) for path in paths])
    sizes, chains = [weight[path].sum() for path in paths], Chains.of(paths)
    residuals = vectors[chains.rows] - means[chains.owner]
    # Features that say nothing would hide those that do. Each is tested by itself first.
    deviations = means - np.average(means, 0, sizes)
    noise = weight[chains.rows] @ residuals**2 / (len(residuals) - len(paths))
    useful = np.array(sizes) @ deviations**2 > 1.5 * (1 + math.sqrt(len(paths))) ** 2 * noise
    if not (features := int(useful.sum())):
        return nothing
    vectors, means, residuals = vectors[:, useful], means[:, useful], residuals[:, useful]
    within = residuals.T * weight[chains.rows] @ residuals / (len(residuals) - len(paths))
    # With few samples for its size, the covariance is too small in some directions.
    shrinkage = max(config.shrinkage, features / len(residuals))
    within += (shrinkage * within.diagonal().mean() + 1e-6) * np.eye(features)
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    between = np.cov(means @ whitening, rowvar=False, aweights=sizes, ddof=0)
    prior, axes = np.linalg.eigh(np.atleast_2d(between))
    # Noise alone would reach the edge of the Marchenko-Pastur law.
    chance = (math.sqrt(features) + math.sqrt(len(paths))) ** 2 / sum(sizes)
    kept = prior > max(config.least_separation, 1.5 * chance)
    value = (vectors - np.average(means, 0, sizes)) @ (whitening @ axes[:, kept])
    precision = weight * min(config.rate * m.period, 1)
    return nothing._replace(value=value, precision=precision, prior=prior[kept])


def _pooled(appearance: Appearance, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average the views that see each person, by their visibility; give the total weights."""
    weights = appearance.visibility * score[:, None] * appearance.vectors.any(2)
    total = weights.sum(1)
    return np.einsum("nv,nvf->nf", weights / (total[:, None] + 1e-6), appearance.vectors), total


@scalar_kernel
def remember(embedding: Embedding, i: int, j: int, seconds: float, states: np.ndarray) -> None:
    """Filter each feature's mean and variance from detection i, or from nothing at -1, to j."""
    kept = math.exp(-seconds / embedding.memory) if len(embedding.prior) else 0.0
    for f in range(len(embedding.prior)):
        mean, variance = 0.0, embedding.prior[f]
        if i >= 0:
            mean = kept * states[i, f, 0]
            variance += kept**2 * (states[i, f, 1] - variance)
        gain = variance * embedding.precision[j] / (variance * embedding.precision[j] + 1)
        states[j, f, 0] = mean + gain * (embedding.value[j, f] - mean)
        states[j, f, 1] = variance * (1 - gain)


@scalar_kernel
def appearance_cost(
    embedding: Embedding, past: np.ndarray, i: int, future: np.ndarray, j: int, seconds: float
) -> float:
    """Return the log odds that the track up to i and the track from j on are two people."""
    kept, total, ratio = math.exp(-seconds / embedding.memory), 0.0, 1.0
    for f in range(len(embedding.prior)):
        prior, mean, later = embedding.prior[f], kept * past[i, f, 0], future[j, f, 0]
        precision = 1 / (prior + kept**2 * (past[i, f, 1] - prior))
        later_precision = 1 / future[j, f, 1]
        joint = precision + later_precision - 1 / prior
        total += mean**2 * precision + later**2 * later_precision
        total -= (mean * precision + later * later_precision) ** 2 / joint
        ratio *= joint / (precision * later_precision * prior)
        if ratio < 1e-200:
            total, ratio = total + math.log(ratio), 1.0
    return min(max((total + math.log(ratio)) / 2, -embedding.limit), embedding.limit)
