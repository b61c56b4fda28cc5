"""The outputs of exported detectors, as rows of left, top, right, bottom and score.

Boxes are in shares of the model's input. Each layout is known by its outputs' shapes and names.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, softmax

from footfall.errors import FootfallError

_COCO_WITH_GAPS = 91, 92
"""Counts of classes that keep COCO's own numbers, in which people are 1."""
_STRIDES = 8, 16, 32


def is_yolox(shape: Sequence[int], size: tuple[int, int]) -> bool:
    """YOLOX has a row for each cell of three grids. YOLOv5 has three, and YOLOv8 a column."""
    cells = sum((size[0] // stride) * (size[1] // stride) for stride in _STRIDES)
    if len(shape) != 3 or shape[1] != cells:
        return False
    # At 64 pixels there are as many cells as YOLOv8 has rows for COCO.
    return shape[2] == 85 if cells == 84 else shape[2] > 5


def yolo_rows(output: np.ndarray, size: tuple[int, int], people: Sequence[int]) -> np.ndarray:
    """Read one picture's matrix. `size` is the input's, and `people` are classes; by default 0."""
    people, (rows, columns), sides = list(people or [0]), output.shape, np.tile(size, 2)
    listed = (
        columns == 6 and not (output[:, 5] % 1).any() and (output[:, 2:4] >= output[:, :2]).all()
    )
    if listed:  # After NMS, or from a model that needs none.
        found = output[np.isin(output[:, 5], people)]
        return np.column_stack([found[:, :4] / sides, found[:, 4]])
    yolox = is_yolox((1, rows, columns), size)
    if not yolox and _is_by_column(output):
        box, score = output[:4].T / sides, output[4:][people].max(0)
    elif yolox and np.median(output[:, 2]) < 5:
        box, score = _on_grids(output[:, :4], size) / sides, _joint(output, people)
    elif output[:, :4].max() <= 2:  # RT-DETR, as Ultralytics exports it.
        box, score = output[:, :4], output[:, 4:][:, people].max(1)
    else:
        box, score = output[:, :4] / sides, _joint(output, people)
    return np.column_stack([_edges(box), score])


def detr_rows(outputs: Mapping[str, np.ndarray], people: Sequence[int]) -> np.ndarray:
    """Read one picture's queries: logits and centred boxes, or labels, corners and scores."""
    if outputs.keys() >= {"labels", "boxes", "scores"}:
        kept = np.isin(outputs["labels"], people or [0])
        return np.column_stack([outputs["boxes"][kept], outputs["scores"][kept]])
    box = next((outputs[name] for name in ("pred_boxes", "boxes", "dets") if name in outputs), None)
    logits = next((outputs[n] for n in ("logits", "pred_logits", "labels") if n in outputs), None)
    if box is None or logits is None or logits.ndim != 2:
        raise FootfallError(f"its outputs, {', '.join(outputs)}, are in no layout of YOLO or DETR")
    classes = logits.shape[1]
    # The first DETR has a last class for "no object", which most queries take.
    exclusive = classes not in (1, 80, 91) and (logits.argmax(1) == classes - 1).mean() > 0.3
    score = softmax(logits, 1) if exclusive or classes == 92 else expit(logits)
    people = list(people or [int(classes in _COCO_WITH_GAPS)])
    return np.column_stack([_edges(box), score[:, people].max(1)])


def _is_by_column(output: np.ndarray) -> bool:
    """YOLOv8 has a column for each box: four rows of pixels, and then one of probabilities."""
    rows, columns = output.shape
    if min(rows, columns) < 5:
        return rows >= 5
    fits = [0 <= own[4].min() <= own[4].max() <= 1 < own[:4].max() for own in (output, output.T)]
    return fits[0] if fits[0] != fits[1] else rows < columns and output.max() > 2


def _joint(output: np.ndarray, people: list[int]) -> np.ndarray:
    """Multiply objectness by the probability of the class."""
    return output[:, 4] * (output[:, 5:][:, people].max(1) if output.shape[1] > 5 else 1)


def _on_grids(offsets: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Decode YOLOX's offsets from each cell, and its log sizes, into pixels."""
    cells = [
        (x, y, stride)
        for stride in _STRIDES
        for y, x in np.ndindex(size[1] // stride, size[0] // stride)
    ]
    cell, stride = np.hsplit(np.array(cells), [2])
    return np.hstack([offsets[:, :2] + cell, np.exp(offsets[:, 2:])]) * stride


def _edges(centred: np.ndarray) -> np.ndarray:
    return np.hstack([centred[:, :2] - centred[:, 2:] / 2, centred[:, :2] + centred[:, 2:] / 2])
