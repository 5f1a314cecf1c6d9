"""Small models for the tests of the Python package."""

import numpy as np
import onnx
from onnx import numpy_helper


def parse(text, opset=17, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "my": 1]>\n{text}')
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    if "my." not in text:
        del model.opset_import[1]
    return model


def operators(model):
    return [node.op_type for node in model.graph.node]


def classifier():
    """As exporters write it: a batch normalisation to fuse, a computed Reshape, and a weight to transpose."""
    random = np.random.default_rng(0)
    shapes = {"w": (8, 3, 3, 3), "gain": 8, "bias": 8, "mean": 8, "variance": 8, "table": (64, 8)}
    text = """classifier (float[batch, 3, height, width] image) => (float[batch, n, 64] scores, float[batch, 8, h, w] map)
        <int64 zero = {0}, int64[1] axes = {0}, int64[2] rest = {8, -1}> {
        convolved = Conv <strides = [2, 2]> (image, w)
        normal = BatchNormalization (convolved, gain, bias, mean, variance)
        map = Relu (normal)
        shape = Shape (map)
        count = Gather (shape, zero)
        counts = Unsqueeze (count, axes)
        target = Concat <axis = 0> (counts, rest)
        flat = Reshape (map, target)
        same = Identity (flat)
        tokens = Transpose <perm = [0, 2, 1]> (same)
        columns = Transpose (table)
        scores = MatMul (tokens, columns)
    }"""
    return parse(text, **{name: random.uniform(0.5, 1, shape).astype(np.float32) for name, shape in shapes.items()})


def image(*shape):
    return {"image": np.random.default_rng(1).normal(size=shape).astype(np.float32)}


def mismatched():
    return parse("""g (float[n, 3] x, float[4, 5] w) => (float[n, 5] y, float[n, 3] z) {
        fine = Relu (x)
        z = Neg (fine)
        [product] y = MatMul (x, w)
    }""")


def custom():
    """The Reshape gives its operand back, which only a shape rule can show."""
    return parse("""g (float[batch, seq] x) => (float[a, b] y) <int64[1] wide = {-1}> {
        [repeat] repeated = my.Repeat <times = 3> (x)
        rows = Shape <end = 1> (x)
        columns = Shape <start = 1> (x)
        three = Constant <value = int64[1] {3}> ()
        tripled = Mul (columns, three)
        target = Concat <axis = 0> (rows, tripled)
        same = Reshape <allowzero = 1> (repeated, target)
        y = Relu (same)
    }""")
