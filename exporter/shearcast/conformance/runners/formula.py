"""Evaluate the printed text: the Markdown equations, the LaTeX, and the spreadsheet formulas.

The Markdown's answers are judged. The other forms print the same constants, so they must give the same.
"""

import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import formualizer
import numpy as np
from xlsxwriter.utility import xl_col_to_name

from shearcast.backends.artifact import Options
from shearcast.backends.excel.package import one_thread
from shearcast.backends.layers import symbols
from shearcast.conformance.runners import BrokenArtifact, Run
from shearcast.conformance.runners.arithmetic import work_through
from shearcast.model import Array, Model, Status
from shearcast.model.sampling import in_domain

_SHARE_OF_TOLERANCE = 0.01
_LAMBDA_ROWS = 50  # formualizer runs a LAMBDA far more slowly than the same formula in a cell
_STATUS = {"OK": Status.OK, "outside the training range": Status.OUTSIDE, "check inputs": Status.REFUSED}


def run(folder: Path, options: Options, model: Model, rows: Array) -> Run:
    try:
        markdown, tex = ((folder / f"{options.name}.{end}").read_text("utf-8") for end in ("md", "tex"))
    except (OSError, UnicodeError) as error:
        raise BrokenArtifact(f"Cannot read the equations: {error}") from error
    equations = [line for block in _blocks(markdown, "text") for line in re.split(r"\n(?=\S)", block)]
    results = _results(equations, model, rows)
    _require_same("The LaTeX", _results(list(_latex_equations(tex)), model, rows), results, model, rows)
    engine, status = "the printed text", None
    if formulas := _blocks(markdown, "excel"):
        status = _check_cells(formulas, results[0], model, rows)
        engine += f", and formualizer {version('formualizer')}"
    return Run(engine, results[0], status, (results[1], results[2]))


def _blocks(markdown: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)\n```$", markdown, re.MULTILINE | re.DOTALL)


def _results(equations: list[str], model: Model, rows: Array) -> Array:
    """[predictions, lower bounds, upper bounds], each [rows, outputs]."""
    # Equations cannot refuse. As a reader would, go by the table of variables for what may be put in.
    names = symbols(model)
    known = {
        names[index]: np.where(column.is_sentinel(values), np.nan, values)
        for index, (column, values) in enumerate(zip(model.inputs, rows.T, strict=True))
    }
    work_through(equations, known)
    results = np.full((3, len(rows), len(model.outputs)), np.nan)
    for side, suffix in enumerate(["", ".lower", ".upper"]):
        for index, value in enumerate(model.results):
            results[side, :, index] = known.get(names[value] + suffix, np.nan)
    refused = (model.input_status(rows) == Status.REFUSED).any(axis=1) | np.isinf(results[0]).any(axis=1)
    results[:, refused] = np.nan
    return results


def _latex_equations(tex: str) -> Iterator[str]:
    """Each displayed equation, in the Markdown's notation. A matrix equation gives one for each row."""
    tex = re.sub(r"(?<!\\)%.*", "", tex)
    for lines, matrices in re.findall(
        r"\\begin{align\*}(.*?)\\end{align\*}|\\\[\\fitted{(.*?)}\\\]", tex, re.S
    ):
        text = re.sub(r"\\(?:mathrm|operatorname){(.*?)}", r"\1", lines or matrices).replace(r"\_", "_")
        text = re.sub(r" \\times 10\^{(-?\d+)}", r"e\1", text)
        text = re.sub(r"\^{(\d+)}", r"^\1", text).replace(r"\times", "×")
        text = re.sub(r"\\\\\s*&\\quad|\\left|\\right", "", text)
        yield from text.replace("&=", "=").split(r"\\") if lines else _matrix_rows(text)


def _matrix_rows(text: str) -> Iterator[str]:
    parts = re.split(r"\\(?:begin|end){bmatrix}", text)
    try:
        _, names, opening, weights, between, values, sign, biases, closing = parts
        for name, row, bias in zip(*(part.split(r"\\") for part in (names, weights, biases)), strict=True):
            products = zip(row.split("&"), values.split(r"\\"), strict=True)
            total = " + ".join(f"({weight}) × {between}{value}" for weight, value in products)
            yield f"{name}{opening}{total}{sign}({bias}){closing}"
    except ValueError as error:
        raise BrokenArtifact("The LaTeX has a matrix equation whose shapes do not match.") from error


def _check_cells(formulas: list[str], expected: Array, model: Model, rows: Array) -> Array | None:
    """Compare each output's formula and LAMBDA with the equations. Gives what the range formula says."""
    lambdas = [formula for formula in formulas if formula.startswith("=LAMBDA(")]
    plain, count = [formula for formula in formulas if formula not in lambdas], len(model.outputs)
    found = _fill_down(plain, rows)
    _require_same("The cell formula", _numbers(found[:count]), expected[None], model, rows)
    if lambdas:
        cells = ",".join(f"{xl_col_to_name(index)}2" for index in range(len(model.inputs)))
        called = [f"=LET(shearcast.model,{formula[1:]},shearcast.model({cells}))" for formula in lambdas]
        some = slice(None, None, 1 + len(rows) // _LAMBDA_ROWS)
        values = _numbers(_fill_down(called, rows[some]))
        _require_same("The LAMBDA", values, expected[None, some], model, rows[some])
    if len(plain) <= count:
        return None
    status = np.array([_STATUS.get(str(words), -1) for words in found[count]])
    overflows = np.isnan(expected).any(axis=1) & (model.input_status(rows) != Status.REFUSED).all(axis=1)
    return np.where(overflows, Status.REFUSED, status)


def _numbers(columns: list[list[Any]]) -> Array:
    return np.array([[x if type(x) is float else np.nan for x in column] for column in columns]).T[None]


def _fill_down(formulas: list[str], rows: Array) -> list[list[Any]]:
    """What each formula gives for each row, put in row 2. A cell holds no infinity, so text stands for it."""
    workbook, width = formualizer.Workbook(config=one_thread()), rows.shape[1]
    workbook.add_sheet("Sheet")
    targets = [("Sheet", 2, width + 1 + index) for index in range(len(formulas))]
    try:
        for target, formula in zip(targets, formulas, strict=True):
            workbook.set_formula(*target, formula)
        found = []
        for row in rows.tolist():
            typed = [None if np.isnan(x) else "n/a" if np.isinf(x) else x for x in row]
            workbook.set_values_batch("Sheet", 2, 1, [typed])
            workbook.evaluate_all()
            found.append([workbook.get_value(*target) for target in targets])
    except (RuntimeError, formualizer.ExcelEvaluationError) as error:
        raise BrokenArtifact(f"A spreadsheet formula cannot be calculated: {error}") from error
    return [list(column) for column in zip(*found, strict=True)]


def _require_same(what: str, found: Array, expected: Array, model: Model, rows: Array) -> None:
    if found.shape != expected.shape:
        raise BrokenArtifact(f"{what} is missing for an output.")
    differs = (model.error_share(found, expected) > _SHARE_OF_TOLERANCE) & ~(
        np.isnan(found) & np.isnan(expected)
    )
    # Far beyond the training range a spreadsheet may overflow where the equations do not.
    differs &= ~(np.isnan(found) & ~in_domain(model, rows)[:, None])
    if differs.any():
        place = tuple(np.argwhere(differs)[0])
        raise BrokenArtifact(
            f"For the inputs {rows[place[1]].tolist()}, {what[0].lower()}{what[1:]} gives {found[place]:.9g} "
            f"but the Markdown's equations give {expected[place]:.9g}."
        )
