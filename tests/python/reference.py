"""ONNX Runtime as the truth, and our formulas as Python expressions."""

import onnx
import onnxruntime as ort

FUNCTIONS = {"min": min, "max": max, "broadcast": lambda *sizes: next((size for size in sizes if size != 1), 1)}


def session(model):
    """Runs a ModelProto, or the model at a path, exactly as it is written."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def evaluate(formula, sizes):
    """The value of a formula or a condition that we wrote. None if it holds an unknown."""
    if isinstance(formula, int) or formula in sizes:
        return sizes.get(formula, formula)
    try:
        return eval(formula, {"__builtins__": FUNCTIONS}, dict(sizes))
    except NameError:
        return None


def stated_shapes(model):
    """Each declared shape by tensor name, as numbers and formulas. None for an unknown rank."""

    def shape(tensor):
        dims = [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or "unknown" for dim in tensor.shape.dim]
        return dims if tensor.HasField("shape") else None

    return {value.name: shape(value.type.tensor_type) for value in [*model.graph.value_info, *model.graph.output]}
