"""Other layouts and space-to-depth give the same in ONNX Runtime."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from reference import evaluate, session

FIRST, LAST = [0, 3, 1, 2], [0, 2, 3, 1]


class Network:
    """Builds a model as TensorFlow exports it: channels last, with Transposes around each Conv."""

    def __init__(self, seed, opset=18):
        self.random, self.opset, self.nodes, self.weights = np.random.default_rng(seed), opset, [], []

    def constant(self, values, dtype=np.int64):
        self.weights.append(numpy_helper.from_array(np.array(values, dtype), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, *shape):
        return self.constant(self.random.normal(size=shape) / 2, np.float32)

    def add(self, op, *inputs, results=1, **attributes):
        names = [f"t{len(self.nodes)}_{index}" for index in range(results)]
        self.nodes.append(helper.make_node(op, inputs, names, name=f"node{len(self.nodes)}", **attributes))
        return names[0] if results == 1 else names

    def conv(self, x, side=3):
        image = self.add("Transpose", x, perm=FIRST)
        return self.add(
            "Transpose", self.add("Conv", image, self.weight(4, 4, side, side), pads=[side // 2] * 4), perm=LAST
        )

    def block(self, x):
        add, constant = self.add, self.constant
        match self.random.integers(10):
            case 0:
                return add("Relu", add("Add", x, self.conv(add("Tanh", self.conv(x)))))
            case 1:
                gate = self.conv(add("ReduceMean", x, constant([1, 2])), side=1)
                return add("Mul", x, add("Sigmoid", gate))
            case 2:
                return add("Pad", x, constant([0, 1, 0, 0, 0, 2, 1, 0]), mode="edge")
            case 3:
                left, right = add("Split", x, constant([1, 3]), axis=-1, results=2)
                return add("Concat", add("Abs", right), left, axis=3)
            case 4:
                mode = str(self.random.choice(["nearest", "linear"]))
                return add("Resize", x, "", constant([1, 2, 1.5, 1], np.float32), mode=mode)
            case 5:
                return add("Slice", x, constant([0]), constant([99]), constant([-2]), constant([2]))
            case 6:
                return add("Gather", x, constant([2, 0, 3, 3]), axis=3)
            case 7:
                return add("Sub", x, add("ReduceMax", x, constant([1])))
            case 8:
                return add("Max", add("PRelu", x, self.weight(4)), self.weight(1, 1, 4))
            case _:
                return add("Softmax", x, axis=int(self.random.integers(1, 3)))

    def save(self, path, shape, result):
        self.nodes.append(helper.make_node("Identity", [result], ["y"]))
        x, y = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, dims)
            for name, dims in [("x", shape), ("y", [None] * 4)]
        )
        graph = helper.make_graph(self.nodes, "main", [x], [y], self.weights)
        onnx.save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", self.opset)]), path)
        return path


def exported(seed, path):
    network = Network(seed)
    x = network.conv("x")
    for _ in range(4):
        x = network.conv(network.block(network.block(x)))
    return network.save(path, ["n", "h", "w", 4], network.add("Relu", x))


def transposes(path):
    onnx.checker.check_model(path, full_check=True)
    return sum(node.op_type == "Transpose" for node in onnx.load(path).graph.node)


def run(path, x):
    return session(path).run(None, {"x": np.ascontiguousarray(x)})[0]


def image(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * np.abs(expected).max(initial=1), strict=True)


@pytest.mark.parametrize("seed", range(20))
def test_an_export_keeps_a_transpose_at_each_end_or_none(shapewright, tmp_path, seed):
    path, simple, first = exported(seed, tmp_path / "model.onnx"), tmp_path / "simple.onnx", tmp_path / "first.onnx"
    shapewright("simplify", path, "-o", simple)
    shapewright("simplify", path, "-o", first, "--nchw", "x,y")
    assert (transposes(simple), transposes(first)) == (2, 0)
    for x in [image(2, 5, 7, 4), image(1, 1, 1, 4)]:
        expected = run(path, x)
        assert_close(run(simple, x), expected)
        assert_close(run(first, x.transpose(FIRST)), expected.transpose(FIRST))


def strided(path, shape=("n", 3, "h", "w"), kernel=(3, 3), pad=None, **attributes):
    network = Network(0)
    x = network.add("Pad", "x", network.constant([0, 0, *pad[:2], 0, 0, *pad[2:]])) if pad else "x"
    return network.save(
        path, shape, network.add("Conv", x, network.weight(5, 3, *kernel), network.weight(5), **attributes)
    )


def test_channels_go_last(shapewright, tmp_path):
    path, last, x = strided(tmp_path / "model.onnx"), tmp_path / "last.onnx", image(2, 3, 5, 6)
    shapewright("simplify", path, "-o", last, "--nhwc", "x", "--nhwc", "y", "--verify", 2)
    assert session(last).get_inputs()[0].shape == ["n", "h", "w", 3]
    assert_close(run(last, x.transpose(LAST)), run(path, x).transpose(LAST))


@pytest.mark.parametrize("stride", [2, 3, 4])
@pytest.mark.parametrize(
    "window",
    [
        {"kernel": (7, 7), "pads": [3, 3, 3, 3]},
        {"kernel": (1, 4)},
        {"kernel": (3, 2), "pads": [0, 5, 1, 2], "dilations": [2, 3]},
        {"kernel": (5, 4), "auto_pad": "SAME_UPPER"},
        {"kernel": (5, 4), "auto_pad": "SAME_LOWER"},
        {"kernel": (3, 3), "auto_pad": "VALID", "pad": [0, 1, 1, 2]},
    ],
)
def test_space_to_depth(shapewright, tmp_path, stride, window):
    path, deep = strided(tmp_path / "model.onnx", strides=[stride] * 2, **window), tmp_path / "deep.onnx"
    summary = shapewright("simplify", path, "-o", deep, "--space-to-depth", "--verify", 2).stdout
    assert f"requires h % {stride} == 0 and w % {stride} == 0" in summary
    assert [node.op_type for node in onnx.load(deep).graph.node] == ["SpaceToDepth", "Conv"]
    for x in [image(2, 3, 12, 24), image(1, 3, 5 * stride, 3 * stride)]:
        assert_close(run(deep, x), run(path, x))

    conditions = [entry["condition"] for entry in json.loads(shapewright("check", "--json", deep).stdout)["requires"]]
    works = [all(evaluate(condition, {"n": 1, "h": h, "w": 24}) for condition in conditions) for h in (12, 13)]
    assert works == [True, False]


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        ({}, ["--space-to-depth"], "Conv `node0`: its strides are [1, 1]"),
        (
            {"strides": [2, 2], "shape": [1, 3, 9, 8]},
            ["--space-to-depth"],
            "Conv `node0`: its image of [9, 8] does not divide",
        ),
        ({}, ["--nhwc", "z"], "there is no input or output `z`"),
        ({}, ["--nhwc", "x", "--nchw", "x"], "both first and last"),
    ],
)
def test_a_refusal_gives_its_reason_and_writes_nothing(shapewright, tmp_path, model, flags, message):
    path, out = strided(tmp_path / "model.onnx", **model), tmp_path / "out.onnx"
    assert message in shapewright("simplify", path, "-o", out, *flags, status=2).stderr
    assert not out.exists()


def tangle(seed, path):
    """Transposes of every kind among branching nodes, on tensors with axes of size 1 or `n`."""
    network = Network(seed, opset=[13, 18][seed % 2])
    random, add, constant, values = network.random, network.add, network.constant, ["x"]
    perm = random.permutation(4)
    for _ in range(12):
        a, b = (values[-min(random.geometric(0.6), len(values))] for _ in range(2))
        axis = int(random.integers(-4, 4))
        steps = [
            ("Transpose", [a], {"perm": perm.tolist()}),
            ("Transpose", [a], {"perm": np.argsort(perm).tolist()}),
            ("Sub", [a, b], {}),
            ("Mul", [a, add("Neg", add("ReduceSum", b, constant([0]), keepdims=0))], {}),
            ("ReduceSum", [a, constant([axis])], {}),
            ("Unsqueeze", [add("ReduceSum", a, constant([axis]), keepdims=0), constant([random.integers(4)])], {}),
            ("Softmax", [a], {"axis": axis}),
            ("Slice", [a, constant([-1]), constant([-99]), constant([axis]), constant([-1])], {}),
            ("Sin", [a], {}),
        ]
        op, inputs, attributes = steps[random.choice([0, 0, 1, 1, 2, *range(len(steps))])]
        values.append(add(op, *inputs, **attributes))
    return network.save(path, ["n", "n", ["n", 1][seed % 3 == 0], "n"], values[-1])


@pytest.mark.parametrize("seed", range(40))
def test_sinking_keeps_the_outputs_and_adds_no_node(shapewright, tmp_path, seed):
    path, plain, sunk = tangle(seed, tmp_path / "model.onnx"), tmp_path / "plain.onnx", tmp_path / "sunk.onnx"
    shapewright("simplify", path, "-o", plain, "--skip", "sink-transposes")
    shapewright("simplify", path, "-o", sunk)
    assert len(onnx.load(sunk).graph.node) <= len(onnx.load(plain).graph.node)
    assert transposes(sunk) <= transposes(plain)
    for n in (1, 3):
        x = image(n, n, 1 if seed % 3 == 0 else n, n)
        assert_close(run(sunk, x), run(path, x))
