"""The calls and the command line of the tools that we stand in for."""

import numpy as np
import onnx
import pytest
from package_models import classifier, custom, image, mismatched, operators, parse
from reference import session, stated_shapes
from shapewright import ModelWarning, UsageError
from shapewright.onnxsim import simplify
from shapewright.onnxslim import slim
from shapewright.shape_inference import InferenceError, infer_shapes, infer_shapes_path

FILLED = "g (float[n] x) => (float[m] y) <int64[1] size = {1000}> { c = ConstantOfShape (size)\n y = Concat <axis = 0> (x, c) }"


def input_shape(model):
    return [dim.dim_value or dim.dim_param for dim in model.graph.input[0].type.tensor_type.shape.dim]


@pytest.fixture
def path(tmp_path):
    onnx.save(classifier(), tmp_path / "in.onnx")
    return tmp_path / "in.onnx"


def test_onnxsim_gives_a_model_and_a_verdict(path):
    model, ok = simplify(str(path), 2, dynamic_input_shape=True, include_subgraph=True)
    assert ok is True and operators(model) == ["Conv", "Relu", "Reshape", "Transpose", "MatMul"]
    with pytest.warns(ModelWarning) as warned:
        assert simplify(custom(), check_n=1)[1] is False
    assert "could not be compared" in str(warned[-1].message)


def test_onnxsim_shapes():
    for options in ({"overwrite_input_shapes": {None: [-1, 3, 8, 8]}}, {"input_shapes": {"image": (0, 3, 8, 8)}}):
        assert input_shape(simplify(classifier(), **options)[0]) == ["batch", 3, 8, 8]
    model, ok = simplify(classifier(), 1, test_input_shapes={"image": [1, 3, 8, 8]})
    assert ok and input_shape(model) == ["batch", 3, "height", "width"]
    assert simplify(classifier(), 1, input_data=image(1, 3, 5, 5))[1]
    with pytest.warns(ModelWarning, match="does not run"):
        assert not simplify(classifier(), 1, input_data=image(1, 4, 5, 5))[1]


@pytest.mark.parametrize(
    "options, words, kept",
    [
        ({"skip_fuse_bn": True}, ["--skip-fuse-bn"], "BatchNormalization"),
        ({"perform_optimization": False}, ["--skip-optimization"], "BatchNormalization"),
        (
            {"skipped_optimizers": ["fuse_bn_into_conv", "nop"]},
            ["--skip-optimization", "fuse_bn_into_conv", "nop"],
            "BatchNormalization",
        ),
        ({"skip_constant_folding": True}, ["--skip-constant-folding"], "Transpose"),
    ],
)
def test_onnxsim_leaves_work_out(options, words, kept, shapewright, path):
    model = simplify(classifier(), **options)[0]
    assert operators(model).count(kept) == operators(classifier()).count(kept)
    assert operators(simplify(classifier())[0]).count(kept) < operators(model).count(kept)
    shapewright("simplify", path, path, 1, *words)
    assert onnx.load(path) == model


def test_onnxsim_interface_and_growth():
    assert [output.name for output in simplify(classifier(), 1, unused_output=["map"])[0].graph.output] == ["scores"]
    assert simplify(classifier(), target_opset_version=21)[0].opset_import[0].version == 21
    assert not simplify(classifier(), skip_shape_inference=True)[0].graph.value_info
    assert operators(simplify(parse(FILLED))[0]) == ["Concat"]
    assert operators(simplify(parse(FILLED), tensor_size_threshold="1KB")[0]) == ["ConstantOfShape", "Concat"]
    model = parse("g (float[2] x, float[2] w) => (float[2] y) { y = Add (x, w) }", w=np.ones(2, np.float32))
    assert [len(simplify(model, mutable_initializer=keep)[0].graph.input) for keep in (False, True)] == [1, 2]


