"""A camera's view with its people taken out."""

import numpy as np

from footfall.core.view_boxes import ViewBoxes
from footfall.scene.source import CameraSource

_LONGEST_SIDE, _PICTURES = 1280, 25
_MARGINS = (-0.2, -0.05, 0.2, 0.1)
"""Around a box, for limbs and shadows, as shares of its width and height."""


def backdrop(source: CameraSource, boxes: ViewBoxes) -> np.ndarray | None:
    """Return each pixel's median over RGB pictures in which no box covers it, if there are any."""
    scale = min(_LONGEST_SIDE / max(source.camera.size), 1)
    width, height = (round(side * scale) for side in source.camera.size)
    few, _ = boxes.at(boxes.times[:: len(boxes.times) // _PICTURES + 1])
    edges = ((few.edges + np.tile(few.box[:, 2:], 2) * _MARGINS) * scale).clip(0).astype(int)
    layers = []
    for step, picture in enumerate(source.read(few.times, (width, height))):
        if picture is not None:
            layers.append(picture.astype(np.uint16))
            for left, top, right, bottom in edges[few.step == step]:
                layers[-1][top:bottom, left:right] |= 256  # It sorts after every clear value.
    if not layers:
        return None
    stack = np.stack(layers, -1)
    stack.sort()
    clear = (stack < 256).sum(-1, keepdims=True)
    median = np.take_along_axis(stack, np.where(clear, clear, len(layers)) // 2, -1)
    return median[..., 0].astype(np.uint8)
