"""The colours of people's clothes, sampled from the footage as it goes into the page."""

from collections.abc import Iterable, Iterator

import numpy as np

from footfall.analysis.doubts import Looks
from footfall.analysis.trajectories import Trajectories
from footfall.viz.mosaic import Mosaic
from footfall.viz.person_boxes import person_boxes

_DOWN = np.linspace((0.17, 0.35, 0.56), (0.32, 0.5, 0.85), 4).T
"""The chest, the waist and the legs, in shares of a box's height from its top."""
_ACROSS = np.linspace(0.3, 0.7, 4)
_SPOTS = np.stack(np.broadcast_arrays(_ACROSS, _DOWN[..., None]), -1).reshape(len(_DOWN), -1, 2)
_OPPONENT = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]).T


class Clothes:
    """Fills in `looks` from a mosaic's pictures at some `times`, as they pass through `sampled`."""

    def __init__(self, trajectories: Trajectories, mosaic: Mosaic, times: np.ndarray) -> None:
        rows, at = trajectories.rows, trajectories.at(times)
        shape = len(at.row), len(mosaic.views), len(_DOWN)
        empty = np.zeros((*shape, 3), np.float16), np.zeros(shape, np.float16)
        self.looks, self.mosaic = Looks(rows.id[at.row], times[at.moment], *empty), mosaic
        self.places = at.of(rows.xy if rows.box is None else rows.box)
        self.present = at.by_moment(len(times))

    def sampled(self, pictures: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Pass the pictures on."""
        views = list(enumerate(zip(self.mosaic.views, self.mosaic.tiles, strict=True)))
        for picture, here in zip(pictures, self.present, strict=True):
            for number, (view, (left, top, width, height)) in views:
                if not view.read or not len(here):
                    continue
                if view.camera is None:
                    corners = self.places[here].reshape(-1, 2, 2).cumsum(1)
                else:
                    corners = person_boxes(view.camera, self.places[here])[:, 2:].reshape(-1, 2, 2)
                corners = np.nan_to_num(corners, nan=-1) * np.divide((width, height), view.size)
                found = _bands(picture[top : top + height, left : left + width], corners)
                self.looks.colour[here, number], self.looks.weight[here, number] = found
            yield picture


def _bands(picture: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean colour of each band of (n, 2, 2) boxes, and the share of it that shows."""
    low, high = corners[:, 0], corners[:, 1]
    spots = low[:, None, None] + _SPOTS * (high - low)[:, None, None]
    shown = ((spots >= 0) & (spots < picture.shape[1::-1])).all(-1)
    overlaps = (low[:, None] < high).all(-1) & (high[:, None] > low).all(-1)
    behind, front = np.nonzero(overlaps & (high[:, None, 1] < high[:, 1]))
    covered = (spots[behind] > low[front, None, None]) & (spots[behind] < high[front, None, None])
    np.logical_and.at(shown, behind, ~covered.all(-1))
    x, y = np.moveaxis((spots * shown[..., None]).astype(int), -1, 0)
    # In logarithms, sun and shade move the brightness alone.
    colours = np.log(picture[y, x] + 16.0) @ _OPPONENT * shown[..., None]
    return colours.sum(2) / np.maximum(shown.sum(2), 1)[..., None], shown.mean(2) ** 2
