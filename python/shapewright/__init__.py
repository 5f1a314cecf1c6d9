"""Verifies ONNX models, gives every tensor a shape formula, and simplifies them.

Each function takes a path, bytes or an `onnx.ModelProto`, and never changes it.
"""

# The command imports this module too, so nothing is imported until it is used, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_") and name not in ("__all__", "__version__"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _api, _native

        names = globals()
        names.update({public: getattr(_api, public) for public in _api.__all__})
        names.update(__all__=_api.__all__, __version__=_native.VERSION)
        names.pop("__getattr__", None)
        return getattr(__import__(__name__), name)

    def __dir__() -> list[str]:
        return [*__import__(__name__).__all__, "__version__"]
