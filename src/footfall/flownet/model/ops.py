"""The operations that the network is written in, so that one definition serves every runtime.

Maps are (frames, channels, height, width), and lists of cells are (frames, cells, channels).
Values also add and multiply, with broadcasting. A layer's weights are found by its name.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

type Value = Any
RELU_GAIN = 2**0.5
NORM_EPSILON = 1e-5


class Layer(NamedTuple):
    """A convolution; with a `size` of 0, a linear layer on a list of cells."""

    outputs: int
    size: int = 3
    stride: int = 1
    dilation: int = 1
    bias: float | Sequence[float] | None = 0.0
    """What it starts as, if there is one."""
    gain: float = RELU_GAIN
    """The weights start with a standard deviation of gain / sqrt(inputs to one output)."""

    @property
    def padding(self) -> int:
        """What keeps output (0, 0) centred on input (0, 0)."""
        return self.dilation * (self.size // 2)


class Ops(Protocol):
    """A runtime."""

    def constant(self, values: np.ndarray) -> Value:
        """Return an array as a value."""

    def layer(self, name: str, x: Value, layer: Layer) -> Value:
        """Apply the weights and bias called `name`."""

    def batch_norm(self, name: str, x: Value) -> Value:
        """Normalise each channel of a map."""

    def relu(self, x: Value) -> Value:
        """Return max(x, 0)."""

    def maximum(self, x: Value, y: Value) -> Value:
        """Return the greater of each two elements."""

    def join(self, maps: Sequence[Value]) -> Value:
        """Concatenate the channels."""

    def split(self, x: Value, parts: int) -> Sequence[Value]:
        """Divide a map's channels equally."""

    def max_pool(self, x: Value) -> Value:
        """Return the maxima of 3 x 3 windows, at a stride of 2."""

    def mean_pool(self, x: Value, side: int) -> Value:
        """Return the means of squares that do not overlap."""

    def enlarge(self, x: Value, shape: Sequence[int]) -> Value:
        """Interpolate a map bilinearly."""

    def sample(self, table: Value, taps: np.ndarray, weights: np.ndarray) -> Value:
        """For (n, heights, 4) taps into a list, return the list of n weighted sums by height."""

    def take(self, x: Value, index: np.ndarray) -> Value:
        """Return the map whose cells are the rows of a list at a (height, width) index."""


class Start(NamedTuple):
    """An array of weights before training: a mean, and a standard deviation around it."""

    mean: np.ndarray
    deviation: float = 0.0


class Survey:
    """A runtime that computes nothing, and lists the weights. A value is a zero for a channel."""

    def __init__(self) -> None:
        self.weights: dict[str, Start] = {}

    def constant(self, values: np.ndarray) -> Value:
        return np.zeros(values.shape[1 if values.ndim == 4 else -1])

    def layer(self, name: str, x: Value, layer: Layer) -> Value:
        shape = (layer.outputs, len(x), *(layer.size,) * (2 if layer.size else 0))
        deviation = layer.gain / np.sqrt(np.prod(shape[1:]))
        self.weights[f"{name}.weight"] = Start(np.broadcast_to(0.0, shape), deviation)
        if layer.bias is not None:
            self.weights[f"{name}.bias"] = Start(np.broadcast_to(layer.bias, layer.outputs))
        return np.zeros(layer.outputs)

    def batch_norm(self, name: str, x: Value) -> Value:
        for part, value in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            self.weights[f"{name}.{part}"] = Start(x + value)
        return x

    def join(self, maps: Sequence[Value]) -> Value:
        return np.concatenate(maps)

    def split(self, x: Value, parts: int) -> Sequence[Value]:
        return np.split(x, parts)

    def sample(self, table: Value, taps: np.ndarray, weights: np.ndarray) -> Value:
        return np.tile(table, taps.shape[1])

    def _same(self, x: Value, *_: Any, **__: Any) -> Value:
        return x

    relu = maximum = max_pool = mean_pool = enlarge = take = _same
