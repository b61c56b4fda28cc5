"""The network's operations in OpenVINO, which tracks on any processor with no torch."""

import threading
from collections.abc import Callable, Mapping, Sequence
from os import process_cpu_count

import numpy as np

from footfall.compute.runtime import openvino
from footfall.flownet.model.ops import NORM_EPSILON, Layer, Value

ov = openvino()
op = ov.opset15


class OpenVinoOps:
    """Builds graphs for one frame at a time."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights, self._core = weights, ov.Core()

    def constant(self, values: np.ndarray) -> Value:
        return op.constant(values.astype(np.int32 if values.dtype.kind == "i" else np.float32))

    def layer(self, name: str, x: Value, layer: Layer) -> Value:
        weight = self.constant(self.weights[f"{name}.weight"])
        if layer.size:
            pads, dilations = [layer.padding] * 2, [layer.dilation] * 2
            x = op.convolution(x, weight, [layer.stride] * 2, pads, pads, dilations)
        else:
            x = op.matmul(x, weight, False, True)
        if (bias := self.weights.get(f"{name}.bias")) is None:
            return x
        return x + self.constant(bias[None, :, None, None] if layer.size else bias)

    def batch_norm(self, name: str, x: Value) -> Value:
        parts = "weight", "bias", "running_mean", "running_var"
        terms = (self.constant(self.weights[f"{name}.{part}"]) for part in parts)
        return op.batch_norm_inference(x, *terms, NORM_EPSILON)

    def relu(self, x: Value) -> Value:
        return op.relu(x)

    def maximum(self, x: Value, y: Value) -> Value:
        return op.maximum(x, y)

    def join(self, maps: Sequence[Value]) -> Value:
        return op.concat(list(maps), 1)

    def split(self, x: Value, parts: int) -> Sequence[Value]:
        return op.split(x, 1, parts).outputs()

    def max_pool(self, x: Value) -> Value:
        return op.max_pool(x, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)

    def mean_pool(self, x: Value, side: int) -> Value:
        return op.avg_pool(x, [side] * 2, [0, 0], [0, 0], [side] * 2, True)

    def enlarge(self, x: Value, shape: Sequence[int]) -> Value:
        return op.interpolate(x, np.array(shape), "linear_onnx", "sizes", axes=np.array([2, 3]))

    def sample(self, table: Value, taps: np.ndarray, weights: np.ndarray) -> Value:
        bags = (self.constant(values.reshape(-1, 4)) for values in (taps, weights))
        sampled = op.embedding_bag_packed(op.squeeze(table, [0]), *bags)
        return op.reshape(sampled, [1, len(taps), -1], False)

    def take(self, x: Value, index: np.ndarray) -> Value:
        return op.transpose(op.gather(x, self.constant(index), 1), [0, 3, 1, 2])

    def compile(
        self, function: Callable[..., Value], *inputs: tuple[Sequence[int], type]
    ) -> Callable[..., np.ndarray]:
        """Return `function(ops, *values)` as a function of arrays, which threads may share.

        Each input has a shape, with -1 for a side that varies, and a type. Arrays hold maps with
        their channels last.
        """
        parameters = [op.parameter(list(shape), kind) for shape, kind in inputs]
        values = [op.convert(parameter, np.float32) for parameter in parameters]
        maps = [len(shape) == 4 for shape, _ in inputs]
        values = [op.transpose(v, [0, 3, 1, 2]) if maps[n] else v for n, v in enumerate(values)]
        model = ov.Model([op.transpose(function(self, *values), [0, 2, 3, 1])], parameters)
        # The layers are too small to split well, so whole pictures run side by side.
        cores = process_cpu_count()
        options = {"NUM_STREAMS": cores, "INFERENCE_NUM_THREADS": cores}
        compiled = self._core.compile_model(model, "CPU", options | {"ENABLE_CPU_PINNING": False})
        own = threading.local()

        def run(*arrays: np.ndarray) -> np.ndarray:
            own.request = vars(own).get("request") or compiled.create_infer_request()
            return own.request.infer(list(map(np.ascontiguousarray, arrays)), share_inputs=True)[0]

        return run