@pytest.mark.parametrize(
    "function, options, name",
    [
        (simplify, {"custom_lib": "ops.so"}, "custom_lib"),
        (simplify, {"range_opt": True}, "range_opt"),
        (simplify, {"skipped_optimizers": ["eliminate_deadend"]}, "eliminate_deadend"),
        (simplify, {"unused_output": ["absent"]}, "absent"),
        (slim, {"dtype": "fp16"}, "dtype"),
        (slim, {"outputs": ["map:fp16"]}, "outputs"),
    ],
)
def test_what_is_not_supported_is_named(function, options, name):
    with pytest.raises(UsageError, match=f"`{name}`"):
        function(classifier(), **options)


def test_onnxsim_command_line(shapewright, path, tmp_path):
    out, data = tmp_path / "out.onnx", tmp_path / "out.onnx.data"
    for flag, shape in (("--overwrite-input-shape", "image:-1,3,8,8"), ("--input-shape", "0,3,8,8")):
        shapewright("simplify", path, out, 0, flag, shape, "--unused-output", "map")
        assert input_shape(onnx.load(out)) == ["batch", 3, 8, 8] and len(onnx.load(out).graph.output) == 1
    assert "float32[2, 3, 7, 9]" in shapewright("simplify", path, out, 1, "--test-input-shape", "2,3,7,9").stdout
    for words, external in (
        (["--external-data-threshold", "1MB"], False),
        (["--external-data-threshold", "1KB"], True),
        (["--save-as-external-data"], True),
    ):
        shapewright("simplify", path, out, *words)
        assert data.exists() == external and session(out).run(None, image(1, 3, 5, 5))[0].shape == (1, 4, 64)
        data.unlink(missing_ok=True)
    onnx.save(parse(FILLED), path)
    for words, count in (([], 1), (["--no-large-tensor"], 2), (["--no-large-tensor", "1M"], 1)):
        shapewright("simplify", path, out, *words)
        assert len(onnx.load(out).graph.node) == count
    assert "--custom-lib" in shapewright("simplify", path, out, "--custom-lib", "ops.so", status=2).stderr


def test_onnxslim(path, tmp_path):
    model = slim(str(path), input_shapes=["image:1,3,8,8"], outputs=["map"], model_check=True, dtype=None)
    assert operators(model) == ["Conv", "Relu"] and stated_shapes(model)["map"] == [1, 8, 3, 3]
    assert operators(slim(classifier(), inputs=["tokens"], outputs=["scores"])) == ["MatMul"]
    assert "BatchNormalization" in operators(slim(classifier(), skip_fusion_patterns=["FusionConvBN"]))
    np.save(tmp_path / "image.npy", image(1, 3, 5, 5)["image"])
    for entry in ("image:1,3,5,5", f"image:{tmp_path / 'image.npy'}"):
        out = tmp_path / "out.onnx"
        assert slim(path, out, model_check=True, model_check_inputs=[entry], save_as_external_data=True) is None
        assert len(onnx.load(out).graph.node) == 5 and out.with_suffix(".onnx.data").exists()
        out.unlink()
    with pytest.warns(ModelWarning):
        assert slim(custom(), out, model_check=True) is None and not out.exists()


def test_shape_inference(path):
    model = infer_shapes(classifier().SerializeToString(), data_prop=True)
    assert stated_shapes(model)["target"] == [3] and model.graph.input == classifier().graph.input
    infer_shapes_path(path)
    assert onnx.load(path) == model
    with pytest.raises(InferenceError):
        infer_shapes(mismatched(), strict_mode=True)
    with pytest.warns(ModelWarning, match="MatMul `product`"):
        assert stated_shapes(infer_shapes(mismatched()))["fine"] == ["n", 3]


def test_shape_inference_keeps_references_to_weights_that_were_not_loaded(path):
    onnx.save(classifier(), path, save_as_external_data=True, location="weights")
    model = onnx.load(path, load_external_data=False)
    with pytest.warns(ModelWarning, match="without the model's path"):
        inferred = infer_shapes(model)
    assert stated_shapes(inferred)["columns"] == [8, 64]
    assert list(inferred.graph.initializer) == list(model.graph.initializer)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "powershell"])
def test_completions(shapewright, shell):
    assert "freeze-weights" in shapewright("completions", shell).stdout
