"""What calls report. The dicts have the fields that the command prints with `--json`."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict


class Label(TypedDict):
    """A remark on one operand of a node."""

    operand: int
    text: str


class Diagnostic(TypedDict):
    """Something that is wrong with a model. Only a model in text form has lines and columns."""

    severity: Literal["error", "warning"]
    message: str
    node: str | None
    line: int | None
    column: int | None
    labels: list[Label]
    notes: list[str]


class TensorReport(TypedDict):
    """A tensor, with its formulas as text."""

    name: str
    type: str
    element: str | None
    shape: list[int | str] | None


class Requirement(TypedDict):
    """A condition on input sizes without which `node` fails."""

    condition: str
    node: str


class Assumption(Requirement):
    """A condition that the stated shapes rest on."""

    reason: str


class CheckReport(TypedDict):
    """What `check` found in a valid model."""

    valid: bool
    diagnostics: list[Diagnostic]
    inputs: list[TensorReport]
    outputs: list[TensorReport]
    requires: list[Requirement]
    only_sizes: list[dict[str, Any]]
    assumes: list[Assumption]


class SimplifyReport(TypedDict):
    """What `simplify` did. `nodes` and `operators` have the keys "before" and "after"."""

    nodes: dict[str, int]
    operators: dict[str, dict[str, int]]
    rewrites: dict[str, int]
    stopped_after: str | None
    comparison: dict[str, Any] | None
    remarks: list[str]
    assumes: list[Assumption]


class OutputError(TypedDict):
    """How far an output is from that of the float model. A figure that is not finite is None."""

    name: str
    largest: float | None
    relative: float | None


class QuantizeReport(TypedDict):
    """How many tensors `quantize` has quantised, and the error on the samples or on a random input."""

    weights: int
    biases: int
    activations: int
    samples: int
    errors: list[OutputError]
    remarks: list[str]


@dataclass(frozen=True)
class Comparison:
    """The outcome of `compare`. It is true only if every trial ran and the outputs matched."""

    verdict: Literal["same", "different", "not compared"]
    reason: str | None
    """Why the models were not compared."""
    failure: str | None
    """Why it is not a pass, as a sentence."""
    tolerance: float
    trials: list[dict[str, Any]]
    """For each: the inputs, the difference in each output, and the first tensor that diverges."""

    def __bool__(self) -> bool:
        return self.verdict == "same"
