"""Figures that never move: mannequins, posters, and whatever else a detector takes for a person."""

import numpy as np

from footfall.core.view_boxes import ViewBoxes, overlap

SHORTEST_WATCH = 60.0
"""Seconds of footage below which someone could just be standing there."""
_PARTS = 6
_LOOKS, _GLANCES = 240, 14
_SAME = 0.6
_LEAST_PRESENCE = 0.35
_SWAY = 0.02
"""The share of its height that a figure may seem to move. Those who stand for minutes sway more."""


def still_figures(boxes: ViewBoxes, shortest: float = SHORTEST_WATCH) -> np.ndarray:
    """Return the (n, 4) edges of whatever is in one spot in every part of the footage."""
    if len(boxes.times) < 4 * _PARTS or np.ptp(boxes.times) < shortest:
        return np.empty((0, 4))
    sample, _ = boxes.at(boxes.times[:: -(-len(boxes.times) // _LOOKS)])
    part = sample.look * _PARTS // len(sample.times)
    figures, spent = [], np.zeros(len(sample), bool)
    # A figure is in a good share of the pictures, so a few of them are enough to meet it again.
    few = np.flatnonzero(np.isin(sample.look, np.linspace(0, len(sample.times) - 1, _GLANCES) // 1))
    recurs = (overlap(sample.edges[few, None], sample.edges[few]) > _SAME).sum(1)
    for seed in few[recurs >= _LEAST_PRESENCE * _GLANCES]:
        if spent[seed]:
            continue
        rows = rows_showing(sample, sample.edges[seed])
        spent[rows] = True
        counts = np.bincount(part[rows], minlength=_PARTS)
        if counts.min() < _LEAST_PRESENCE * len(sample.times) / _PARTS:
            continue
        edges = np.median(sample.edges[rows], 0)
        middles = (sample.edges[rows, :2] + sample.edges[rows, 2:]) / 2
        places = np.array([np.median(middles[part[rows] == n], 0) for n in range(_PARTS)])
        jitter = np.median(np.abs(np.diff(middles, axis=0)), 0)
        allowed = _SWAY * (edges[2:] - edges[:2]).max() + 5 * jitter / np.sqrt(counts.min())
        if (np.ptp(places, axis=0) <= allowed).all():
            figures.append(edges)
    return np.reshape(figures, (-1, 4))


def rows_showing(boxes: ViewBoxes, edges: np.ndarray) -> np.ndarray:
    """Return the box most like `edges` in each look, as someone who passes has one of their own."""
    likeness = overlap(boxes.edges, edges)
    rows = np.flatnonzero(likeness > _SAME)
    rows = rows[np.argsort(-likeness[rows], kind="stable")]
    return rows[np.unique(boxes.look[rows], return_index=True)[1]]
