"""Recalculate the delivered workbook with formualizer.

The probes go through the table in batches, so each meets only one of its rows. That proves every row, and
the Sample sheet, because their formulas are first shown to be the same.
"""

import re
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import formualizer
import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from shearcast.backends.artifact import Options
from shearcast.backends.excel import names
from shearcast.backends.excel.package import calculated
from shearcast.conformance.runners import BrokenArtifact, Run
from shearcast.model import Array, Input, Model, Status

Cells = list[list[Any]]

_REFERENCE = re.compile(r"\w+!\$?[A-Z]+\$?\d+(:\$?[A-Z]+\$?\d+)?")
_SAMPLE_SHEET_ROWS = 40


def run(folder: Path, options: Options, model: Model, rows: Array) -> Run:
    try:
        workbook = _Workbook((folder / f"{options.name}.xlsx").read_bytes())
        _compare_formulas(workbook, model)
        typed = [list(map(_typed, model.inputs, row)) for row in rows.tolist()]
        results = _through_table(workbook, model, typed)
        _compare_sample_sheet(workbook, model, typed, results)
    except (OSError, RuntimeError, ValueError, formualizer.ExcelEvaluationError) as error:
        raise BrokenArtifact(f"The workbook cannot be recalculated: {error}") from error
    if names.RULES_INTACT in workbook.areas and workbook.values(names.RULES_INTACT) != [[names.PASS]]:
        raise BrokenArtifact("A condition in the table of rules was changed: its checksum fails.")
    values, bounds = np.split(results[:, :-1], [len(model.outputs)], axis=1)
    lower, upper = np.full((2, *values.shape), np.nan)
    lower[:, _with_interval(model)], upper[:, _with_interval(model)] = bounds[:, 0::2], bounds[:, 1::2]
    return Run(f"formualizer {version('formualizer')}", values, results[:, -1].astype(int), (lower, upper))


class _Workbook:
    def __init__(self, content: bytes) -> None:
        self.engine = calculated(content)
        self.areas = {name["name"]: name for name in self.engine.get_named_ranges() if "start_row" in name}

    def area(self, name: str) -> formualizer.RangeAddress:
        if name not in self.areas:
            raise BrokenArtifact(f"The workbook has no range named {name}.")
        keys = ("sheet", "start_row", "start_col", "end_row", "end_col")
        return formualizer.RangeAddress(*(self.areas[name][key] for key in keys))

    def values(self, name: str) -> Cells:
        return self.engine.sheet(self.area(name).sheet).get_values(self.area(name))

    def formulas(self, name: str) -> list[list[str]]:
        return self.engine.sheet(self.area(name).sheet).get_formulas(self.area(name))

    def address(self, name: str, row: int, column: int) -> str:
        area = self.area(name)
        return f"{area.sheet}!{xl_rowcol_to_cell(area.start_row - 1 + row, area.start_col - 1 + column)}"


def _with_interval(model: Model) -> list[int]:
    return [index for index, output in enumerate(model.outputs) if output.interval]


def _result_names(model: Model) -> list[str]:
    return [names.OUTPUTS, *([names.BOUNDS] if _with_interval(model) else []), names.STATUS]


def _typed(column: Input, value: float) -> Any:
    """A cell holds no infinity, so text and an error stand for it."""
    if np.isinf(value):
        return "n/a" if value > 0 else formualizer.LiteralValue.error("Div", None)
    return names.as_typed(column, value)


