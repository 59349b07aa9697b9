"""Checks the ONNX file against the standard, and runs it in onnxruntime."""

from pathlib import Path

import onnx

from shearcast.backends.artifact import Options
from shearcast.backends.onnx import session
from shearcast.conformance.runners import BrokenArtifact, Run
from shearcast.model import Array, Model


def run(folder: Path, options: Options, model: Model, rows: Array) -> Run:
    content = (folder / f"{options.name}.onnx").read_bytes()
    try:
        onnx.checker.check_model(content, full_check=True)
        return Run(session.ENGINE, session.predict(content, rows.astype(options.onnx_input)))
    except Exception as error:  # the errors of onnx and onnxruntime have no other base in common
        reason = str(error).strip().partition("\n")[0]
        raise BrokenArtifact(f"It does not load or run: {reason}") from error
