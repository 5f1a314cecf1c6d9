"""Folded products, reductions, normalisations and quantisers against ONNX Runtime and the reference."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from reference import session

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.uniform(0.1, 2, shape).astype(np.float32)


def codes(*shape, dtype=np.uint8):
    limits = np.iinfo(dtype)
    return RANDOM.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def ints(*values):
    return np.array(values, np.int64)


def case(op, *operands, opset=21, results=1, **attributes):
    """A model of one node whose operands are constants."""
    names = [f"x{index}" for index in range(len(operands))]
    outputs = [f"y{index}" for index in range(results)]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **attributes)],
        op,
        [],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(operand), name) for operand, name in zip(operands, names, strict=True)],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])


def einsum(equation, *shapes):
    return case("Einsum", *(floats(*shape) for shape in shapes), equation=equation)


REDUCTIONS = ["Sum", "Prod", "Max", "Min", "SumSquare", "L1", "L2", "LogSum", "LogSumExp"]
CASES = [
    case("MatMul", floats(2, 1, 3, 4), floats(3, 4, 2)),
    case("MatMul", floats(4), floats(2, 4, 3)),
    case("MatMul", floats(2, 0), floats(0, 3)),
    case("MatMul", floats(2, 40, 50), floats(2, 50, 40)),
    case("MatMul", codes(2, 3, dtype=np.int32), codes(3, 2, dtype=np.int32)),
    case("Gemm", floats(50, 40), floats(40, 50), floats(40, 1), transA=1, transB=1, alpha=0.3, beta=-2.0),
    case("MatMulInteger", codes(2, 9), codes(2, 9, 3), codes(), codes(2, 1, 3)),
    case("QLinearMatMul", codes(2, 9), floats(), codes(), codes(9, 3), floats(3) / 300, codes(3), floats(), codes()),
    einsum("ij,jk,kl->li", (2, 3), (3, 4), (4, 5)),
    einsum("bij,bjk,b->k", (2, 3, 4), (2, 4, 5), (2,)),
    einsum("iij,jk->ki", (3, 3, 1), (4, 2)),
    einsum("a...b,...b->...a", (2, 1, 3, 4), (5, 1, 4)),
    einsum("ij,kl->", (2, 3), (4, 5)),
    einsum("ii", (3, 3)),
    case("Det", floats(4, 5, 5)),
    case("Clip", np.array([-np.inf, np.inf], np.float32)),
    *(case(f"Reduce{kind}", floats(2, 3, 4), ints(2, 0), keepdims=0) for kind in REDUCTIONS),
    *(case(f"Reduce{kind}", floats(2, 0), ints(1)) for kind in REDUCTIONS),
    *(case(f"Reduce{kind}", floats(3), noop_with_empty_axes=1) for kind in REDUCTIONS),
    *(case(f"Reduce{kind}", ints(-7, 2, 1)) for kind in ["Mean", "Prod", "L1", "L2", "Min"]),
    case("ArgMin", codes(3, 9, 2) // 100, axis=1, select_last_index=1),
    case("TopK", (codes(9, 2, 3) // 100).astype(np.int64), ints(4), axis=0, largest=0, results=2),
    case("CumSum", floats(2, 3, 4), np.int64(1), exclusive=1, reverse=1),
    *(case(op, floats(2, 3, 4), opset=opset, axis=1) for op in ["Softmax", "LogSoftmax"] for opset in [11, 13]),
    case("BatchNormalization", floats(5), *floats(4, 1)),
    case("BatchNormalization", floats(2, 3, 4), *floats(4, 3, 4), opset=7, spatial=0),
    case("BatchNormalization", floats(2, 3, 4), *floats(4, 3), training_mode=1, results=3),
    case("LayerNormalization", floats(2, 3, 4), floats(3, 1), floats(4), axis=1, results=3),
    case("LayerNormalization", floats(2, 4), floats(4), floats(4), opset=14),
    case("SimplifiedLayerNormalization", floats(2, 4), floats(4), results=2),
    case("GroupNormalization", floats(2, 6, 2), floats(2), floats(2), opset=18, num_groups=2),
    case("MeanVarianceNormalization", floats(2, 3, 2, 2), opset=8, across_channels=1, normalize_variance=0),
    case("SoftmaxCrossEntropyLoss", floats(3, 4), ints(-1, 2, 0), floats(4), ignore_index=2, results=2),
    case("QuantizeLinear", floats(2, 5, 3) * 40, floats(2, 3, 3), codes(2, 3, 3, dtype=np.int8), block_size=2),
    case("DequantizeLinear", codes(3, 2), floats(3), codes(3), axis=0),
    case("DequantizeLinear", codes(4, dtype=np.int32), floats()),
    case("DynamicQuantizeLinear", floats(20) - 1, results=3),
    case("DynamicQuantizeLinear", np.zeros(3, np.float32), results=3),
]

# The elements and the bytes of a block.
FORMATS = {
    "q1_0": (128, 18),
    "q2_0": (64, 18),
    "q4_0": (32, 18),
    "q4_1": (32, 20),
    "q5_0": (32, 22),
    "q5_1": (32, 24),
    "q8_0": (32, 34),
    "q8_1": (32, 36),
    "q2_k": (256, 84),
    "q3_k": (256, 110),
    "q4_k": (256, 144),
    "q5_k": (256, 176),
    "q6_k": (256, 210),
    "q8_k": (256, 292),
    "tq1_0": (256, 54),
    "tq2_0": (256, 66),
    "mxfp4": (32, 17),
    "nvfp4": (64, 36),
    "iq4_nl": (32, 18),
    "iq4_xs": (256, 136),
}


def evaluated(shapewright, folder, model):
    """The model's outputs, as we compute them."""
    onnx.save(model, folder / "model.onnx")
    shapewright("simplify", folder / "model.onnx", "-o", folder / "folded.onnx")
    graph = onnx.load(folder / "folded.onnx").graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    return [constants[output.name] for output in graph.output]


@pytest.mark.parametrize("model", CASES, ids=lambda model: model.graph.name)
def test_folding_gives_what_onnx_runtime_does(shapewright, tmp_path, model):
    expected = session(model).run(None, {})
    for ours, theirs in zip(evaluated(shapewright, tmp_path, model), expected, strict=True):
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", FORMATS)
def test_packed_blocks_decode_as_in_the_reference(shapewright, tmp_path, name):
    elements, size = FORMATS[name]
    model = case("DequantizePacked", codes(size), opset=29, format=f"gguf:{name}", shape=[elements])
    expected = ReferenceEvaluator(model).run(None, {})
    np.testing.assert_array_equal(evaluated(shapewright, tmp_path, model), expected, strict=True)