def _compare_formulas(workbook: _Workbook, model: Model) -> None:
    """Every sample's formulas must be the same but for the number of its own row."""
    table_rows = len(workbook.formulas(names.STATUS))
    for name in [names.WORKING, names.ENTRIES, *_result_names(model)]:
        formulas, first = workbook.formulas(name), workbook.area(name).start_row
        lines = [
            re.sub(rf"(?<=[A-Z]){row}\b", "\0", "\n".join(cells)) for row, cells in enumerate(formulas, first)
        ]
        # Working's first row fetches from the Sample sheet, and its last rows from Check.
        compared = range(1, 1 + table_rows) if name == names.ENTRIES else range(len(lines))
        usual = Counter(lines[row] for row in compared).most_common(1)[0][0].split("\n")
        for row in compared:
            _require_same(workbook, name, row, lines[row].split("\n"), usual)

    fetches = [[_shape(formula) for formula in row] for row in workbook.formulas(names.ENTRIES)[:2]]
    _require_same(workbook, names.ENTRIES, 0, *fetches)
    for name in _result_names(model):
        link = _shape(workbook.formulas(name)[0][0])
        for row, cells in enumerate(workbook.formulas(names.SAMPLE + name)):
            if name != names.BOUNDS or row in _with_interval(model):
                _require_same(
                    workbook, names.SAMPLE + name, row, list(map(_shape, cells)), [link] * len(cells)
                )


def _shape(formula: str) -> str:
    """A formula without its references to other sheets. Only running it can show those to be right."""
    return _REFERENCE.sub("\0", formula)


def _require_same(
    workbook: _Workbook, name: str, row: int, found: Sequence[str], usual: Sequence[str]
) -> None:
    for column, (formula, expected) in enumerate(zip(found, usual, strict=False)):
        if formula != expected:
            held = workbook.formulas(name)[row][column] or "no formula"
            raise BrokenArtifact(
                f"{workbook.address(name, row, column)} differs from the same cell for other samples: "
                f"it holds {held[:200]}."
            )


def _through_table(workbook: _Workbook, model: Model, typed: Cells) -> Array:
    """For each row: the outputs, the bounds, and the status."""
    area = workbook.area(names.INPUTS)
    size = area.end_row - area.start_row + 1
    results = []
    for start in range(0, len(typed), size):
        # The name, just before the inputs, marks a row as in use even when every input is missing.
        batch = [["probe", *row] for row in typed[start : start + size]]
        workbook.engine.set_values_batch(area.sheet, area.start_row, area.start_col - 1, batch)
        workbook.engine.evaluate_all()
        parts = [workbook.values(name)[: len(batch)] for name in _result_names(model)]
        results += [_numbers([cell for part in row for cell in part]) for row in zip(*parts, strict=True)]
    return np.array(results)


def _compare_sample_sheet(workbook: _Workbook, model: Model, typed: Cells, results: Array) -> None:
    area = workbook.area(names.SAMPLE + names.INPUTS)
    workbook.engine.set_value(area.sheet, area.start_row - 1, area.start_col, "probe")
    slack = 1e-9 * min(1.0, *(output.magnitude for output in model.outputs))
    one_per_status = np.unique(results[:, -1], return_index=True)[1]
    spread = np.linspace(0, len(typed) - 1, _SAMPLE_SHEET_ROWS).astype(int)
    for row in np.union1d(one_per_status, spread):
        workbook.engine.set_values_batch(
            area.sheet, area.start_row, area.start_col, [[x] for x in typed[row]]
        )
        workbook.engine.evaluate_all()
        parts = {name: workbook.values(names.SAMPLE + name) for name in _result_names(model)}
        if names.BOUNDS in parts:
            parts[names.BOUNDS] = [parts[names.BOUNDS][index] for index in _with_interval(model)]
        found = _numbers([cell for part in parts.values() for line in part for cell in line])
        if not np.allclose(found, results[row], rtol=1e-9, atol=slack, equal_nan=True):
            raise BrokenArtifact(
                f"For the inputs {typed[row]} the Sample sheet gives {found[:-1]} with status {found[-1]}, "
                f"but the table gives {results[row, :-1].tolist()} with status {results[row, -1]:g}."
            )


def _numbers(cells: list[Any]) -> list[float]:
    """Results followed by a status in words, as numbers. Words that are no status give -1."""
    *results, words = cells
    starts = {names.IN_RANGE: Status.OK, names.OUTSIDE: Status.OUTSIDE, names.REFUSED: Status.REFUSED}
    status = next((int(code) for start, code in starts.items() if str(words).startswith(start)), -1)
    return [*(cell if type(cell) in (float, int) else np.nan for cell in results), status]
