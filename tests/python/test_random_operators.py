"""Single operators with random attributes against ONNX Runtime: formulas, requirements and folded values."""

import json
import random
from typing import NamedTuple

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from reference import evaluate, session, stated_shapes

CASES = 60
SIZES = [(1, 0, 3), (0, 4, 5), (1, 1, 1), (2, 2, 7), (1, 3, 2), (1, 5, 4), (2, 8, 6), (1, 12, 9)]
# ONNX Runtime does not check that these have anything to read.
NEED_PIXELS = {"GridSample", "RoiAlign", "MaxRoiPool"}


class Case(NamedTuple):
    """A node whose first operand is [n, 4, h, w], and whose others are constants or None."""

    op: str
    operands: list
    attributes: dict
    outputs: int = 1


def ints(values):
    return np.array(values, np.int64)


def noise(rng, *shape):
    return np.random.default_rng(rng.getrandbits(32)).uniform(-1, 1, shape).astype(np.float32)


def window(rng, dilates):
    kernel = [rng.randint(1, 4) for _ in range(2)]
    attributes = {"kernel_shape": kernel, "strides": [rng.randint(1, 3) for _ in kernel]}
    if dilates and rng.random() < 0.3:
        attributes["dilations"] = [rng.randint(1, 2) for _ in kernel]
    if rng.random() < 0.35:
        return attributes | {"auto_pad": rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])}
    return attributes | {"pads": [rng.randrange(size) for size in kernel * 2]}


