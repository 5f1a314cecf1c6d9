"""Checks what a tool wrote against ONNX Runtime."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from formulas import evaluate
from models import Arrays

TOLERANCE = 1e-3  # of an output's largest magnitude


def graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


def count_nodes(model: onnx.ModelProto) -> int:
    """Constant nodes do no work, and some tools only turn them into initializers, so they are left out."""
    return sum(node.op_type != "Constant" for graph in graphs(model.graph) for node in graph.node)


def forget_shapes(model: onnx.ModelProto) -> onnx.ModelProto:
    """Leaves only the shapes of the inputs, with an identifier for each free dimension."""
    for graph in graphs(model.graph):
        del graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    for index, value in enumerate(model.graph.input):
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if dim.dim_value <= 0:
                named = re.match("[A-Za-z]", dim.dim_param)
                dim.dim_param = re.sub(r"\W+", "_", dim.dim_param) if named else f"in{index}_{axis}"
    return model


def run(model: onnx.ModelProto, inputs: list[Arrays]) -> list[Arrays]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return [dict(zip(names, session.run(None, feeds), strict=True)) for feeds in inputs]


def same_outputs(path: Path, inputs: list[Arrays], expected: list[Arrays]) -> bool:
    try:
        results = run(onnx.load(path), inputs)
    except Exception:  # noqa: BLE001 - ONNX Runtime's errors share no base class
        return False
    return all(
        name in got
        and (want.shape, want.dtype) == (got[name].shape, got[name].dtype)
        and np.allclose(want, got[name], rtol=0, atol=TOLERANCE * np.abs(want).max() if want.dtype.kind == "f" else 0)
        for wanted, got in zip(expected, results, strict=True)
        for name, want in wanted.items()
    )


@dataclass
class Observation:
    """One run: the size of each input dimension, and the element type and shape of each computed tensor."""

    sizes: dict[str, int]
    tensors: dict[str, tuple[int, tuple[int, ...]]]


def observe(model: onnx.ModelProto, inputs: list[Arrays]) -> list[Observation]:
    """Makes an output of every tensor that the main graph of `model` computes, and runs it."""
    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output if name]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return [
        Observation(
            {
                dim.dim_param: size
                for value in model.graph.input
                for dim, size in zip(value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=True)
                if dim.dim_param
            },
            {name: (onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape) for name, array in arrays.items()},
        )
        for feeds, arrays in zip(inputs, run(model, inputs), strict=True)
    ]


def score_shapes(path: Path, observations: list[Observation]) -> tuple[int, int]:
    """Counts the tensors whose stated type and shape are exact in every run, and those that a run contradicts."""
    graph = onnx.load(path).graph
    stated = {value.name: value.type.tensor_type for value in [*graph.value_info, *graph.output]}
    wrong, unknown = set(), set()
    for seen in observations:
        for name, (element, shape) in seen.tensors.items():
            kind = stated.get(name, onnx.TypeProto.Tensor())
            if not kind.elem_type or not kind.HasField("shape"):
                unknown.add(name)
            elif (kind.elem_type, len(kind.shape.dim)) != (element, len(shape)):
                wrong.add(name)
            else:
                for dim, size in zip(kind.shape.dim, shape, strict=True):
                    claim = dim.dim_value if dim.HasField("dim_value") else evaluate(dim.dim_param, seen.sizes)
                    if claim is None or claim == -1:
                        unknown.add(name)
                    elif claim != size:
                        wrong.add(name)
    return len(observations[0].tensors) - len(wrong | unknown), len(wrong)
