"""A few of a camera's pictures side by side, with a detector's boxes on them."""

import cv2
import numpy as np

from footfall.core.timeline import pictures_at
from footfall.core.view_boxes import ViewBoxes
from footfall.scene.source import CameraSource
from footfall.viz.drawing import label, stroke

_ROWS, _COLUMNS, _WIDTH = 3, 2, 960
_FAINT, _SURE = 0.3, 0.7
_AMBER, _GREEN, _BLACK, _WHITE = (255, 176, 0), (40, 230, 90), (0, 0, 0), (255, 255, 255)


def box_sheet(source: CameraSource, boxes: ViewBoxes) -> bytes:
    """Return a JPEG of the fullest picture in each sixth of the footage. Faint boxes are amber."""
    scale = _WIDTH / source.camera.size[0]
    height = round(scale * source.camera.size[1])
    sheet = np.zeros((_ROWS * height, _COLUMNS * _WIDTH, 3), np.uint8)
    people = np.bincount(boxes.step, boxes.score > _SURE, len(boxes.times))
    parts = np.array_split(np.arange(len(people)), _ROWS * _COLUMNS)
    steps = [part[people[part].argmax()] for part in parts if len(part)]
    frames = source.numbers[pictures_at(source.times, boxes.times[steps])]
    for place, picture in enumerate(source.read(boxes.times[steps], (_WIDTH, height))):
        if picture is None:
            continue
        picture, own = picture.copy(), boxes[(boxes.step == steps[place]) & (boxes.score > _FAINT)]
        corners = scale * own.edges[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]] - 0.5
        stroke(picture, corners[own.score <= _SURE], _AMBER)
        stroke(picture, corners[own.score > _SURE], _GREEN, 2)
        label(picture, f"frame {frames[place]:.0f}", (0, 0), _WHITE, _BLACK)
        top, left = np.multiply(divmod(place, _COLUMNS), (height, _WIDTH))
        sheet[top : top + height, left : left + _WIDTH] = picture
    used = max(-(-len(steps) // _COLUMNS), 1) * height
    return cv2.imencode(".jpg", sheet[:used, :, ::-1])[1].tobytes()
