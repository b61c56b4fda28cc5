"""A layer's input for a whole view, of which a few patches are written and read at each step.

A patch is the square that ends as one feature. Values are bytes: (n, side, side, channels) for
some patches, or (1, height, width, channels) for the whole view.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

Patches = tuple[np.ndarray, np.ndarray] | None
"""Their rows and columns; None is the whole view."""


class Kernel(NamedTuple):
    """The window of a convolution, or of max pooling."""

    size: int
    stride: int = 1
    blank: tuple[int, ...] = (0,)
    """The value beyond the picture's edge."""
    pooled: bool = False


class LayerInput:
    """One layer's padded input for a whole view, in patches of `side` pixels."""

    def __init__(self, whole: np.ndarray, side: int, kernel: Kernel) -> None:
        (_, height, width, channels), rim = whole.shape, kernel.size // 2
        self._padded = _padded(whole, kernel)
        self._inside = self._padded[rim : rim + height, rim : rim + width]
        self._patches, self._side, self._kernel = _in_patches(self._inside, side), side, kernel
        # A row of a window is one item, which NumPy copies whole. The items overlap in memory.
        across = 1 if kernel.pooled else kernel.size
        run = across * channels
        self._runs = np.ndarray(self._padded.size - run + 1, f"V{run}", self._padded, strides=(1,))
        within, window = np.arange(0, side, kernel.stride), np.arange(kernel.size)
        self._outputs = self._bytes_to(within[:, None], within)
        self._taps = self._bytes_to(window[:, None], window[::across]).ravel()
        self._windows = np.add.outer(self._outputs, self._taps).ravel()

    def _bytes_to(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return rows * self._padded.strides[0] + columns * self._padded.strides[1]

    def write(self, patches: Patches, values: np.ndarray) -> None:
        """Replace the values of some patches."""
        if patches is None:
            self._inside[:] = values
        else:
            self._patches[patches] = _by_rows(values)

    def read(self, patches: Patches) -> np.ndarray:
        """Return each output's window, flattened, or else the whole padded view.

        If the kernel pools, return the highest value of each window.
        """
        if patches is None:
            return _pooled(self._padded.copy(), self._kernel)
        corners = self._side * self._bytes_to(*patches)
        if self._kernel.pooled:
            places = np.add.outer(self._taps, np.add.outer(corners, self._outputs).ravel())
            found = self._runs[places].view(np.uint8).max(0)
        else:
            found = self._runs[np.add.outer(corners, self._windows)].view(np.uint8)
        return found.reshape(len(corners), *self._outputs.shape, -1)


def whole_windows(values: np.ndarray, kernel: Kernel) -> np.ndarray:
    """Return what a `LayerInput` would read of a whole view, without keeping it."""
    return _pooled(_padded(values, kernel), kernel)


def _padded(whole: np.ndarray, kernel: Kernel) -> np.ndarray:
    (_, height, width, channels), rim = whole.shape, kernel.size // 2
    padded = np.empty((height + 2 * rim, width + 2 * rim, channels), np.uint8)
    padded[:rim] = padded[rim + height :] = kernel.blank
    padded[:, :rim] = padded[:, rim + width :] = kernel.blank
    padded[rim : rim + height, rim : rim + width] = whole
    return padded


def _pooled(padded: np.ndarray, kernel: Kernel) -> np.ndarray:
    for length in np.subtract(padded.shape[:2], kernel.size - 1) if kernel.pooled else ():
        shifted = (padded[shift : shift + length : kernel.stride] for shift in range(kernel.size))
        padded = reduce(np.maximum, shifted).swapaxes(0, 1)
    return padded[None]


def cut(picture: np.ndarray, side: int, patches: Patches) -> np.ndarray:
    """Return some patches of a picture, as (n, side, side, channels)."""
    if patches is None:
        return picture[None]
    rows = np.ascontiguousarray(_in_patches(picture, side)[patches])
    return rows.view(np.uint8).reshape(-1, side, side, picture.shape[2])


def _in_patches(values: np.ndarray, side: int) -> np.ndarray:
    """View (height, width, channels) as (rows, columns, side), with a patch's row as one item."""
    height, width, channels = values.shape
    shape = height // side, side, width // side, side, channels
    return _by_rows(values.reshape(shape)).swapaxes(1, 2)


def _by_rows(values: np.ndarray) -> np.ndarray:
    flat = values.reshape(*values.shape[:-2], -1)
    return flat.view(f"V{flat.shape[-1]}")[..., 0]
