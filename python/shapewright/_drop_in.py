"""What the drop-in modules share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _subject
from ._errors import UsageError
from ._native import Subject, rewrites_of_pass

if TYPE_CHECKING:
    from ._native import Sizes


def refuse_options(given: Mapping[str, object], defaults: Mapping[str, object]) -> None:
    """Raises for each option, unless it is one of the original's and left at its default there."""
    for name, value in given.items():
        if name not in defaults or value != defaults[name]:
            raise UsageError(f"shapewright does not support the option `{name}`")


def sizes(shapes: Mapping[Any, Sequence[int]] | None) -> "Sizes":
    """The name None stands for the only input, and a size below 1 leaves its axis as it is."""
    return _subject.sizes(
        {name or "": [size if size > 0 else ... for size in shape] for name, shape in (shapes or {}).items()}
    )


def skipped(passes: Iterable[str]) -> list[str]:
    return [rewrite for name in passes for rewrite in rewrites_of_pass(name)]


def simplify(subject: Subject, options: dict[str, Any], trials: int, inputs: Mapping[str, Any], at: "Sizes") -> bool:
    """Says whether the check passed, if one was asked for, and warns of the reason if it did not."""
    done = subject.simplify(options, ({"trials": trials, "inputs": dict(inputs)}, at) if trials else None)
    failure = (done["comparison"] or {}).get("failure")
    if failure:
        _subject.warn(failure)
    return not failure
