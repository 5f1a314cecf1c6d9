"""The shapes and requirements stated for ONNX Runtime's own operators, against what it really returns."""

import json
import random
from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from reference import evaluate, session

SIZES = {"b": [1, 2], "s": [1, 2, 3, 5], "k": [1, 4], "past": [0, 2, 4], "total": [1, 2, 3, 4, 5, 7]}


@dataclass
class Operand:
    """A model input of the shape `dims`, filled with the value of the formula `fill`."""

    dims: str
    dtype: str = "float32"
    fill: str = "1"

    def shape(self):
        return [int(dim) if dim.isdigit() else dim for dim in self.dims.split()]


class SizeOf(Operand):
    """An int32 scalar that the model takes from the shape of an input, as exports do with a mask."""


def operands(dtype):
    return lambda dims, fill="1": Operand(dims, dtype, fill)


F, U8, I16, I32, I64, BOOL = map(operands, ["float32", "uint8", "int16", "int32", "int64", "bool"])
SCALE, ZERO = F(""), U8("")


def case(op, inputs, outputs=1, **attributes):
    return pytest.param(op, inputs, outputs, attributes, id=op)


def group_query(qkv, cache, *rest, outputs=3, **attributes):
    inputs = [*qkv, cache, cache, I32("1", "total - 1"), SizeOf("total"), *rest]
    return case("GroupQueryAttention", inputs, outputs, num_heads=4, kv_num_heads=2, **attributes)


QKV, PACKED_QKV, CACHE = [F("1 s 64"), F("1 s 32"), F("1 s 32")], [F("1 s 128"), None, None], F("1 2 past 16")
HEADS = F("b 2 past 4")
EMBEDDED = [I32("b s"), I32("b s"), F("9 8"), F("4 8"), F("2 8"), F("8"), F("8"), I32("b s")]
QUANTIZED_EMBEDDED = [I32("b s"), I32("b s"), U8("9 8"), U8("4 8"), U8("2 8"), U8("8"), U8("8"), I32("b s")]
LINEAR = {"kv_num_heads": 2, "update_rule": "linear"}
EXPERTS = [F("s 8"), F("s 3"), F("3 16 8"), None, F("3 8 16")]

CASES = [
    group_query(QKV, CACHE),
    group_query(QKV, None),
    group_query(PACKED_QKV, CACHE, outputs=4, qk_output=1),
    group_query(QKV, CACHE, F("4 8"), F("4 8"), do_rotary=1),
    group_query([F("1 s 64"), F("1 0 32"), F("1 0 32")], CACHE),
    group_query(PACKED_QKV, F("1 2 4 16"), sliding_window_cache=1, local_window_size=4),
    case("Attention", [F("b s 6"), F("6 24"), F("24"), I32("b total"), F("2 b 2 past 4")], 2, num_heads=2),
    case("Attention", [F("b s 6"), F("6 28"), F("28"), I32("k")], num_heads=2, qkv_hidden_sizes=[8, 8, 12]),
    case(
        "QAttention",
        [U8("b s 8"), U8("8 24"), F("24"), SCALE, SCALE, None, ZERO, ZERO, F("2 b 2 past 4")],
        2,
        num_heads=2,
    ),
    case("MultiHeadAttention", [F("b s 8"), F("b k 8"), F("b k 12")], 3, num_heads=2),
    case("MultiHeadAttention", [F("b s 8"), F("b 2 k 4"), F("b 2 k 4")], num_heads=2),
    case("MultiHeadAttention", [F("b s 8"), F("b k 8"), F("b k 8"), None, None, None, HEADS, HEADS], 3, num_heads=2),
    case(
        "MultiHeadAttention",
        [*[F("b 1 8")] * 3, None, None, None, F("b 2 7 4"), F("b 2 7 4"), I32("1", "past")],
        3,
        num_heads=2,
    ),
    case(
        "DecoderMaskedMultiHeadAttention",
        [*[F("b 1 8")] * 3, None, None, F("b 2 7 4"), F("b 2 7 4"), I32("1", "past")],
        3,
        num_heads=2,
        past_present_share_buffer=1,
    ),
    case("RotaryEmbedding", [F("b s 16"), I64("b s"), F("4 4"), F("4 4")]),
    case("RotaryEmbedding", [F("b 2 s 8"), I64("1", "0"), F("4 4"), F("4 4")]),
    case("EmbedLayerNormalization", EMBEDDED, 3),
    case("EmbedLayerNormalization", [*EMBEDDED, I32("1 s")], 2),
    case("QEmbedLayerNormalization", [*QUANTIZED_EMBEDDED, *[SCALE] * 5, *[ZERO] * 5], 2),
    case("SkipLayerNormalization", [F("b s 8"), F("1 k 8"), F("8"), F("8"), F("8")], 4),
    case("SkipSimplifiedLayerNormalization", [F("s 8"), F("s 8"), F("8")], 4),
    case("BiasGelu", [F("b s"), F("k")]),
    case("FastGelu", [F("b s 8"), F("8")]),
    case("Gelu", [F("b s")]),
    case("QuickGelu", [F("b s")]),
    case("MatMulNBits", [F("b s 32"), U8("5 2 8"), F("5 2")], K=32, N=5, bits=4, block_size=16),
    case("MatMulBnb4", [F("b 32"), U8("80"), F("10")], K=32, N=5, block_size=16, quant_type=1),
    case("MatMulBnb4", [F("b 5"), U8("80"), F("10")], K=32, N=5, block_size=16, quant_type=1, transB=0),
    case("GatherBlockQuantized", [U8("6 16"), I64("b s"), F("6 2")], bits=4, block_size=16),
    case("MoE", EXPERTS, k=2, activation_type="relu"),
    case("FusedMatMul", [F("b k s"), F("3 k")], transA=1, transB=1),
    case("FusedMatMul", [F("4 b k s"), F("b k 4 3")], transBatchA=1, transA=1),
    case("FusedMatMul", [F("s b 4"), F("4 b k")], transBatchA=1, transBatchB=1),
    case("FusedMatMul", [F("4 s"), F("4")], transA=1, transB=1),
    case("TransposeMatMul", [F("b s 4"), F("k 4")], transB=1),
    case("FusedGemm", [F("4 s"), F("4 k"), F("k")], transA=1, activation="Relu"),
    case("QGemm", [U8("s 4"), SCALE, ZERO, U8("k 4"), SCALE, ZERO, I32("k")], transB=1),
    case("QGemm", [U8("s 4"), SCALE, ZERO, U8("4 k"), SCALE, ZERO, None, SCALE, ZERO]),
    case("DynamicQuantizeMatMul", [F("b s 4"), U8("4 k"), SCALE]),
    case("MatMulIntegerToFloat", [U8("b s 4"), U8("4 k"), SCALE, SCALE]),
    case("MatMulInteger16", [I16("b s 4"), I16("4 k")]),
    case(
        "DynamicQuantizeLSTM",
        [F("s b 3"), U8("2 3 20"), U8("2 5 20"), *[None] * 5, F("2"), U8("2"), F("2"), U8("2")],
        3,
        hidden_size=5,
        direction="bidirectional",
    ),
    case("QLinearAdd", [U8("b s"), SCALE, ZERO, U8("k"), SCALE, ZERO, SCALE, ZERO]),
    case("QLinearMul", [U8("b 1"), SCALE, ZERO, U8("k"), SCALE, ZERO, SCALE, ZERO]),
    case("QLinearWhere", [BOOL("b 1"), U8("s"), SCALE, ZERO, U8("k 1 1"), SCALE, ZERO, SCALE, ZERO]),
    case("QLinearConcat", [SCALE, ZERO, U8("b s"), SCALE, ZERO, U8("b k"), SCALE, ZERO], axis=-1),
    case("QLinearSigmoid", [U8("b s"), SCALE, ZERO, SCALE, ZERO]),
    case("QLinearLeakyRelu", [U8("b s"), SCALE, ZERO, SCALE, ZERO]),
    case("QLinearSoftmax", [U8("b s"), SCALE, ZERO, SCALE, ZERO], opset=13),
    *(
        case("LinearAttention", [F(f"b s {8 * heads}"), F("b s 16"), F("b s 12")], 2, q_num_heads=heads, **LINEAR)
        for heads in [1, 4]
    ),
    case("CausalConvWithState", [F("b 3 s"), F("3 1 k")], 2, dilation=2, ndim=1),
    case("ScaledSiLU", [F("b s")]),
    case("NGramRepeatBlock", [I64("b s"), F("b 9")], ngram_size=2),
]


