"""Writes the ONNX graph of DETR (Carion et al., 2020) with a ResNet-50 trunk.

usage: detr.py WEIGHTS.safetensors OUT.onnx

The graph holds no weights: it names their places in the makers' own file, which must lie beside it.
So it is small enough to ship, and users need neither PyTorch nor this script.
"""

import json
import math
import struct
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH, HEADS, LAYERS = 256, 8, 6
TRUNK, BLOCKS = "model.backbone.conv_encoder.model", (3, 4, 6, 3)


class Graph:
    """A graph under construction, whose weights stay in a safetensors file."""

    def __init__(self, weights: Path) -> None:
        with weights.open("rb") as file:
            (length,) = struct.unpack("<Q", file.read(8))
            self.index = json.loads(file.read(length))
        self.location, self.start = weights.name, 8 + length
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: dict[object, TensorProto] = {}

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        array: Any = np.asarray(value, dtype)
        tensor = numpy_helper.from_array(array, f"c{len(self.tensors)}")
        return self.tensors.setdefault((array.shape, dtype, array.tobytes()), tensor).name

    def weight(self, name: str) -> str:
        first, last = self.index[name]["data_offsets"]
        tensor = TensorProto(name=f"w{len(self.tensors)}", data_type=TensorProto.FLOAT, dims=self.index[name]["shape"])
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in (("location", self.location), ("offset", self.start + first), ("length", last - first)):
            tensor.external_data.add(key=key, value=str(value))
        return self.tensors.setdefault(name, tensor).name

    def weights(self, layer: str, *more: str) -> list[str]:
        return [self.weight(f"{layer}.{part}") for part in ("weight", "bias", *more)]

    def reshape(self, x: str, *shape: int, output: str = "") -> str:
        return self.op("Reshape", x, self.constant(shape, np.int64), output=output)

    def linear(self, x: str, layer: str) -> str:
        return self.op("Gemm", x, *self.weights(layer), transB=1)

    def norm(self, x: str, layer: str) -> str:
        return self.op("LayerNormalization", x, *self.weights(layer))

    def conv(self, x: str, layer: str, norm: str, stride: int = 1) -> str:
        pads = [self.index[f"{layer}.weight"]["shape"][-1] // 2] * 4
        x = self.op("Conv", x, self.weight(f"{layer}.weight"), pads=pads, strides=[stride] * 2)
        return self.op("BatchNormalization", x, *self.weights(norm, "running_mean", "running_var"))


def trunk(g: Graph, image: str) -> str:
    x = g.op("Relu", g.conv(image, f"{TRUNK}.conv1", f"{TRUNK}.bn1", 2))
    x = g.op("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])
    for stage, blocks in enumerate(BLOCKS, 1):
        for block in range(blocks):
            at, stride = f"{TRUNK}.layer{stage}.{block}", 2 if block == 0 and stage > 1 else 1
            y = g.op("Relu", g.conv(x, f"{at}.conv1", f"{at}.bn1"))
            y = g.op("Relu", g.conv(y, f"{at}.conv2", f"{at}.bn2", stride))
            if block == 0:
                x = g.conv(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
            x = g.op("Relu", g.op("Add", g.conv(y, f"{at}.conv3", f"{at}.bn3"), x))
    return g.op("Conv", x, *g.weights("model.input_projection"))


def places(g: Graph, features: str) -> str:
    """Sines and cosines of each cell's row, then of its column, both as shares of a full turn."""
    one = numpy_helper.from_array(np.ones(1, np.float32))
    ones = g.op("ConstantOfShape", g.op("Shape", features, start=2), value=one)
    term = np.arange(WIDTH // 2)
    rate, phase = 2 * math.pi / 10000 ** (term // 2 * 4 / WIDTH), term % 2 * math.pi / 2
    halves = []
    for axis in range(2):
        count = g.op("CumSum", ones, g.constant(axis, np.int64))
        share = g.reshape(g.op("Div", count, g.op("ReduceMax", count)), -1, 1)
        halves.append(g.op("Sin", g.op("Add", g.op("Mul", share, g.constant(rate)), g.constant(phase))))
    return g.op("Concat", *halves, axis=1)


def attend(g: Graph, x: str, queries: str, keys: str, values: str, layer: str) -> str:
    def heads(tokens: str, part: str, order: list[int]) -> str:
        split = g.reshape(g.linear(tokens, f"{layer}.{part}_proj"), -1, HEADS, WIDTH // HEADS)
        return g.op("Transpose", split, perm=order)

    likeness = g.op("MatMul", heads(queries, "q", [1, 0, 2]), heads(keys, "k", [1, 2, 0]))
    shares = g.op("Softmax", g.op("Mul", likeness, g.constant((WIDTH // HEADS) ** -0.5)))
    mixed = g.op("Transpose", g.op("MatMul", shares, heads(values, "v", [1, 0, 2])), perm=[1, 0, 2])
    change = g.linear(g.reshape(mixed, -1, WIDTH), f"{layer}.out_proj")
    return g.norm(g.op("Add", x, change), f"{layer}_layer_norm")


def transformer(g: Graph, part: str, x: str, place: str, memory: tuple[str, str] | None = None) -> str:
    for number in range(LAYERS):
        at, placed = f"model.{part}.layers.{number}", g.op("Add", x, place)
        x = attend(g, x, placed, placed, x, f"{at}.self_attn")
        if memory:
            x = attend(g, x, g.op("Add", x, place), *memory, f"{at}.encoder_attn")
        change = g.linear(g.op("Relu", g.linear(x, f"{at}.fc1")), f"{at}.fc2")
        x = g.norm(g.op("Add", x, change), f"{at}.final_layer_norm")
    return x


def detr(weights: Path) -> onnx.ModelProto:
    g = Graph(weights)
    features = trunk(g, "image")
    place = places(g, features)
    cells = transformer(g, "encoder", g.op("Transpose", g.reshape(features, WIDTH, -1), perm=[1, 0]), place)
    queries = g.weight("model.query_position_embeddings.weight")
    x = transformer(g, "decoder", g.op("Sub", queries, queries), queries, (g.op("Add", cells, place), cells))
    x = g.norm(x, "model.decoder.layernorm")
    g.reshape(g.linear(x, "class_labels_classifier"), 1, 100, 92, output="logits")
    for number, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        x = g.op(activation, g.linear(x, f"bbox_predictor.layers.{number}"))
    g.reshape(x, 1, 100, 4, output="boxes")

    def port(name: str, *shape: int | str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    inputs, outputs = [port("image", 1, 3, "height", "width")], [port("logits", 1, 100, 92), port("boxes", 1, 100, 4)]
    graph = helper.make_graph(g.nodes, "detr", inputs, outputs, list(g.tensors.values()))
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Path(sys.argv[2]).write_bytes(detr(Path(sys.argv[1])).SerializeToString())
