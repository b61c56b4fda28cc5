"""A detector's appearance vectors, rescaled so that their dot products are log odds."""

import numpy as np

from footfall.core.detections import Detections
from footfall.linking.matching import Seen

_SECONDS_APART = 0.5
_SAMPLE, _FEWEST = 2000, 5


def calibrated_looks(
    detections: Detections, seen: Seen, nodes: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return `Seen.looks` and `Seen.unlike`.

    Detections a little apart on one chain show how alike one person is, and detections of one
    step how alike two are. Vectors that do not tell these apart count for nothing.
    """
    if detections.appearance is None:
        return seen.looks, 0.0
    vectors = (detections.appearance.vectors * detections.appearance.visibility[..., None]).sum(1)
    given = vectors.any(1, keepdims=True)
    vectors = _unit(vectors)
    vectors = (_unit(vectors - vectors.sum(0) / max(given.sum(), 1)) * given).astype(np.float32)
    place, time = np.arange(len(nodes)), seen.times[seen.step[nodes]]
    lag = max(int(np.searchsorted(seen.times, seen.times[0] + _SECONDS_APART)), 1)
    later = np.minimum(place + lag, np.repeat(bounds[1:] - 1, np.diff(bounds)))
    same = np.column_stack([nodes, nodes[later]])[(time[later] > time) & given[nodes, 0]]
    other = place[:-1][(np.diff(seen.step) == 0) & given[1:, 0] & given[:-1, 0]]
    different = np.column_stack([other, other + 1])
    if min(len(same), len(different)) < _FEWEST:
        return seen.looks, 0.0
    alike, unlike = (
        vectors[pairs[:: len(pairs) // _SAMPLE + 1]].prod(1).sum(1) for pairs in (same, different)
    )
    apart = max(alike.mean() - unlike.mean(), 0)
    slope = apart / ((alike.var() + unlike.var()) / 2 + (0.2 * apart) ** 2 + 1e-12)
    middle = (alike.mean() + unlike.mean()) / 2
    return (vectors * np.sqrt(slope)).astype(np.float32), float(slope * middle)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
