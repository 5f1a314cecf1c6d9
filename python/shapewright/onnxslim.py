"""A stand-in for onnxslim: `from shapewright.onnxslim import slim`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _drop_in, _subject
from ._errors import UsageError
from ._native import parse_shape

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["slim"]

_DEFAULTS = {"dtype": None, "inspect": False, "dump_to_disk": False, "verbose": False}


def slim(
    model: _subject.AnyModel,
    output_model: _subject.StrPath | None = None,
    *,
    input_shapes: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    model_check: bool = False,
    model_check_inputs: Sequence[str] | None = None,
    save_as_external_data: bool = False,
    no_shape_infer: bool = False,
    skip_optimizations: Sequence[str] | None = None,
    skip_fusion_patterns: Sequence[str] | None = None,
    size_threshold: int | None = None,
    **unsupported: object,
) -> "ModelProto | None":
    """Gives the simplified model, or None if it was written to `output_model` or failed the check.

    Args:
        model: An `onnx.ModelProto`, a path or bytes. It is not changed.
        output_model: The file to write.
        input_shapes: New shapes for inputs, such as `["image:1,3,224,224"]`. A size below 1 leaves
            its axis as it is.
        inputs: Cut the model: make these tensors its inputs.
        outputs: Cut the model: make these tensors its outputs.
        model_check: Compare the result with the original. A failure is a warning, and nothing is written.
        model_check_inputs: For the check, as `"image:1,3,224,224"` or `"image:data.npy"`.
        save_as_external_data: Put the weights into a data file beside `output_model`.
        no_shape_infer: Write no shapes into the result. They are inferred all the same.
        skip_optimizations, skip_fusion_patterns: What to leave out, by onnxslim's names or ours.
        size_threshold: Lowers the most bytes by which one fold may grow the model.

    Raises:
        shapewright.UsageError: For any other option, naming it.
    """
    _drop_in.refuse_options(unsupported, _DEFAULTS)
    if isinstance(model, list):
        raise UsageError("shapewright does not support a list of models; `shapewright.compare` takes two")
    for option, names in (("inputs", inputs), ("outputs", outputs)):
        if any(name.endswith((":fp16", ":fp32", ":int32", ":bool")) for name in names or ()):
            raise UsageError(f"shapewright does not support an element type in `{option}`")
    options = {
        "skip": _drop_in.skipped([*(skip_optimizations or ()), *(skip_fusion_patterns or ())]),
        "freeze_weights": True,
        "inputs": inputs or (),
        "outputs": outputs or (),
        "max_growth": int(size_threshold) if size_threshold else None,
        "omit_shapes": no_shape_infer,
    }
    arrays, shapes = {}, []
    for entry in model_check_inputs or ():
        if entry.endswith(".npy"):
            import numpy

            name, _, path = entry.rpartition(":")
            arrays[name] = numpy.load(path)
        else:
            shapes.append(parse_shape(entry))
    subject = _subject.read(model, _drop_in.sizes(dict(map(parse_shape, input_shapes or ()))))
    if not _drop_in.simplify(subject, options, int(model_check), arrays, _drop_in.sizes(dict(shapes))):
        return None
    if not output_model:
        return _subject.to_proto(subject)
    subject.save(output_model, save_as_external_data)
    return None
