"""The encoder in 8-bit integers, which x86 processors run twice as fast as half precision."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from footfall.compute.device import fast_precision
from footfall.flownet.model.encoder import Encoder, as_tensor
from footfall.flownet.model.patches import Kernel

_TOP = 255
_QUIETEST = 0.5
"""The least range of a channel, as a share of the median: the test pattern may not excite it."""
_SIGNED = (2.0, 128)
"""The scale and zero point with which a byte spans -_TOP to _TOP."""


Windows = Callable[[np.ndarray, Kernel], np.ndarray]
"""From a layer's new input to what its kernel sees, as `LayerInput.read` gives it."""


class _Range(NamedTuple):
    """For each channel of a layer's output: the quantisation step, and the mean activation."""

    unit: Tensor
    mean: Tensor

    @classmethod
    def of(cls, activation: Tensor, *sharing: Tensor) -> _Range:
        """Fit the steps to an activation and to those that are summed with it."""
        highest = torch.cat([activation, *sharing]).abs().amax((0, 2, 3))
        unit = highest.clamp(min=_QUIETEST * highest.median().item()) / _TOP
        return cls(unit.view(-1, 1, 1), activation.mean((0, 2, 3)).view(-1, 1, 1))


class _Conv:
    """A convolution on bytes. Each channel's quantisation step is folded into the weights."""

    def __init__(
        self, conv: nn.Conv2d, source: _Range, result: _Range, zero: Tensor | None = None
    ) -> None:
        """`zero` is the byte that stands for 0, if that is not 0."""
        assert conv.bias is not None
        weight = conv.weight * source.unit / result.unit[..., None]
        # Without VNNI, pairs of products are summed in 16 bits, which full weights would overflow.
        largest = 127 if torch.cpu._is_vnni_supported() else 63
        step = weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / largest
        whole = (weight / step).round()
        # The bias makes up for what rounding does to the mean input.
        residual = (whole * step - weight) * source.mean / source.unit
        residual += 0 if zero is None else whole * step * zero
        bias = conv.bias / result.unit.flatten() - residual.sum((1, 2, 3))
        whole, step = whole.to(torch.int8), step.flatten()
        flattened = whole.permute(0, 2, 3, 1).reshape(len(whole), -1, 1, 1)
        # The same sums in two forms, for windows and for a padded view, told apart by their depth.
        # A shortcut has the second alone, which suits a stack of patches too.
        self._forms = {}
        for kernel, stride in ((flattened, (1, 1)), (whole, conv.stride)):
            shape = (stride, (0, 0), (1, 1), 1)
            packed = torch.ops.onednn.qconv_prepack(kernel.contiguous(), step, 1.0, 0, *shape, None)
            zeros = torch.zeros(len(step), dtype=torch.int64)
            self._forms[kernel.shape[1]] = (1.0, 0, packed, step, zeros), (bias, *shape)

    def __call__(self, x: np.ndarray, signed: bool = False) -> np.ndarray:
        output = (*_SIGNED, None, "none") if signed else (1.0, 0, None, "relu")
        weights, rest = self._forms[x.shape[3]]
        run = torch.ops.onednn.qconv_pointwise.default
        return _as_array(run(_as_tensor(x), *weights, *rest, *output, [], ""), len(x))

    def add_to(self, total: np.ndarray, x: np.ndarray, signed: bool) -> np.ndarray:
        """Return ReLU(total + conv(x)), in place."""
        adding: tuple = (1.0, 0, None, *(_SIGNED if signed else (1.0, 0)), "sum", None, "relu")
        weights, rest = self._forms[x.shape[3]]
        run = torch.ops.onednn.qconv2d_pointwise.binary
        found = run(_as_tensor(x), *weights, _as_tensor(total), *rest, *adding, [], "")
        return _as_array(found, len(x))


def _as_tensor(values: np.ndarray) -> Tensor:
    """Stack the patches into one tall picture."""
    tall = np.ascontiguousarray(values).reshape(1, -1, *values.shape[2:])
    return as_tensor(tall, torch.device("cpu"))


def _as_array(tall: Tensor, patches: int) -> np.ndarray:
    values = tall.permute(0, 2, 3, 1).numpy()
    return values.reshape(patches, -1, *values.shape[2:])


class QuantisedEncoder:
    """Encodes any of a picture's patches; the caller supplies their surroundings at each layer."""

    @torch.no_grad()
    def __init__(self, encoder: Encoder) -> None:
        self._grey = tuple(encoder.mean.flatten().round().int().tolist())
        x = encoder.stem(as_tensor(_test_pattern()[None], encoder.mean.device))
        levels, self._blocks = None, []
        for stage in (encoder.layer1, encoder.layer2):
            blocks: list[Any] = list(stage)
            stream = list(accumulate(blocks, lambda value, block: block(value), initial=x))
            # Sums are made in place, so all along a stage a channel has one unit.
            sums = [blocks[0].downsample(x), *stream[1:]]
            if levels is None:
                levels, pixels = _Range.of(x, *sums), _Range(1 / encoder.deviation, torch.zeros(1))
                self._stem = _Conv(encoder.conv1, pixels, levels, encoder.mean)
            for block, (before, x) in zip(blocks, pairwise(stream), strict=True):
                middle, total = _Range.of(block.conv1(before).relu()), _Range.of(x, *sums)
                shortcut = _Conv(block.downsample[0], levels, total) if block.downsample else None
                convs = _Conv(block.conv1, levels, middle), _Conv(block.conv2, middle, total)
                self._blocks.append((*convs, shortcut))
                levels = total
        self._unit = total.unit.to(fast_precision(total.unit.device))

    def __call__(self, pixels: np.ndarray, windows: Windows) -> np.ndarray:
        """Turn the RGB bytes of some patches, or of the whole view, into its features' bytes."""
        x = self._stem(windows(pixels, Kernel(7, 2, self._grey)))
        x = windows(x, Kernel(3, 2, pooled=True))
        for first, second, shortcut in self._blocks:
            change = first(windows(x, Kernel(3, 2 if shortcut else 1)))
            total = shortcut(x, True) if shortcut else x
            x = second.add_to(total, windows(change, Kernel(3)), bool(shortcut))
        return x

    def features(self, values: np.ndarray) -> Tensor:
        """Turn (frames, height, width, channels) bytes into what the encoder in floats gives."""
        return as_tensor(values, self._unit.device).to(self._unit.dtype).mul_(self._unit)


def _test_pattern() -> np.ndarray:
    """Sharp shapes of every colour, size and slant excite the encoder as much as any footage does.

    So the units depend on no scene, and hold in another day's light.
    """
    rng, picture = np.random.default_rng(0), np.zeros((192, 192, 3), np.uint8)
    for length in np.geomspace(120, 3, 400):
        colour = (255 * rng.beta(0.6, 0.6, rng.choice([1, 3])) * np.ones(3)).tolist()
        x, y, slant = rng.uniform(0, 192, 3)
        shape = (x, y), (length, length * rng.uniform(0.1, 1)), slant
        cv2.ellipse(picture, shape, colour, cv2.FILLED, cv2.LINE_AA)
    return picture
