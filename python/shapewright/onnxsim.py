"""A stand-in for onnxsim: `from shapewright.onnxsim import simplify`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _drop_in, _subject
from ._native import parse_bytes

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["simplify"]

_Shapes = Mapping[str, Sequence[int]] | Mapping[None, Sequence[int]]


def simplify(
    model: _subject.AnyModel,
    check_n: int = 0,
    perform_optimization: bool = True,
    skip_fuse_bn: bool = False,
    overwrite_input_shapes: _Shapes | None = None,
    test_input_shapes: _Shapes | None = None,
    skipped_optimizers: Sequence[str] | None = None,
    skip_constant_folding: bool = False,
    skip_shape_inference: bool = False,
    input_data: Mapping[str, Any] | None = None,
    dynamic_input_shape: bool = False,
    custom_lib: None = None,
    include_subgraph: bool = False,
    unused_output: Sequence[str] | None = None,
    tensor_size_threshold: str = "1.5GB",
    mutable_initializer: bool = False,
    *,
    input_shapes: _Shapes | None = None,
    target_opset_version: int | None = None,
    **unsupported: object,
) -> tuple["ModelProto", bool]:
    """Gives the simplified model, and whether it passed the check. The argument is not changed.

    Args:
        model: An `onnx.ModelProto`, a path or bytes.
        check_n: Compare the result with the original on this many sets of random inputs.
        perform_optimization: If false, only fold constants.
        skip_fuse_bn: Leave batch normalisations as they are.
        overwrite_input_shapes: New shapes for inputs. The key None stands for the only input, and a
            size below 1 leaves its axis as it is.
        test_input_shapes: The shapes of the check's random inputs.
        skipped_optimizers: Passes to leave out, by onnxsim's names or those of our rewrites.
        skip_constant_folding: Compute nothing ahead of time.
        skip_shape_inference: Write no shapes into the result. They are inferred all the same.
        input_data: Arrays for the check, in place of random inputs.
        dynamic_input_shape, include_subgraph: No effect: both are always handled.
        unused_output: Outputs to remove.
        tensor_size_threshold: Lowers the most by which one fold may grow the model.
        mutable_initializer: Keep initializers that are also inputs overridable.
        input_shapes: Both `overwrite_input_shapes` and `test_input_shapes`.
        target_opset_version: Convert the model to this opset, which must be a number.

    Raises:
        shapewright.UsageError: For `custom_lib` and any other option, naming it.
    """
    _drop_in.refuse_options({"custom_lib": custom_lib, **unsupported}, {"custom_lib": None})
    switches = {
        "optimization": not perform_optimization,
        "fuse_bn_into_conv": skip_fuse_bn,
        "constant_folding": skip_constant_folding,
    }
    options = {
        "skip": _drop_in.skipped([*(skipped_optimizers or ()), *(name for name, off in switches.items() if off)]),
        "freeze_weights": not mutable_initializer,
        "drop_outputs": unused_output or (),
        "max_growth": parse_bytes(tensor_size_threshold),
        "opset": target_opset_version,
        "omit_shapes": skip_shape_inference,
    }
    subject = _subject.read(model, _drop_in.sizes(input_shapes or overwrite_input_shapes))
    passed = _drop_in.simplify(subject, options, check_n, input_data or {}, _drop_in.sizes(test_input_shapes))
    return _subject.to_proto(subject), passed
