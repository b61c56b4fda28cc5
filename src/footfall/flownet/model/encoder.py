"""The picture encoder: a ResNet up to stride 8.

It is written out because importing a model library takes longer than tracking a short clip.
"""

from itertools import pairwise, starmap

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from footfall.compute.hub import hub_file

STRIDE = 8
CHANNELS = 128
_DEPTHS = {"resnet18": (2, 2), "resnet34": (3, 4)}


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return change.add_(self.downsample(x)).relu_()


class Encoder(nn.Module):
    """Feature (row, column) is centred on pixel (8 row, 8 column)."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        first, second = _DEPTHS[name]
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(*(_Block(64, 64) for _ in range(first)))
        self.layer2 = nn.Sequential(*starmap(_Block, pairwise([64] + [CHANNELS] * second)))
        for key, values in (("mean", (0.485, 0.456, 0.406)), ("deviation", (0.229, 0.224, 0.225))):
            self.register_buffer(key, 255 * torch.tensor(values).view(3, 1, 1), persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        """Turn (n, 3, height, width) RGB bytes into (n, 128, height / 8, width / 8) features."""
        return self.layer2(self.layer1(self.stem(pictures)))

    def stem(self, pictures: Tensor) -> Tensor:
        """Normalise RGB bytes and apply the first convolution and pooling, to stride 4."""
        x = self.bn1(self.conv1((pictures - self.mean).div_(self.deviation)))
        return nn.functional.max_pool2d(x, 3, 2, 1).relu_()

    def load_pretrained(self) -> None:
        """Take ImageNet weights from the Hugging Face hub, or from its cache."""
        weights = load_file(hub_file(f"timm/{self.name}.a1_in1k", "model.safetensors"))
        self.load_state_dict({key: weights[key] for key in self.state_dict()})


def as_tensor(pictures: np.ndarray, device: torch.device) -> Tensor:
    """Turn (n, height, width, 3) into torch's order of axes, with channels last in memory."""
    return torch.from_numpy(pictures).to(device, non_blocking=True).permute(0, 3, 1, 2)


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each batch norm into the convolution before it. The network can no longer train."""
    for module in list(network.eval().modules()):
        children = list(module.named_children())
        for (conv_name, conv), (norm_name, norm) in pairwise(children):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(module, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(module, norm_name, nn.Identity())
    network.to(memory_format=torch.channels_last)
