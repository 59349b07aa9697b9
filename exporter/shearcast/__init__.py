"""Train soil shear-strength models and compile them to verified C, Python, Excel and ONNX."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shearcast.errors import ShearcastError

if TYPE_CHECKING:
    from shearcast.bundle import export, verify
    from shearcast.conversion import convert
    from shearcast.model import Model, load

__version__ = "0.1.0"
__all__ = ["Model", "ShearcastError", "convert", "export", "load", "verify"]

# Imported on first use, so that the command line starts without numpy.
_HOMES = {
    "Model": "model",
    "load": "model",
    "convert": "conversion",
    "export": "bundle",
    "verify": "bundle",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shearcast' has no attribute {name!r}")
    return getattr(import_module(f"shearcast.{_HOMES[name]}"), name)
