"""The standard's own operator tests: `run` gives their outputs, and `infer` does not contradict them."""

import json
import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from reference import evaluate, session

RANDOM = {"Bernoulli", "RandomUniform", "RandomUniformLike", "RandomNormal", "RandomNormalLike", "Multinomial"}
NARROW_INTEGERS = {"int2", "uint2", "int4", "uint4"}

# ONNX Runtime gives other outputs than these cases expect, and `run` must give the runtime's.
DISPUTED = {
    "test_averagepool_1d_dilations_same_lower",
    "test_averagepool_1d_dilations_same_upper",
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    "test_maxunpool_export_with_output_shape",
}

# For each kind of type: its message, and the conversions to and from that.
KINDS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.from_array, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.from_list, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.from_optional, numpy_helper.to_optional),
    "map_type": (onnx.MapProto, numpy_helper.from_dict, numpy_helper.to_dict),
}


def kind(info):
    return KINDS[info.type.WhichOneof("value")]


def plain(value):
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return value if value is None or isinstance(value, list | dict) else np.asarray(value)


def assert_close(got, want, case, compare_values):
    if want is None:
        assert got is None
    elif isinstance(want, list):
        assert len(got) == len(want)
        for pair in zip(got, want, strict=True):
            assert_close(*map(plain, pair), case, compare_values)
    elif want.dtype.kind in "OSU":
        assert got.tolist() == want.tolist()
    else:
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if compare_values and want.dtype.kind in "biu":
            np.testing.assert_array_equal(got, want)
        elif compare_values:
            # The expected values in half precision were rounded after every step, and ours only once.
            rtol, atol = (2**-6, 1e-3) if want.dtype.name in ("float16", "bfloat16") else (case.rtol, 1e-5)
            wide = complex if want.dtype.kind == "c" else float
            np.testing.assert_allclose(got.astype(wide), want.astype(wide), rtol, max(atol, case.atol))


def check(shapewright, case, folder):
    graph = case.model.graph
    given, wanted = case.data_sets[0]
    folder.mkdir()
    model = folder / "model.onnx"
    model.write_bytes(case.model.SerializeToString())
    for index, (info, value) in enumerate(zip(graph.input, given, strict=True)):
        message = value if isinstance(value, onnx.TensorProto) else kind(info)[1](plain(value))
        (folder / f"input_{index}.pb").write_bytes(message.SerializeToString())

    if graph.node[0].op_type == "ImageDecoder":
        assert "has no evaluator" in shapewright("run", model, "--input", folder, status=1).stderr
        return
    if case.name in DISPUTED:
        wanted = session(model).run(None, {info.name: value for info, value in zip(graph.input, given, strict=True)})
    shapewright("run", model, "--input", folder, "-o", folder)
    stated = json.loads(shapewright("check", model, "--json").stdout)["outputs"]
    is_random = "training_dropout" in case.name and "zero_ratio" not in case.name
    is_random |= any(node.op_type in RANDOM for node in graph.node)
    for index, (info, want) in enumerate(zip(graph.output, map(plain, wanted), strict=True)):
        message, _, to_value = kind(info)
        got = to_value(message.FromString((folder / f"output_{index}.pb").read_bytes()))
        if graph.node[0].op_type in ("Cast", "CastLike") and want.dtype.name in NARROW_INTEGERS:
            # The standard does not define the cast of a float that is out of range.
            defined = plain(given[0]).astype(float) == want.astype(float)
            got = np.where(defined | (plain(given[0]).dtype.kind != "f"), got, want)
        assert_close(got, want, case, compare_values=not is_random)
        if stated[index]["shape"] is not None:
            sizes = [evaluate(formula, {}) for formula in stated[index]["shape"]]
            assert all(size in (None, actual) for size, actual in zip(sizes, want.shape, strict=True))


@pytest.mark.filterwarnings("ignore")
def test_every_case_of_the_standard(shapewright, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)

    def problem(case):
        try:
            check(shapewright, case, tmp_path / case.name)
        except AssertionError as error:
            return f"{case.name}: {' '.join(str(error).split())[:200]}"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = [found for found in pool.map(problem, cases) if found]
    assert len(cases) > 2000
    assert not problems, f"{len(problems)} of {len(cases)} cases fail:\n" + "\n".join(problems[:50])
