"""Generates a transformer of any depth, written as a tracing exporter writes one."""

import itertools
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

WIDTH, HEADS = 16, 2  # narrow, so that the graph is large and the weights are not


class Tracer:
    """Sizes are read back from tensors at each use, and every literal is a Constant node of its own."""

    def __init__(self) -> None:
        self.graph = onnx.GraphProto(name="transformer")
        self.operations = 0
        self.serial = itertools.count()
        self.random = np.random.default_rng(0)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"/{kind}_{next(self.serial)}"
        self.graph.node.append(helper.make_node(kind, inputs, [f"{name}_output"], name, **attributes))
        self.operations += kind != "Constant"
        return f"{name}_output"

    def literal(self, value: float | list[int]) -> str:
        array = np.array(value, np.float32 if isinstance(value, float) else np.int64)
        return self.op("Constant", value=numpy_helper.from_array(array))

    def weight(self, *shape: int, mean: float = 0) -> str:
        name = f"weight_{next(self.serial)}"
        array = self.random.normal(mean, 0.1, shape).astype(np.float32)
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def size(self, x: str, axis: int) -> str:
        scalar = self.op("Gather", self.op("Shape", x), self.literal(axis), axis=0)
        return self.op("Unsqueeze", scalar, self.literal([0]))

    def view(self, x: str, *tail: int) -> str:
        sizes = [self.size(x, 0), self.size(x, 1), *(self.literal([size]) for size in tail)]
        return self.op("Reshape", x, self.op("Concat", *sizes, axis=0))

    def linear(self, x: str, inputs: int = WIDTH, outputs: int = WIDTH) -> str:
        return self.op("Add", self.weight(outputs), self.op("MatMul", x, self.weight(inputs, outputs)))

    def norm(self, x: str) -> str:
        return self.op("LayerNormalization", x, self.weight(WIDTH, mean=1), self.weight(WIDTH), axis=-1)

    def attention(self, x: str) -> str:
        query, key, value = (
            self.op("Transpose", self.view(self.linear(x), HEADS, WIDTH // HEADS), perm=perm)
            for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        scores = self.op("Div", self.op("MatMul", query, key), self.literal((WIDTH // HEADS) ** 0.5))
        shares = self.op("Cast", self.op("Softmax", scores, axis=-1), to=onnx.TensorProto.FLOAT)
        context = self.op("Transpose", self.op("MatMul", shares, value), perm=[0, 2, 1, 3])
        return self.linear(self.view(context, WIDTH))

    def feed_forward(self, x: str) -> str:
        x = self.linear(x, outputs=2 * WIDTH)
        gate = self.op("Add", self.op("Erf", self.op("Div", x, self.literal(2**0.5))), self.literal(1.0))
        return self.linear(self.op("Mul", self.op("Mul", x, gate), self.literal(0.5)), inputs=2 * WIDTH)


def transformer(nodes: int) -> onnx.ModelProto:
    """Has as many whole layers as it takes to reach `nodes`, Constant nodes not counted."""
    tracer, x = Tracer(), "x"
    while tracer.operations < nodes:
        x = tracer.op("Add", x, tracer.attention(tracer.norm(x)))
        x = tracer.op("Add", x, tracer.feed_forward(tracer.norm(x)))
    for values, name in (tracer.graph.input, "x"), (tracer.graph.output, x):
        values.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", "seq", WIDTH]))
    return helper.make_model(tracer.graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
