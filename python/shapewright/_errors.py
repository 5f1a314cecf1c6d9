"""Exceptions and warnings."""

from collections.abc import Sequence

from ._reports import Comparison, Diagnostic


class Error(Exception):
    """The base of every error. `diagnostics` has all that was found, warnings included."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


class FileError(Error):
    """A model could not be read or written, or it is not ONNX."""


class InvalidModelError(Error):
    """The model breaks a rule of ONNX, or one of its nodes failed when it was run."""


class UsageError(Error, ValueError):
    """An argument does not fit the model, or an option is not supported."""


class VerificationError(Error):
    """The simplified model was not shown to give the original's outputs. Nothing was written."""

    comparison: Comparison


class InternalError(Error):
    """A result failed its own verification, which is a fault in shapewright."""


class ModelWarning(UserWarning):
    """Something is wrong with a model that does not stop the call, such as a stale annotation."""