def conv(rng, opset):
    attributes, group = window(rng, True), rng.choice([1, 2, 4])
    features = group * rng.randint(1, 3)
    weight = noise(rng, features, 4 // group, *attributes["kernel_shape"])
    return Case("Conv", [weight, noise(rng, features)], attributes | {"group": group})


def conv_transpose(rng, opset):
    attributes, group = window(rng, True), rng.choice([1, 2, 4])
    attributes["output_padding"] = [rng.randrange(stride) for stride in attributes["strides"]]
    if rng.random() < 0.25:
        attributes["output_shape"] = [rng.randint(5, 12), rng.randint(5, 12)]
    weight = noise(rng, 4, 2, *attributes["kernel_shape"])
    return Case("ConvTranspose", [weight, noise(rng, 2 * group)], attributes | {"group": group})


def pool(rng, opset):
    op = rng.choice(["MaxPool", "AveragePool", "LpPool"])
    attributes = window(rng, op == "MaxPool" or opset >= 19)
    if op != "LpPool" or opset >= 18:
        attributes["ceil_mode"] = rng.randint(0, 1)
    name, value = {"MaxPool": ("storage_order", 0), "AveragePool": ("count_include_pad", 0), "LpPool": ("p", 1)}[op]
    outputs = rng.randint(1, 2) if op == "MaxPool" else 1
    return Case(op, [], attributes | {name: value + rng.randint(0, 1)}, outputs)


def resize(rng, opset):
    attributes = {"mode": rng.choice(["nearest", "linear", "cubic"][: 2 if opset < 11 else 3])}
    scales = np.float32([1, 1, *rng.choices([0.5, 0.6, 0.75, 1, 1.5, 1.7, 2, 3], k=2)])
    if opset < 11:
        return Case("Resize", [scales], attributes)
    transforms = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
    attributes |= {
        "coordinate_transformation_mode": rng.choice(transforms + ["half_pixel_symmetric"] * (opset >= 19)),
        "nearest_mode": rng.choice(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
        "exclude_outside": int(attributes["mode"] == "cubic" and rng.random() < 0.5),
        "extrapolation_value": 7.0,
    }
    roi = np.float32([0, 0, *rng.choices([-0.25, 0, 0.25], k=2), 1, 1, *rng.choices([0.75, 1, 1.25], k=2)])
    if opset >= 18 and attributes["mode"] != "nearest":
        attributes["antialias"] = int(rng.random() < 0.3)
    if opset < 18 or rng.random() < 0.5:
        return Case("Resize", [roi, scales], attributes)
    attributes |= {"axes": [2, 3], "keep_aspect_ratio_policy": rng.choice(["stretch", "not_larger", "not_smaller"])}
    return Case("Resize", [roi[[2, 3, 6, 7]], None, ints([rng.randint(1, 9), rng.randint(1, 9)])], attributes)


def sample(rng, opset):
    kind = rng.choice(["GridSample", "RoiAlign", "MaxRoiPool"])
    if kind == "GridSample":
        attributes = {
            "mode": rng.choice(["nearest", "linear", "cubic"]),
            "padding_mode": rng.choice(["zeros", "border", "reflection"]),
            "align_corners": rng.randint(0, 1),
        }
        return Case(kind, [noise(rng, 1, 3, 2, 2) * 2], attributes)
    rois = np.sort(noise(rng, 3, 2, 2) * 6 + 4, axis=1).reshape(3, 4)
    attributes = {"spatial_scale": rng.choice([0.5, 1.0])}
    if kind == "MaxRoiPool":
        return Case(kind, [np.pad(rois, [(0, 0), (1, 0)])], attributes | {"pooled_shape": [2, 3]})
    attributes |= {
        "mode": rng.choice(["avg", "max"]),
        "coordinate_transformation_mode": rng.choice(["half_pixel", "output_half_pixel"]),
        "sampling_ratio": rng.randint(0, 2),
    }
    return Case(kind, [rois, ints([0, 0, 0])], attributes | {"output_height": 2, "output_width": 3})


def slicing(rng, opset):
    axis, kind = rng.choice([2, 3, -1, -2]), rng.choice(["Slice", "Slice", "Pad", "Split", "Gather"])
    if kind == "Slice":
        start, end = rng.choices([*range(-6, 7), 2**63 - 1, -(2**63), 2**31 - 1], k=2)
        return Case(kind, [ints([value]) for value in (start, end, axis, rng.choice([-3, -1, 1, 1, 2]))], {})
    if kind == "Pad":
        pads = ints([rng.randint(-2, 3), rng.randint(-2, 3)])
        return Case(kind, [pads, None, ints([axis])], {"mode": rng.choice(["constant", "edge", "reflect", "wrap"])})
    if kind == "Gather":
        return Case(kind, [ints([rng.randint(-4, 4) for _ in range(rng.randint(0, 3))])], {"axis": axis})
    parts = rng.randint(1, 3)
    if rng.random() < 0.5:
        return Case(kind, [], {"axis": axis, "num_outputs": parts}, parts)
    return Case(kind, [ints([rng.randint(0, 3) for _ in range(parts)])], {"axis": axis}, parts)


def reshaping(rng, opset):
    return rng.choice(
        [
            Case("Reshape", [ints(rng.sample([-1, *rng.choices([0, 0, 1, 2, 3, 4], k=2)], 3))], {}),
            Case("Flatten", [], {"axis": rng.randint(-4, 4)}),
            Case("Squeeze", [ints([rng.choice([0, 2, -1])])], {}),
            Case("Unsqueeze", [ints(rng.sample(range(6), 2))], {}),
            Case("Transpose", [], {"perm": rng.sample(range(4), 4)}),
            Case("Tile", [ints(rng.choices([0, 1, 1, 2], k=4))], {}),
            Case("Expand", [ints(rng.choices([1, 1, 2, 4], k=2))], {}),
        ]
    )


def model_of(cases, opset, data=None):
    """The cases side by side. Each has its own symbolic input, or else its constant from `data`."""
    nodes, inputs, outputs, constants = [], [], [], {}
    for key, case in cases.items():
        names = ["" if value is None else f"c{key}_{index}" for index, value in enumerate(case.operands)]
        constants |= {name: value for name, value in zip(names, case.operands, strict=True) if name}
        if data is None:
            shape = [f"n{key}", 4, f"h{key}", f"w{key}"]
            inputs.append(helper.make_tensor_value_info(f"x{key}", onnx.TensorProto.FLOAT, shape))
        else:
            constants[f"x{key}"] = data[key]
        results = [f"y{key}_{index}" for index in range(case.outputs)]
        nodes.append(helper.make_node(case.op, [f"x{key}", *names], results, f"node{key}", **case.attributes))
        outputs += [onnx.ValueInfoProto(name=name) for name in results]
    initializers = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "cases", inputs, outputs, initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def runs_of(rng, key, case, opset):
    """The input and the results at each size at which ONNX Runtime runs the case."""
    runtime = session(model_of({key: case}, opset))
    for n, h, w in SIZES:
        if case.op in NEED_PIXELS and 0 in (n, h):
            continue
        data = noise(rng, n, 4, h, w)
        try:
            yield data, runtime.run(None, {f"x{key}": data})
        except (Fail, InvalidArgument, RuntimeException):
            continue


def describe(wrong):
    def line(case, *details):
        small = [value.tolist() for value in case.operands if value is not None and value.ndim == 1]
        return f"{case.op} {case.attributes} {small} {details}"

    return "\n".join(line(*item) for item in wrong)


FAMILIES = [
    (conv, 22),
    (conv_transpose, 22),
    *[(pool, opset) for opset in (11, 19, 22)],
    *[(resize, opset) for opset in (10, 11, 19)],
    (sample, 21),
    (slicing, 21),
    (reshaping, 21),
]


@pytest.fixture(scope="module", params=FAMILIES, ids=lambda family: f"{family[0].__name__}-{family[1]}")
def drawn(request):
    """The cases that run at some size, their opset, and their runs."""
    draw, opset = request.param
    rng = random.Random(f"{draw.__name__}-{opset}")
    cases = {key: draw(rng, opset) for key in range(CASES)}
    runs = {key: list(runs_of(rng, key, case, opset)) for key, case in cases.items()}
    cases = {key: case for key, case in cases.items() if any(data.size for data, _ in runs[key])}
    assert len(cases) > CASES // 2
    return cases, opset, runs


def test_formulas_and_requirements_hold_wherever_the_runtime_runs(shapewright, tmp_path, drawn):
    cases, opset, runs = drawn
    onnx.save(model_of(cases, opset), tmp_path / "in.onnx")
    shapewright("infer", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    shapes = stated_shapes(onnx.load(tmp_path / "out.onnx"))
    report = json.loads(shapewright("check", tmp_path / "in.onnx", "--json").stdout)
    wrong, exact = [], 0
    for key, case in cases.items():
        for data, results in runs[key]:
            sizes = dict(zip([f"n{key}", "channels", f"h{key}", f"w{key}"], data.shape, strict=True))
            conditions = [item["condition"] for item in report["requires"]]
            wrong += [(case, data.shape, text) for text in conditions if evaluate(text, sizes) is False]
            if any(evaluate(item["condition"], sizes) is False for item in report["assumes"]):
                continue
            for index, result in enumerate(results):
                stated = [evaluate(formula, sizes) for formula in shapes[f"y{key}_{index}"]]
                exact += None not in stated
                if any(ours not in (None, theirs) for ours, theirs in zip(stated, result.shape, strict=True)):
                    wrong.append((case, data.shape, stated, result.shape))
    assert not wrong, describe(wrong)
    assert exact > len(cases)


def test_folded_values_are_those_of_the_runtime(shapewright, tmp_path, drawn):
    cases, opset, runs = drawn
    picked = {f"{key}r{index}": (cases[key], *run) for key in cases for index, run in enumerate(runs[key])}
    model = model_of({key: run[0] for key, run in picked.items()}, opset, {key: run[1] for key, run in picked.items()})
    onnx.save(model, tmp_path / "in.onnx")
    shapewright("simplify", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    graph = onnx.load(tmp_path / "out.onnx").graph
    folded = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    wrong, compared = [], 0
    for key, (case, data, results) in picked.items():
        for index, result in enumerate(results):
            ours = folded.get(f"y{key}_{index}")
            compared += ours is not None
            if ours is not None and (ours.shape != result.shape or not np.allclose(ours, result, atol=1e-4)):
                wrong.append((case, data.shape, index))
    assert not wrong, describe(wrong)
    assert compared > len(cases)
