"""The formats. Each has a module of its name here, and one in conformance/runners."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from shearcast.backends.artifact import Artifact, Options
from shearcast.model import Model
from shearcast.model.numbers import FLOAT32, FLOAT64, SPREADSHEET, Grid


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    suffix: str
    grid: Callable[[Options], Grid]
    """The values its inputs can hold."""

    def main_file(self, options: Options) -> str:
        return f"{self.name}/{options.name}{self.suffix}"

    def generate(self, model: Model, options: Options) -> Artifact:
        return import_module(f"shearcast.backends.{self.name}").generate(model, options)


FORMATS = {
    format_.name: format_
    for format_ in [
        Format("c", "C", ".c", lambda options: FLOAT32),
        Format("python", "Python", ".py", lambda options: FLOAT64),
        Format("excel", "workbook", ".xlsx", lambda options: SPREADSHEET),
        Format(
            "onnx", "ONNX", ".onnx", lambda options: FLOAT64 if options.onnx_input == "float64" else FLOAT32
        ),
        Format("formula", "formula", ".md", lambda options: SPREADSHEET),
    ]
}
DEFAULT_FORMATS = ("c", "python", "excel", "onnx")
