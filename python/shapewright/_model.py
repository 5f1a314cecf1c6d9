"""Shapes as formulas."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ._errors import UsageError
from ._native import Condition, Formula
from ._reports import Diagnostic


class TensorType(NamedTuple):
    """An element type and a shape. Either is None if it is not known, or the value is no tensor."""

    dtype: str | None
    """As NumPy names it: "float32", "int64"."""
    shape: Sequence[int | Formula] | None

    def evaluate(self, sizes: Mapping[str, int]) -> tuple[int | None, ...] | None:
        """The shape at these input sizes, with None for each size that depends on data."""
        if self.shape is None:
            return None
        given = dict(sizes)
        return tuple(size.evaluate(given) if isinstance(size, Formula) else size for size in self.shape)


@dataclass(frozen=True)
class Model:
    """What is known about a model. It holds neither the weights nor an open file."""

    inputs: dict[str, TensorType]
    """The inputs that a caller has to give."""
    outputs: dict[str, TensorType]
    tensors: dict[str, TensorType] = field(repr=False)
    """Every value of the main graph, weights included."""
    requires: list[Condition]
    """The model does not run where one of these is false."""
    assumes: list[Condition]
    """Where one of these is false, the model may run with other shapes than the stated ones."""
    diagnostics: list[Diagnostic]

    def shapes_at(self, sizes: Mapping[str, int]) -> dict[str, tuple[int | None, ...] | None]:
        """Every tensor's shape at these input sizes. Raises `UsageError` where the formulas do not hold."""
        for verb, conditions in (("requires", self.requires), ("assumes", self.assumes)):
            for condition in conditions:
                if condition.holds(dict(sizes)) is False:
                    raise UsageError(f"the node `{condition.node}` {verb} {condition}")
        return {name: tensor.evaluate(sizes) for name, tensor in self.tensors.items()}


@dataclass(frozen=True)
class CustomNode:
    """What a shape rule is told about a node. Its formulas are valid until the rule returns."""

    inputs: list[TensorType | None]
    """None where an operand is left out."""
    values: list[list[int | Formula] | None]
    """For each operand that is a small integer tensor: its elements, flattened, if they are known."""
    attributes: dict[str, Any]
    """Numbers, bytes, NumPy arrays and lists of those. Graphs, types and sparse tensors are None."""
    outputs: int
    """How many results the node has."""


ShapeRule = Callable[[CustomNode], Sequence[tuple[str | None, Sequence[int | Formula | None] | None]]]
"""Gives the type of each result of a custom operator, or raises `ValueError` if the node is invalid.

A result is a `TensorType`, or a pair like it that has None for each size that depends on data.
"""
