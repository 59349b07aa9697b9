"""Runs the Python module in an interpreter that sees only the standard library."""

import json
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from shearcast.backends.artifact import Options
from shearcast.conformance.runners import BrokenArtifact, Run
from shearcast.files import data_folder
from shearcast.model import Array, Input, Model, Status

SECONDS_TO_START = 60.0
SECONDS_PER_ROW = 0.05


def run(folder: Path, options: Options, model: Model, rows: Array) -> Run:
    columns = [_as_typed(column, x) for column, x in zip(model.inputs, rows.T, strict=True)]
    answers = _call(folder / f"{options.name}.py", list(zip(*columns, strict=True)))
    width = len(model.outputs)
    values, bounds = np.full((len(rows), width), np.nan), np.full((len(rows), width, 2), np.nan)
    status = np.full(len(rows), Status.REFUSED, dtype=np.int8)
    try:
        for row, answer in enumerate(answers):
            if answer is not None:
                outputs, status[row], intervals = answer
                values[row] = np.reshape(outputs, width)
                if intervals is not None:
                    bounds[row] = intervals if width == 1 else [pair or [np.nan] * 2 for pair in intervals]
    except (TypeError, ValueError) as error:
        raise BrokenArtifact(f"It does not return a number for each output ({error}).") from error
    return Run(f"Python {platform.python_version()}", values, status, (bounds[..., 0], bounds[..., 1]))


def _as_typed(column: Input, values: Array) -> list[Any]:
    """The arguments a user would pass: a category by its label."""
    if not column.categories:
        return values.tolist()
    labels = {code: label for label, code in column.categories.items()}
    unknown = max(column.categories, key=len) + "?"
    is_gap = np.isnan(values) | column.is_sentinel(values)
    return [labels.get(x, x if gap else unknown) for x, gap in zip(values.tolist(), is_gap, strict=True)]


def _call(path: Path, rows: list[tuple[Any, ...]]) -> list[Any]:
    driver = data_folder("templates") / "python" / "drive.py"
    limit = SECONDS_TO_START + SECONDS_PER_ROW * len(rows)
    try:
        finished = subprocess.run(
            [sys.executable, "-I", "-S", "-B", driver, path],
            input=json.dumps(rows).encode(),
            capture_output=True,
            timeout=limit,
        )
    except subprocess.TimeoutExpired as error:
        raise BrokenArtifact(f"It did not finish within {limit:.0f} s.") from error
    if finished.returncode or not finished.stdout:
        last_line = finished.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BrokenArtifact(f"It stopped early: {last_line or f'exit code {finished.returncode}'}")
    return json.loads(finished.stdout)
