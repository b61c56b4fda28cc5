"""A detector in an ONNX file, run by OpenVINO."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from footfall.compute.runtime import openvino
from footfall.core.config.fusion import FusionConfig
from footfall.core.overlaps import suppressed
from footfall.detectors.filtering import FAINTEST
from footfall.detectors.layouts import detr_rows, is_yolox, yolo_rows
from footfall.errors import FileError, FootfallError, file_errors
from footfall.io.classes import PERSON_NAMES

_IMAGENET = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_PADDING, _MULTIPLE = 114, 32
_YOLO_NMS = 0.5


class OnnxDetector:
    """YOLO's layouts get a padded picture, and DETR's a stretched one."""

    def __init__(self, path: Path) -> None:
        with file_errors(path), path.open("rb") as file:
            self._path, self.identity = path, hashlib.file_digest(file, "sha256").hexdigest()
        try:
            core = openvino().Core()
            model = core.read_model(path)
            # Narrow floats would move boxes by pixels.
            self._model = core.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        except RuntimeError:
            raise FileError(path, "is not an ONNX model that OpenVINO can run") from None
        self._image = model.inputs[0]
        shape = [side.get_length() if side.is_static else 0 for side in self._image.partial_shape]
        if len(shape) != 4 or shape[0] > 1 or shape[1] not in (0, 3):
            raise FileError(path, f"takes the shape {shape}, and not one picture as (1, 3, H, W)")
        self._size, names = (shape[3], shape[2]), _class_names(path, model)
        self._people = [number for number, name in names.items() if name.lower() in PERSON_NAMES]
        if len(names) > 1 and not self._people:
            raise FileError(path, "has no class called person")
        outputs = {output.any_name for output in model.outputs}
        self._is_yolo = not outputs & {"logits", "pred_logits", "labels"}
        self._normalised = _wants_normalising(path, model)
        self.identity += repr((self._people, self._normalised))

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Return rows of left, top, right and bottom, as shares of the picture, and the score."""
        own = np.array(picture.shape[1::-1])
        width, height = np.where(self._size, self._size, -(-own // _MULTIPLE) * _MULTIPLE).tolist()
        try:
            rows = (self._yolo if self._is_yolo else self._detr)(picture, (width, height))
        except (FootfallError, RuntimeError, IndexError, ValueError) as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise FileError(self._path, f"does not work as a detector: {cause}") from None
        rows = rows[rows[:, 4] >= FAINTEST].astype(float)
        box, same = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]]), np.zeros(len(rows), int)
        limit = _YOLO_NMS if self._is_yolo else FusionConfig().nms_iou
        return rows[~suppressed(same, box, rows[:, 4], same, limit)].clip(0, 1)

    def _yolo(self, picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        own = np.array(picture.shape[1::-1])
        width, height = np.maximum(np.round(own * min(size / own)), 1).astype(int).tolist()
        padded = np.full((size[1], size[0], 3), _PADDING, np.uint8)
        padded[:height, :width] = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
        shape = [side.min_length for side in self._model.outputs[0].partial_shape]
        # YOLOX takes BGR from 0 to 255.
        outputs = self._run(padded[..., ::-1] if is_yolox(shape, size) else padded / 255)
        if (output := next(iter(outputs.values()))).ndim != 2 or max(output.shape) < 5:
            raise FootfallError(f"its output, of shape {output.shape}, is not YOLO's or DETR's")
        rows = yolo_rows(output, size, self._people)
        return rows * (*np.tile(np.divide(size, (width, height)), 2), 1)

    def _detr(self, picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        pixels = cv2.resize(picture, size, interpolation=cv2.INTER_AREA) / 255
        pixels = (pixels - _IMAGENET[0]) / _IMAGENET[1] if self._normalised else pixels
        return detr_rows(self._run(pixels), self._people)

    def _run(self, pixels: np.ndarray) -> dict[str, np.ndarray]:
        inputs = [pixels.transpose(2, 0, 1)[None]]
        for other in self._model.inputs[1:]:
            # A mask with no padding, or a picture's size of 1, which gives boxes in shares.
            free = (1, *pixels.shape[:2]) if len(other.partial_shape) == 3 else (1, 2)
            sides = zip(other.partial_shape, free, strict=True)
            inputs.append(np.ones([side.min_length or length for side, length in sides]))
        typed = [
            np.ascontiguousarray(values, port.element_type.to_dtype())
            for values, port in zip(inputs, self._model.inputs, strict=True)
        ]
        # A request of its own, as several threads call this.
        results = self._model.create_infer_request().infer(typed)
        return {port.any_name: results[port][0] for port in self._model.outputs}


def _beside(path: Path, name: str) -> dict[str, Any]:
    """Read a file that `transformers` keeps with a model, or in the folder above `onnx`."""
    file = (path.parent.parent if path.parent.name == "onnx" else path.parent) / name
    with file_errors(file, ValueError):
        return json.loads(file.read_bytes()) if file.is_file() else {}


def _class_names(path: Path, model: Any) -> dict[int, str]:
    """Ultralytics writes them into the model, as Python would print them."""
    if model.has_rt_info(key := ["framework", "names"]):
        pairs = re.findall(r"""(\d+)["']?: ["'](.*?)["']""", model.get_rt_info(key).astype(str))
    else:
        pairs = list(_beside(path, "config.json").get("id2label", {}).items())
    return {int(number): name for number, name in pairs}


def _wants_normalising(path: Path, model: Any) -> bool:
    """Of the DETRs, only RT-DETR and its kin take plain pixels. They number 80 classes."""
    classes = {output.partial_shape[-1].min_length for output in model.outputs}
    plain = 80 in classes or "scores" in {output.any_name for output in model.outputs}
    return bool(_beside(path, "preprocessor_config.json").get("do_normalize", not plain))
