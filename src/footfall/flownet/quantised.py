"""The encoder in 8-bit integers, which x86 processors run twice as fast as half precision."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from footfall.flownet.device import fast_precision, mixed_precision
from footfall.flownet.encoder import Encoder, as_tensor
from footfall.flownet.settings import Settings

_TOP = 255
_QUIETEST = 0.5
"""The least range of a channel, as a share of the median: the pattern may not have woken it."""
_SIGNED = (2.0, 128)
"""The scale and zero point with which a byte spans -_TOP to _TOP."""


Encode = Callable[[np.ndarray], Tensor]
"""From one RGB picture to its features."""


def ready_encoder(encoder: Encoder, settings: Settings, device: torch.device) -> Encode:
    """Return the fastest form of an encoder whose batch norms are folded."""
    on_x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if on_x86 and not settings.train_encoder:
        return QuantisedEncoder(encoder)
    return in_floats(encoder, device)


def in_floats(encoder: Encoder, device: torch.device) -> Encode:
    def encode(picture: np.ndarray) -> Tensor:
        with mixed_precision(device):
            return encoder(as_tensor(picture[None], device))

    return encode


class _Span(NamedTuple):
    """Of each channel of a layer's output: what a byte is worth, and the usual value."""

    unit: Tensor
    usual: Tensor

    @classmethod
    def of(cls, activation: Tensor, *sharing: Tensor) -> "_Span":
        highest = torch.cat([activation, *sharing]).abs().amax((0, 2, 3))
        unit = highest.clamp(min=_QUIETEST * highest.median().item()) / _TOP
        return cls(unit.view(-1, 1, 1), activation.mean((0, 2, 3)).view(-1, 1, 1))


class _Conv:
    """From bytes to bytes. A byte's worth differs by channel, and is folded into the weights."""

    def __init__(
        self, conv: nn.Conv2d, source: _Span, result: _Span, zero: Tensor | None = None
    ) -> None:
        """Given the byte that stands for `zero`, the caller pads the input with it."""
        assert conv.bias is not None
        weight = conv.weight * source.unit / result.unit[..., None]
        # Without VNNI, pairs of products are summed in 16 bits, which full weights would overflow.
        largest = 127 if torch.cpu._is_vnni_supported() else 63
        step = weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / largest
        whole = (weight / step).round()
        # The bias makes up for what rounding does to the usual input.
        astray = (whole * step - weight) * source.usual / source.unit
        astray += 0 if zero is None else whole * step * zero
        bias = conv.bias / result.unit.flatten() - astray.sum((1, 2, 3))
        shape = (conv.stride, conv.padding if zero is None else (0, 0), (1, 1), 1)
        whole, step = whole.to(torch.int8).contiguous(), step.flatten()
        packed = torch.ops.onednn.qconv_prepack(whole, step, 1.0, 0, *shape, None)
        self._weights = (packed, step, torch.zeros(len(step), dtype=torch.int64))
        self._rest = (bias, *shape)

    def __call__(self, x: Tensor, signed: bool = False) -> Tensor:
        output = (*_SIGNED, None, "none") if signed else (1.0, 0, None, "relu")
        run = torch.ops.onednn.qconv_pointwise.default
        return run(x, 1.0, 0, *self._weights, *self._rest, *output, [], "")

    def add_to(self, total: Tensor, x: Tensor, signed: bool) -> Tensor:
        adding: tuple = (*(_SIGNED if signed else (1.0, 0)), "sum", None, "relu", [], "")
        run = torch.ops.onednn.qconv2d_pointwise.binary
        return run(x, 1.0, 0, *self._weights, total, *self._rest, 1.0, 0, None, *adding)


class QuantisedEncoder:
    @torch.no_grad()
    def __init__(self, encoder: Encoder) -> None:
        self._grey = encoder.mean.flatten().round().tolist()
        pattern = as_tensor(_test_pattern()[None], encoder.mean.device) - encoder.mean
        x = _pooled(encoder.conv1(pattern / encoder.deviation).relu())
        span, self._blocks = None, []
        for stage in (encoder.layer1, encoder.layer2):
            blocks: list[Any] = list(stage)
            stream = list(accumulate(blocks, lambda value, block: block(value), initial=x))
            # Sums are made in place, so all along a stage a channel has one unit.
            sums = [blocks[0].downsample(x), *stream[1:]]
            if span is None:
                span, pixels = _Span.of(x, *sums), _Span(1 / encoder.deviation, torch.zeros(1))
                self._stem = _Conv(encoder.conv1, pixels, span, encoder.mean)
            for block, (before, x) in zip(blocks, pairwise(stream), strict=True):
                middle, total = _Span.of(block.conv1(before).relu()), _Span.of(x, *sums)
                shortcut = _Conv(block.downsample[0], span, total) if block.downsample else None
                convs = _Conv(block.conv1, span, middle), _Conv(block.conv2, middle, total)
                self._blocks.append((*convs, shortcut))
                span = total
        self._unit = total.unit.to(fast_precision(total.unit.device))

    def __call__(self, picture: np.ndarray) -> Tensor:
        padded = cv2.copyMakeBorder(picture, 3, 3, 3, 3, cv2.BORDER_CONSTANT, value=self._grey)
        x = _pooled(self._stem(as_tensor(padded[None], self._unit.device)))
        for first, second, shortcut in self._blocks:
            change = first(x)
            x = second.add_to(shortcut(x, True) if shortcut else x, change, bool(shortcut))
        return x.to(self._unit.dtype).mul_(self._unit)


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


def _pooled(x: Tensor) -> Tensor:
    """Max pooling, 3 wide with stride 2. Torch's own refuses bytes with their channels last."""
    for _ in range(2):
        even, odd = x[:, :, ::2], x[:, :, 1::2]
        x = torch.maximum(even, odd)
        torch.maximum(x[:, :, 1:], odd[:, :, :-1], out=x[:, :, 1:])
        x = x.mT
    return x
