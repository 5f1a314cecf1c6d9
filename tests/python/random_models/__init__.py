"""Random valid models with dynamic sizes, made of what exporters emit and rewrites match.

SHAPEWRIGHT_SEEDS picks the models: `500` for the first 500, or `500:600`.
"""

import copy
import os
import random

import numpy as np
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from reference import session

from . import arithmetic, control, idioms, layers, movement  # noqa: F401 (they register their steps)
from .builder import SAMPLES, Builder

RUNTIME_ERRORS = (errors.Fail, errors.InvalidArgument, errors.RuntimeException)


def seeds(default):
    return range(*map(int, os.environ.get("SHAPEWRIGHT_SEEDS", str(default)).split(":")))


def generate(seed):
    return Builder(seed).model()


def guard_joins(nodes):
    """Makes each Concat fail on an empty part that does not fit, for which ONNX Runtime may return stale memory."""

    def emit(op, *inputs, **attributes):
        nodes.append(helper.make_node(op, inputs, [f"guard_{join.output[0]}_{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(values):
        return emit("Constant", value=numpy_helper.from_array(np.array(values, np.int64)))

    for join in list(nodes):
        for attribute in join.attribute:
            guard_joins(attribute.g.node)
        if join.op_type == "Concat":
            axis, zero = constant([join.attribute[0].i]), constant([0])
            first, *others = (emit("ScatterElements", emit("Shape", part), axis, zero) for part in join.input)
            for other in others:
                emit("Gather", zero, emit("Abs", emit("Sub", first, other)))


def runs(model, seed):
    """Yields the sizes, inputs and outputs of each trial on which `model` works. Sizes of 0 and 1 are common."""
    guarded = copy.deepcopy(model)
    for body in [guarded.graph, *guarded.functions]:
        guard_joins(body.node)
    runtime = session(guarded)
    rng, values = random.Random(seed), np.random.default_rng(seed)
    usual = [dict(zip(SAMPLES, sizes, strict=True)) for sizes in zip(*SAMPLES.values(), strict=True)]
    edges = [{**usual[0], name: size} for name in SAMPLES for size in (0, 1)]
    mixed = [{name: rng.choice([0, 1, 1, 2, 3, 4]) for name in SAMPLES} for _ in range(6)]
    scans = b"num_scan_inputs" in model.SerializeToString()
    for sizes in usual + edges + mixed:
        if scans and 0 in sizes.values():
            continue
        inputs = {}
        for declared in model.graph.input:
            shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in declared.type.tensor_type.shape.dim]
            inputs[declared.name] = np.asarray(values.integers(-16, 17, shape) / 8, np.float32)
        try:
            outputs = runtime.run(None, inputs)
        except RUNTIME_ERRORS:
            continue
        yield sizes, inputs, outputs
