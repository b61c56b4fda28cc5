"""The picture encoder: a ResNet up to stride 8, and a neck that narrows its features.

Feature (row, column) is centred on pixel (8 row, 8 column).
"""

import numpy as np

from footfall.flownet.model.ops import Layer, Ops, Value
from footfall.flownet.settings import Settings

STRIDE = 8
_RESNETS = {"resnet18": ((64, 2), (128, 2)), "resnet34": ((64, 3), (128, 4))}
_MEAN, _DEVIATION = 255 * np.reshape([0.485, 0.456, 0.406, 0.229, 0.224, 0.225], (2, 1, 3, 1, 1))


def encode(ops: Ops, settings: Settings, pictures: Value) -> Value:
    """Turn maps of RGB from 0 to 255 into features."""
    return neck(ops, settings, backbone(ops, settings, pictures))


def backbone(ops: Ops, settings: Settings, pictures: Value) -> Value:
    """The small encoder has no batch norms, as it learns from a crop or two at a time."""
    small = settings.encoder == "small"
    stages = settings.stages if small else _RESNETS[settings.encoder]

    def conv(name: str, norm: str, x: Value, layer: Layer) -> Value:
        if small:
            return ops.layer(name, x, layer)
        return ops.batch_norm(norm, ops.layer(name, x, layer._replace(bias=None)))

    x = (pictures + ops.constant(-_MEAN)) * ops.constant(1 / _DEVIATION)
    x = conv("encoder.conv1", "encoder.bn1", x, Layer(stages[0][0], 7, 4 if small else 2))
    x = ops.relu(x if small else ops.max_pool(x))
    for stage, (width, blocks) in enumerate(stages):
        for block in range(blocks):
            name, stride = f"encoder.layer{stage + 1}.{block}", 2 if stage and not block else 1
            change = ops.relu(conv(f"{name}.conv1", f"{name}.bn1", x, Layer(width, 3, stride)))
            change = conv(f"{name}.conv2", f"{name}.bn2", change, Layer(width, gain=0.3))
            if stride > 1:
                shortcut = Layer(width, 1, stride)
                x = conv(f"{name}.downsample.0", f"{name}.downsample.1", x, shortcut)
            x = ops.relu(change + x)
    return x


def neck(ops: Ops, settings: Settings, x: Value) -> Value:
    """No batch norm here: it would learn one view at a time, and be used on all of them."""
    for depth, width in enumerate(settings.neck):
        layer = Layer(width, 3 if depth else 1, dilation=depth or 1, gain=1.0)
        x = ops.layer(f"neck.{2 * depth}", ops.relu(x) if depth else x, layer)
    return x
