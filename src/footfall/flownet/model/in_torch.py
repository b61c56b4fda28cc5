"""The network's operations in torch, for training and for CUDA."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from footfall.compute.device import mixed_precision
from footfall.flownet.model.ops import NORM_EPSILON, Layer, Ops, Value


class TorchOps:
    """Holds the weights. Batch norms learn if their scales require gradients."""

    def __init__(self, weights: Mapping[str, np.ndarray], device: torch.device) -> None:
        self.device, self.weights = device, dict[str, Tensor]()
        for name, values in weights.items():
            layout = torch.channels_last if values.ndim == 4 else torch.contiguous_format
            self.weights[name] = torch.tensor(values, device=device).clone(memory_format=layout)

    def state_dict(self) -> dict[str, Tensor]:
        return {name: weight.detach().cpu() for name, weight in self.weights.items()}

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        for name, weight in self.weights.items():
            weight.detach().copy_(state[name])

    def constant(self, values: np.ndarray) -> Tensor:
        tensor = torch.tensor(values) if not values.flags.writeable else torch.from_numpy(values)
        return tensor.to(self.device, torch.int64 if values.dtype == np.int64 else torch.float32)

    def pictures(self, pictures: np.ndarray) -> Tensor:
        """Turn (n, height, width, 3) bytes into maps, with channels last in memory."""
        return torch.from_numpy(pictures).to(self.device).permute(0, 3, 1, 2)

    def layer(self, name: str, x: Tensor, layer: Layer) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")
        if layer.size:
            return functional.conv2d(x, weight, bias, layer.stride, layer.padding, layer.dilation)
        # The number of cells varies, and in half precision each one compiles a kernel.
        with torch.autocast(self.device.type, enabled=False):
            return functional.linear(x, weight, bias)

    def batch_norm(self, name: str, x: Tensor) -> Tensor:
        parts = "running_mean", "running_var", "weight", "bias"
        mean, variance, scale, shift = (self.weights[f"{name}.{part}"] for part in parts)
        return functional.batch_norm(
            x, mean, variance, scale, shift, scale.requires_grad, eps=NORM_EPSILON
        )

    def relu(self, x: Tensor) -> Tensor:
        return x.relu_()

    def maximum(self, x: Tensor, y: Tensor) -> Tensor:
        return torch.maximum(x, y)

    def join(self, maps: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(maps), 1)

    def split(self, x: Tensor, parts: int) -> Sequence[Tensor]:
        return x.chunk(parts, 1)

    def max_pool(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(x, 3, 2, 1)

    def mean_pool(self, x: Tensor, side: int) -> Tensor:
        return functional.avg_pool2d(x, side)

    def enlarge(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return functional.interpolate(x, tuple(shape), mode="bilinear")

    def sample(self, table: Tensor, taps: np.ndarray, weights: np.ndarray) -> Tensor:
        frames, channels = len(table), table.shape[2]
        sampled = functional.embedding_bag(
            self.constant(taps.reshape(-1, 4)),
            table.transpose(0, 1).flatten(1).float(),
            per_sample_weights=self.constant(weights.reshape(-1, 4)),
            mode="sum",
        )
        return sampled.view(*taps.shape[:2], frames, channels).permute(2, 0, 1, 3).flatten(2)

    def take(self, x: Tensor, index: np.ndarray) -> Tensor:
        cells = x.index_select(1, self.constant(index.ravel()))
        return cells.unflatten(1, index.shape).permute(0, 3, 1, 2)

    def compile(
        self, function: Callable[..., Value], *inputs: tuple[Sequence[int], type]
    ) -> Callable[..., np.ndarray]:
        """As `OpenVinoOps.compile`."""

        @torch.inference_mode()
        def run(*arrays: np.ndarray) -> np.ndarray:
            ops: Ops = self
            values = (
                torch.from_numpy(np.require(a, None, ("C", "W"))).to(self.device) for a in arrays
            )
            with mixed_precision(self.device):
                maps = function(ops, *(v.permute(0, 3, 1, 2) if v.ndim == 4 else v for v in values))
            return maps.permute(0, 2, 3, 1).float().cpu().numpy()

        return run