def one_node_model(op, inputs, outputs, attributes):
    nodes, declared, names = [], [], []
    for index, operand in enumerate(inputs):
        name = f"in{index}" if operand else ""
        if operand:
            element = helper.np_dtype_to_tensor_dtype(np.dtype(operand.dtype))
            declared.append(helper.make_tensor_value_info(name, element, operand.shape()))
        if isinstance(operand, SizeOf):
            nodes.append(helper.make_node("Size", [name], [f"{name}_size"]))
            nodes.append(helper.make_node("Cast", [f"{name}_size"], [f"{name}_int"], to=TensorProto.INT32))
            name = f"{name}_int"
        names.append(name)
    results = [f"out{index}" for index in range(outputs)]
    nodes.append(helper.make_node(op, names, results, domain="com.microsoft", **attributes))
    graph = helper.make_graph(nodes, op, declared, list(map(helper.make_empty_tensor_value_info, results)))
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def feeds(inputs, sizes):
    def array(operand):
        return np.full([evaluate(dim, sizes) for dim in operand.shape()], evaluate(operand.fill, sizes), operand.dtype)

    return {f"in{index}": array(operand) for index, operand in enumerate(inputs) if operand}


@pytest.mark.parametrize(("op", "inputs", "outputs", "attributes"), CASES)
def test_formulas_and_requirements_hold_wherever_the_runtime_runs(
    shapewright, tmp_path, op, inputs, outputs, attributes
):
    model = one_node_model(op, inputs, outputs, attributes)
    onnx.save(model, tmp_path / "model.onnx")
    report = json.loads(shapewright("check", "--json", tmp_path / "model.onnx").stdout)
    runtime, generator, runs = session(model), random.Random(0), 0
    for _ in range(100):
        sizes = {name: generator.choice(choices) for name, choices in SIZES.items()}
        try:
            results = runtime.run(None, feeds(inputs, sizes))
        except (Fail, InvalidArgument, RuntimeException):
            continue
        runs += 1
        for requirement in report["requires"]:
            assert evaluate(requirement["condition"], sizes), (requirement, sizes)
        for stated, result in zip(report["outputs"], results, strict=True):
            assert stated["element"] == result.dtype.name
            assert [evaluate(dim, sizes) for dim in stated["shape"]] == list(result.shape), (stated, sizes)
    assert runs >= 3
