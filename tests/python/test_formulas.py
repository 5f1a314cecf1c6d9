"""The formulas and requirements of random models, against every tensor that ONNX Runtime computes."""

import json

import onnx
import pytest
from random_models import generate, runs, seeds
from reference import evaluate


@pytest.mark.parametrize("seed", seeds(120))
def test_formulas_hold_wherever_the_model_runs(shapewright, tmp_path, seed):
    model, path = generate(seed), tmp_path / "model.onnx"
    onnx.save(model, path)
    report, checked = (json.loads(shapewright(command, "--json", path).stdout) for command in ("infer", "check"))
    tensors = [tensor for tensor in report["tensors"] if tensor.get("shape") is not None]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=tensor["name"]) for tensor in report["tensors"])

    trials = list(runs(model, seed))
    assert trials
    for sizes, _, outputs in trials:
        # An assumption about an unknown may be violated too.
        if not all(evaluate(assumed["condition"], sizes) for assumed in report["assumes"]):
            continue
        for required in checked["requires"]:
            assert evaluate(required["condition"], sizes), (required, sizes)
        actual = dict(zip((output.name for output in model.graph.output), outputs, strict=True))
        for tensor in tensors:
            stated, array = [evaluate(size, sizes) for size in tensor["shape"]], actual[tensor["name"]]
            assert len(stated) == array.ndim, (tensor, sizes, array.shape)
            assert all(a in (None, b) for a, b in zip(stated, array.shape, strict=True)), (tensor, sizes, array.shape)
