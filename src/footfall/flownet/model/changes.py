"""Change detection: which patches of a fixed camera's view need encoding again."""

import cv2
import numpy as np

from footfall.flownet.model.encoder import STRIDE
from footfall.flownet.model.patches import Patches

_SAMPLES = 2
"""Colours compared along a patch's side. Each is a mean, which quietens a sensor's noise."""
_LEVELS = np.round(100 * np.log1p(np.arange(256) / 64)).astype(np.uint8)
_THRESHOLD = 6
"""Of these levels: 4 of 255 in black and 12 in mid grey, so that dim figures count too."""
_OF_THE_CONTRAST = 0.3
"""In fog or glare the threshold falls to this share of the levels' standard deviation."""
_REACH = 4
"""Samples around a patch within which a change alters its feature."""
_FEWEST = 32
_MOST_CHANGED = 0.6
"""The share of patches beyond which the whole view is done sooner."""


class ChangeDetector:
    """A reference pixel is updated only when it counts as changed, so slow changes add up."""

    def __init__(self) -> None:
        self._reference: np.ndarray = np.empty(0, np.uint8)

    def stale(self, picture: np.ndarray, refresh: bool) -> Patches:
        """Return the patches to encode: the whole view, if `refresh`."""
        rows, columns = np.floor_divide(picture.shape[:2], STRIDE)
        small = cv2.resize(
            picture, (_SAMPLES * columns, _SAMPLES * rows), interpolation=cv2.INTER_AREA
        )
        levels = cv2.LUT(small, _LEVELS)
        if not refresh:
            least = min(_THRESHOLD, int(_OF_THE_CONTRAST * cv2.meanStdDev(levels)[1].mean()))
            change = cv2.absdiff(levels, self._reference)
            around = np.ones(np.multiply((1, 3), _SAMPLES + 2 * _REACH), np.uint8)
            nearby = cv2.dilate(change.reshape(len(change), -1), around, None, (3 * _REACH, _REACH))
            nearby = nearby[::_SAMPLES, :: 3 * _SAMPLES].ravel()
            count = _rounded_up(int(np.count_nonzero(nearby > least)))
            if count <= _MOST_CHANGED * len(nearby):
                np.copyto(self._reference, levels, where=change > least)
                return np.divmod(np.sort(np.argsort(255 - nearby, kind="stable")[:count]), columns)
        self._reference = levels
        return None


def _rounded_up(count: int) -> int:
    """Keep to a few numbers of patches, as each one compiles kernels of its own."""
    unit = max(_FEWEST, 1 << count.bit_length() >> 3)
    return max(-(-count // unit), 1) * unit
