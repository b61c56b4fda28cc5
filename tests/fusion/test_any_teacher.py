"""Detectors in ONNX files, and functions. Each model here gives one person and one dog."""

import json
import sys

import numpy as np
import onnx
import pytest
import supervision as sv
import torch
from onnx import TensorProto, helper, numpy_helper

import footfall
from footfall.core.progress import silent
from footfall.detectors.running import open_detector
from footfall.detectors.sampling import load_detector
from footfall.detectors.tiles import whole_picture

CPU = torch.device("cpu")
PICTURE = np.full((100, 200, 3), (255, 128, 0), np.uint8)
EDGES = np.array([0.25, 0.2, 0.5, 0.8])
"""The person, in shares of the picture. Padded to 64 by 64, that has 64 by 32 pixels."""
CENTRED, PADDED = np.array([0.375, 0.5, 0.25, 0.6]), np.array([64, 32, 64, 32])
NORMALISED = (1 - 0.485) / 0.229


def saved(folder, outputs, corner=1.0, inputs=(), **metadata):
    """Save a model whose outputs are these if the input's first value is `corner`, and else off."""
    constants = {"corner": np.float32(corner), "first": np.int64(0), "flat": np.array([-1])}
    nodes = [
        helper.make_node("Reshape", ["images", "flat"], ["values"]),
        helper.make_node("Gather", ["values", "first"], ["value"]),
        helper.make_node("Sub", ["value", "corner"], ["error"]),
    ]
    for name, values in outputs.items():
        constants[f"{name} as given"] = np.array([values], np.float32)
        nodes.append(helper.make_node("Add", [f"{name} as given", "error"], [name]))

    def ports(shapes):
        return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes]

    graph = helper.make_graph(
        nodes, "detector", ports([("images", (1, 3, 64, 64)), *inputs]),
        ports((name, (1, *np.shape(values))) for name, values in outputs.items()),
        [numpy_helper.from_array(np.asarray(values), name) for name, values in constants.items()],
    )  # fmt: skip
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata)
    onnx.save(model, path := folder / "detector.onnx")
    return path


def candidates(count, box, classes, person=0, fill=0.0, scores=(0.9, 0.8, 0.95)):
    """The person twice, and a dog."""
    rows = np.full((count, 4 + classes), fill, float)
    rows[:, :4] = box
    rows[[0, 1, 2], [4 + person, 4 + person, 4 + classes // 2 + 1]] = scores
    rows[2, :4] /= 2
    return rows


def with_objectness(rows):
    return np.insert(rows, 4, 1, axis=1)


def yolox():
    rows = with_objectness(candidates(84, 0, 80))
    for cell in (0, 1):
        box = CENTRED * PADDED / 8
        rows[cell, :4] = box[0] - cell, box[1], *np.log(box[2:])
    return rows


def detr(classes, person, no_object):
    rows = candidates(9, CENTRED, classes, person, -20, np.log([9, 4, 19]))
    rows[:, -1] = 0 if no_object else -20
    return {"logits": rows[:, 4:], "pred_boxes": rows[:, :4]}


LAYOUTS = {
    "YOLOv8": ({"output0": candidates(84, CENTRED * PADDED, 80).T},),
    "YOLOv8, few boxes": ({"output0": candidates(5, CENTRED * PADDED, 80).T},),
    "YOLOv5": ({"output0": with_objectness(candidates(252, CENTRED * PADDED, 80))},),
    "YOLOv10": ({"output0": [[*EDGES * PADDED, 0.9, 0], [1, 1, 9, 9, 0.95, 16], [0] * 6]},),
    "YOLOX": ({"output": yolox()}, 0),
    "Ultralytics' RT-DETR": ({"output0": candidates(30, CENTRED * PADDED / 64, 80)},),
    "DETR": (detr(92, 1, True), NORMALISED, [("pixel_mask", (1, 64, 64))]),
    "a small DETR": (detr(4 + 1, 0, True), NORMALISED),
    "Deformable DETR": (detr(91, 1, False), NORMALISED),
    "RT-DETR": (detr(80, 0, False),),
    "D-FINE": (
        {"labels": [0, 16], "boxes": [EDGES, EDGES / 2], "scores": [0.9, 0.95]},
        *(1.0, [("orig_target_sizes", (1, 2))]),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_usual_layouts(layout, tmp_path):
    found = open_detector(saved(tmp_path, *LAYOUTS[layout]), CPU)(PICTURE)
    np.testing.assert_allclose(found, [[*EDGES, 0.9]], atol=1e-3)
    assert "openvino_telemetry" not in sys.modules


def test_a_models_own_class_names_say_which_is_people(tmp_path):
    outputs = {"output0": candidates(84, CENTRED * PADDED, 3, person=1).T}
    path = saved(tmp_path, outputs, names="{0: 'cart', 1: 'Person', 2: 'dog'}")
    np.testing.assert_allclose(open_detector(path, CPU)(PICTURE), [[*EDGES, 0.9]], atol=1e-3)
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {"0": "cat", "1": "dog"}}))
    with pytest.raises(footfall.FootfallError, match="no class called person"):
        open_detector(saved(tmp_path, detr(5, 0, True)), CPU)


def test_a_file_that_is_no_detector_is_named(tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")
    classifier = saved(tmp_path, {"scores": np.zeros(1000)})
    for path in (tmp_path / "text.onnx", tmp_path / "none.onnx", classifier):
        with pytest.raises(footfall.FootfallError, match=path.name):
            open_detector(path, CPU)(PICTURE)


def test_a_function_finds_people_in_a_scenes_pictures(site):
    def function(picture):
        corners = np.array([EDGES, EDGES / 2]) * np.tile(picture.shape[1::-1], 2)
        return sv.Detections(corners, confidence=np.array([0.9, 0.9]), class_id=np.array([0, 16]))

    scene = footfall.load_scene(site)
    source, times = scene.sources[0], scene.timeline.time[:2]
    (boxes,) = load_detector(function, "cpu")([whole_picture(source)], times, silent)
    np.testing.assert_allclose(boxes.edges, [EDGES * np.tile(source.camera.size, 2)] * 2)
    (boxes,) = load_detector(lambda _: [], "cpu")([whole_picture(source)], times, silent)
    assert not len(boxes) and len(boxes.times) == 2
    with pytest.raises(footfall.FootfallError, match="malformed"):
        open_detector(lambda _: "people", CPU)(PICTURE)
