"""Operators whose evaluation the standard's own tests barely cover are folded as ONNX Runtime computes them."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from reference import session

RANDOM = np.random.default_rng(0)
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def weights(count):
    return floats(count).tolist()


def ints(values):
    return np.array(values, np.int64)


def words(values):
    return np.array(values, object)


def case(op, *operands, results=1, **attributes):
    return pytest.param(op, operands, results, attributes, id=op)


def trees(prefix, targets, leaf_weights=None):
    """Six trees of one test each, with every kind of comparison. Each leaf votes for every target."""
    modes = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]
    votes = list(itertools.product(range(6), [1, 2], range(targets)))
    return {
        "nodes_treeids": [tree for tree in range(6) for _ in range(3)],
        "nodes_nodeids": [0, 1, 2] * 6,
        "nodes_modes": [mode for name in modes for mode in [f"BRANCH_{name}", "LEAF", "LEAF"]],
        "nodes_featureids": [0, 0, 0, 2, 0, 0] * 3,
        "nodes_values": [0.5, 0.0, 0.0] * 6,
        "nodes_truenodeids": [1, 0, 0] * 6,
        "nodes_falsenodeids": [2, 0, 0] * 6,
        "nodes_missing_value_tracks_true": [1, 0, 0] * 2 + [0, 0, 0] * 4,
        **{
            f"{prefix}_{name}": column
            for name, column in zip(["treeids", "nodeids", "ids"], zip(*votes, strict=True), strict=True)
        },
        f"{prefix}_weights": leaf_weights or weights(len(votes)),
    }


def machine(classes, kernel, calibrated):
    pairs = classes * (classes - 1) // 2
    return {
        "classlabels_ints": list(range(5, 5 + classes)),
        "kernel_type": kernel,
        "kernel_params": [0.3, 0.1, 2.0],
        "vectors_per_class": [2] * classes,
        "support_vectors": weights(6 * classes),
        "coefficients": weights(2 * classes * (classes - 1)),
        "rho": weights(pairs),
        **({"prob_a": weights(pairs), "prob_b": weights(pairs)} if calibrated else {}),
    }


def classical_models():
    x = floats(6, 3)
    edges = np.concatenate([x, np.float32([[0.5] * 3, [np.nan] * 3])])
    for transform in TRANSFORMS:
        linear = {"coefficients": weights(9), "intercepts": weights(3), "post_transform": transform}
        yield case("LinearRegressor", x, targets=3, **linear)
        yield case("LinearClassifier", x, results=2, classlabels_strings=["a", "b", "c"], **linear)
        forest = {"post_transform": transform, "base_values": weights(3), **trees("class", 3)}
        yield case("TreeEnsembleClassifier", edges, results=2, classlabels_int64s=[4, 5, 6], **forest)
    shares = RANDOM.uniform(0, 1 / 6, 12).tolist()
    yield case("LinearClassifier", x, results=2, classlabels_ints=[4, 7], coefficients=weights(3), intercepts=[0.1])
    yield case("TreeEnsembleRegressor", edges, n_targets=1, post_transform="PROBIT", **trees("target", 1, shares))
    for function in ["SUM", "AVERAGE", "MIN", "MAX"]:
        forest = {"aggregate_function": function, "base_values": weights(2), **trees("target", 2)}
        yield case("TreeEnsembleRegressor", edges, n_targets=2, **forest)
    for leaves, transform in [(shares, "NONE"), (None, "NONE"), (None, "LOGISTIC")]:
        for base in [{}, {"base_values": [0.1]}]:
            forest = {"post_transform": transform, **base, **trees("class", 1, leaves)}
            yield case("TreeEnsembleClassifier", edges, results=2, classlabels_int64s=[0, 1], **forest)
            yield case("TreeEnsembleClassifier", edges, results=2, classlabels_strings=["no", "yes"], **forest)
    for classes, kernel, calibrated in itertools.product([2, 4], ["LINEAR", "POLY", "RBF", "SIGMOID"], [False, True]):
        yield case("SVMClassifier", x, results=2, **machine(classes, kernel, calibrated))
    plain = {"kernel_params": [0.3, 0.0, 0.0], "rho": [0.2]}
    yield case("SVMClassifier", x, results=2, classlabels_ints=[1, 2, 3], coefficients=weights(9), **plain)
    yield case("SVMRegressor", x, coefficients=weights(3), **plain)
    for one_class in [0, 1]:
        supports = {"n_supports": 2, "support_vectors": weights(6), "coefficients": weights(2)}
        yield case("SVMRegressor", x, kernel_type="RBF", one_class=one_class, **supports, **plain)


def preprocessors():
    for norm in ["MAX", "L1", "L2"]:
        yield case("Normalizer", np.float32([[1, -4, 2], [0, 0, 0], [-1, -2, -3]]), norm=norm)
    yield case("Scaler", ints([[1, 2], [3, 4]]), offset=[1.0, 2.0], scale=[0.5, 3.0])
    yield case(
        "Imputer", np.float32([[np.nan, 1], [2, np.nan]]), imputed_value_floats=[7.0, 8.0], replaced_value_float=np.nan
    )
    yield case("Imputer", ints([0, 3]), imputed_value_int64s=[7])
    yield case("FeatureVectorizer", floats(2, 3), floats(2, 1), inputdimensions=[2, 3])
    yield case("ArrayFeatureExtractor", floats(4), ints([[3], [0]]))
    yield case("OneHotEncoder", np.float32([1.5, 9, 4]), cats_int64s=[4, 1])
    yield case("CategoryMapper", ints([2, 9]), cats_int64s=[1, 2], cats_strings=["a", "b"])
    yield case("LabelEncoder", np.float32([-0.0, 9]), keys_floats=[0.0, 2.0], values_int64s=[5, 6])


def core_operators():
    yield case("GatherND", floats(2, 3), ints([[0], [-1], [1], [2]]), batch_dims=1)
    yield case("GatherND", floats(2, 3), np.zeros((2, 0), np.int64))
    yield case("GatherElements", floats(3, 4, 2), ints([[[-1], [2]]]), axis=1)
    for reduction in ["add", "mul", "min", "max"]:
        yield case("ScatterND", floats(3, 2), ints([[1], [-2]]), floats(2, 2), reduction=reduction)
    yield case("Compress", floats(2, 3), np.array([True, False, True, True]), axis=1)
    yield case("Unique", ints([[3, 1, 3, 1], [0, 2, 0, 0]]), results=4, axis=1, sorted=0)
    yield case("Unique", words(["b", "", "a", "b"]), results=4)
    yield case("NonZero", np.float32([[-0.0, np.nan], [1, 0]]))
    yield case("OneHot", ints([[0, -1], [5, -4]]), ints(3), np.float32([2, 7]), axis=1)
    yield case("ReverseSequence", floats(3, 3, 2), ints([0, 2, 3]))
    yield case("CenterCropPad", floats(5, 2), ints([2, 5]))
    for centred in [0, 1]:
        boxes, scores = np.abs(floats(2, 12, 4)), floats(2, 2, 12).round()
        yield case("NonMaxSuppression", boxes, scores, ints([3]), np.float32([0.1]), center_point_box=centred)
    for length, inverse, onesided in itertools.product([4, 7], [0, 1], [0, 1]):
        signal = floats(1, length // 2 + 1 if inverse and onesided else 5, 2, 1 if onesided and not inverse else 2)
        yield case("DFT", signal, ints(length), ints(1), inverse=inverse, onesided=onesided)
    yield case("HammingWindow", ints(6), periodic=0)
    yield case("STFT", floats(2, 9, 2), ints(3), floats(4), onesided=0)
    yield case("STFT", floats(2, 12), ints(3), floats(5))
    yield case("STFT", floats(2, 9, 2), ints(3), None, ints(4), onesided=0)
    yield case("MelWeightMatrix", ints(5), ints(32), ints(16000), np.float32(20), np.float32(7600))
    yield case("StringSplit", words([" a  b c", ""]), results=2, maxsplit=1)
    yield case("StringSplit", words([",a,", "b"]), results=2, delimiter=",")
    pool = {"pool_int64s": [1, 2, 1, 2, 2, 2], "ngram_counts": [0, 2], "ngram_indexes": [0, 1, 2, 3]}
    for mode in ["TF", "IDF", "TFIDF"]:
        grams = {"min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 2, "weights": weights(4)}
        yield case("TfIdfVectorizer", ints([[1, 2, 2, 1, 2], [3, 1, 3, 3, 2]]), mode=mode, **grams, **pool)


@pytest.mark.parametrize(
    "op, operands, results, attributes", [*classical_models(), *preprocessors(), *core_operators()]
)
def test_folds_to_what_the_runtime_computes(shapewright, tmp_path, op, operands, results, attributes):
    inputs = ["" if operand is None else f"x{index}" for index, operand in enumerate(operands)]
    outputs = [f"y{index}" for index in range(results)]
    node = helper.make_node(op, inputs, outputs, domain="" if onnx.defs.has(op) else "ai.onnx.ml", **attributes)
    constants = [
        numpy_helper.from_array(np.asarray(value), name) for name, value in zip(inputs, operands, strict=True) if name
    ]
    graph = helper.make_graph([node], op, [], list(map(helper.make_empty_tensor_value_info, outputs)), constants)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(graph, ir_version=10, opset_imports=opsets)
    onnx.save(model, tmp_path / "in.onnx")

    shapewright("simplify", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")

    assert op not in [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node]
    for ours, expected in zip(session(tmp_path / "out.onnx").run(None, {}), session(model).run(None, {}), strict=True):
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5, strict=True)
        else:
            np.testing.assert_array_equal(ours, expected, strict=True)
