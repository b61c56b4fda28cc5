"""Making a pretrained detector faster, with boxes that stay within a fraction of a pixel."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_weights
from torch.utils._pytree import tree_map_only

from footfall.compute.device import fast_precision, mixed_precision


def speed_up(model: nn.Module, device: torch.device) -> None:
    """Fold the backbone's batch norms, and run it and the encoder's MLPs in narrow floats.

    Nearly all the work is there. Half precision in the rest would move boxes by pixels.
    """
    modules = dict(model.named_modules())
    backbones = [module for name, module in modules.items() if name.endswith("backbone")][:1]
    for backbone in backbones:
        _fold_batch_norms(backbone)
    wide = [m for name, m in modules.items() if "encoder.layers" in name and name.endswith(".mlp")]
    for module in backbones + wide:
        module.forward = _in_mixed_precision(module.forward, device)
        for layer in module.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                layer.to(fast_precision(device))
    model.to(memory_format=torch.channels_last)


def _fold_batch_norms(network: nn.Module) -> None:
    """Detectors freeze theirs, in classes of their own that work in full precision."""
    for module in list(network.modules()):
        for (_, conv), (name, norm) in pairwise(list(module.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                keys = "running_mean", "running_var", "weight", "bias"
                mean, variance, weight, bias = map(norm.get_buffer, keys)
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, mean, variance, 1e-5, weight, bias
                )
                setattr(module, name, nn.Identity())


def _in_mixed_precision(forward: Callable, device: torch.device) -> Callable:
    def widen(values: torch.Tensor) -> torch.Tensor:
        return values.float() if values.is_floating_point() else values

    def narrowed(*arguments: Any, **options: Any) -> Any:
        with mixed_precision(device):
            return tree_map_only(torch.Tensor, widen, forward(*arguments, **options))

    return narrowed
