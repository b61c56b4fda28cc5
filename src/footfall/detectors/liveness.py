"""Telling someone who sits still from a mannequin: within their box, a person's pixels change."""

import cv2
import numpy as np

from footfall.core.config.teacher import LivenessConfig
from footfall.core.view_boxes import ViewBoxes
from footfall.scene.source import CameraSource

_TALLEST = 96
"""Pixels to which a figure is reduced, which quietens noise."""
_AROUND = 0.35
"""The share of a figure's height that is looked at on each side of it."""
_OUTWARDS = np.array([-1, -1, 1, 1])


def liveness(
    source: CameraSource, passers: ViewBoxes, figures: list[np.ndarray], config: LivenessConfig
) -> np.ndarray:
    """Return, for each figure, the share of pairs of pictures between which its shape changed.

    Figures are left, top, width and height. Pixels in the boxes of `passers` are not compared.
    """
    steps = np.unique(np.linspace(0, len(passers.times) - 1, config.pictures, dtype=int))
    edges = np.reshape(figures, (-1, 2, 2)).cumsum(1).reshape(-1, 4)
    patches: list[list[tuple[np.ndarray, ...]]] = [[] for _ in figures]
    pictures = source.read(passers.times[steps], source.camera.size)
    for step, picture in zip(steps, pictures, strict=True):
        if picture is not None:
            others = passers.edges[passers.step == step]
            for own, figure in zip(patches, edges, strict=True):
                own.append(_patch(picture, figure, others, edges))
    lag = max(round(config.lag * len(patches[0])), 1)
    changes = [
        [_change(*pair, config) for pair in zip(own, own[lag:], strict=False)] for own in patches
    ]
    known = [[change for change in own if not np.isnan(change)] for own in changes]
    return np.array([np.mean(np.greater(own or [0], config.changed)) for own in known])


def _patch(
    picture: np.ndarray, figure: np.ndarray, passers: np.ndarray, figures: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return the colours around a figure, and which of them are on it and which beside it."""
    window = figure + _AROUND * np.ptp(figure.reshape(2, 2), axis=0).max() * _OUTWARDS
    left, top, right, bottom = window.clip(0, 2 * picture.shape[1::-1]).astype(int)
    scale = min(_TALLEST / np.ptp(figure.reshape(2, 2), axis=0).max(), 1)
    colours: np.ndarray = picture[top:bottom, left:right].astype(np.float32)
    colours = cv2.resize(colours, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    y, x = np.indices(colours.shape[:2]) / scale + np.reshape((top, left), (2, 1, 1))

    def within(boxes: np.ndarray, slack: float) -> np.ndarray:
        grown = boxes + slack * (boxes[:, 2:3] - boxes[:, :1]) * _OUTWARDS
        x0, y0, x1, y1 = grown.T[..., None, None]
        return ((x >= x0) & (x < x1) & (y >= y0) & (y < y1)).any(0)

    clear = ~within(passers, 0.3)
    on, beside = clear & within(figure[None], 0), clear & ~within(figures, 0.5)
    return cv2.GaussianBlur(colours, (3, 3), 0.7), on, beside


def _change(
    first: tuple[np.ndarray, ...], second: tuple[np.ndarray, ...], config: LivenessConfig
) -> float:
    """Return the share of a figure that changed, less twice that of its surroundings.

    The light is matched first, and an edge may move by a part of a pixel. NaN if it was hidden.
    """
    (before, after), on, beside = (first[0], second[0]), first[1] & second[1], first[2] & second[2]
    if on.sum() < 30:
        return np.nan
    gain = cv2.blur(before + 16, (25, 25)) / cv2.blur(after + 16, (25, 25))
    edge = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    excess = (np.abs((after + 16) * gain - 16 - before) - config.tremor * edge).max(2)
    changed = excess > config.level
    return float(changed[on].mean() - 2 * changed[beside].sum() / max(beside.sum(), 1))
