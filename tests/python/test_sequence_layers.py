"""Recurrent layers and attention fold to what ONNX Runtime computes, in forms that the standard's tests leave out."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from reference import session

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
generator = np.random.default_rng(0)


def normal(*shape):
    return generator.normal(size=shape).astype(np.float32)


def case(op, inputs, outputs, opset=24, **attributes):
    return op, inputs, outputs, opset, attributes


def describe(layer):
    return "-".join([layer[0], *layer[-1]])


def recurrent(op, lengths=(4, 2, 0), **attributes):
    directions, rows = 2 if attributes.get("direction") == "bidirectional" else 1, 2 * GATES[op]
    inputs = [normal(4, 3, 5), normal(directions, rows, 5), normal(directions, rows, 2), normal(directions, 2 * rows)]
    inputs += [np.array(lengths, np.int32), normal(directions, 3, 2)]
    if op == "LSTM":
        inputs += [3 * normal(directions, 3, 2), normal(directions, 6)]
    return case(op, inputs, 3 if op == "LSTM" else 2, hidden_size=2, **attributes)


def attention(*optional, outputs=4, **attributes):
    inputs = [normal(2, 4, 3, 2), normal(2, 2, 5, 2), normal(2, 2, 5, 3), *optional]
    return case("Attention", inputs, outputs, **attributes)


BLIND_FIRST_QUERY = np.arange(15).reshape(3, 5) > 6

CASES = [
    *(recurrent(op, direction=direction) for op in GATES for direction in ["forward", "reverse", "bidirectional"]),
    *(recurrent(op, clip=0.5) for op in GATES),
    *(recurrent(op, lengths=(0, 0, 0)) for op in GATES),
    recurrent("GRU", linear_before_reset=1, clip=0.7),
    recurrent("LSTM", input_forget=1),
    recurrent("RNN", activations=["LeakyRelu", "Relu"], activation_alpha=[0.3, 0.0], direction="bidirectional"),
    recurrent("GRU", activations=["HardSigmoid", "Softsign"]),
    recurrent("GRU", activations=["Sigmoid", "ScaledTanh"], activation_alpha=[0.5], activation_beta=[2.0]),
    recurrent("LSTM", activations=["HardSigmoid", "Elu", "LeakyRelu"]),
    recurrent("LSTM", activations=["Sigmoid", "Softplus", "Softsign"]),
    recurrent(
        "LSTM", activations=["Sigmoid", "ThresholdedRelu", "Affine"], activation_alpha=[0.1, 0.5], activation_beta=[0.2]
    ),
    *(attention(normal(3, 5), softcap=0.8, qk_matmul_output_mode=mode) for mode in range(4)),
    attention(BLIND_FIRST_QUERY, outputs=1),
    attention(np.where(BLIND_FIRST_QUERY, 0, -1e2).astype(np.float32), outputs=1),
    attention(np.where(BLIND_FIRST_QUERY, 0, -np.inf).astype(np.float32), outputs=1),
    attention(is_causal=1, scale=0.3),
    attention(None, normal(2, 2, 1, 2), normal(2, 2, 1, 3), is_causal=1),
    attention(None, None, None, np.array([2, 4]), outputs=1, is_causal=1),
    attention(opset=25, left_window_size=1, right_window_size=0),
]

# Here ONNX Runtime computes something else than the standard says.
DISPUTED = [
    attention(BLIND_FIRST_QUERY, qk_matmul_output_mode=2),
    attention(np.where(BLIND_FIRST_QUERY, 0, np.finfo(np.float32).min).astype(np.float32), outputs=1),
    attention(is_causal=1, qk_matmul_output_mode=2),
    recurrent("RNN", activations=["LeakyRelu"]),
]


def before_and_after(shapewright, tmp_path, op, inputs, outputs, opset, attributes):
    names = ["" if array is None else f"in{index}" for index, array in enumerate(inputs)]
    constants = [numpy_helper.from_array(array, name) for name, array in zip(names, inputs, strict=True) if name]
    results = [helper.make_tensor_value_info(f"out{index}", onnx.TensorProto.FLOAT, None) for index in range(outputs)]
    node = helper.make_node(op, names, [result.name for result in results], **attributes)
    graph = helper.make_graph([node], op, [], results, constants)
    model, path = (
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10),
        tmp_path / "m.onnx",
    )
    onnx.save(model, path)
    shapewright("simplify", path, "-o", path)
    return model, onnx.load(path)


@pytest.mark.parametrize("layer", CASES, ids=describe)
def test_folds_to_what_the_runtime_computes(shapewright, tmp_path, layer):
    model, folded = before_and_after(shapewright, tmp_path, *layer)
    assert layer[0] not in [node.op_type for node in folded.graph.node]
    for actual, expected in zip(session(folded).run(None, {}), session(model).run(None, {}), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("layer", DISPUTED, ids=describe)
def test_disputed_values_are_not_folded(shapewright, tmp_path, layer):
    _, kept = before_and_after(shapewright, tmp_path, *layer)
    assert layer[0] in [node.op_type for node in kept.graph.node]
