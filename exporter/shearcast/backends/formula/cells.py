"""A whole model as one spreadsheet formula for each output, where it fits in a cell."""

import re
from collections.abc import Sequence

from xlsxwriter.utility import xl_rowcol_to_cell

from shearcast.backends.excel.limits import MAX_FORMULA_LENGTH, MAX_INPUTS, MAX_NESTING
from shearcast.backends.formula.equations import BREAK, Notation, Section
from shearcast.backends.layers import in_cell, symbols
from shearcast.model import Input, Map, Model
from shearcast.model.numbers import SPREADSHEET

_LONGEST_NAMED_FORMULA = 2_000  # Name Manager's box holds less than a cell does
# Excel takes these for a cell, a constant or a function that the formulas use.
_RESERVED = re.compile(
    r"[a-z]{1,3}\d+|(r\d*)?(c\d*)?|true|false|if|iferror|and|or|max|abs|isnumber|na|ln|exp|tanh", re.I
)


def input_cells(model: Model) -> list[str]:
    return [xl_rowcol_to_cell(1, index) for index in range(len(model.inputs))]


def excel_name(symbol: str) -> str:
    return f"{symbol}_" if _RESERVED.fullmatch(symbol) else symbol


class _Cell(Notation):
    """Writes each value out in full wherever it is used."""

    times = "*"
    space = ""

    def __init__(self, inputs: dict[str, tuple[Input, str]]) -> None:
        self._inputs = inputs
        self.known = {name: cell for name, (_, cell) in inputs.items()}

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def symbol(self, name: str) -> str:
        return self.known[name]

    def filled(self, name: str, fill: float) -> str:
        column, cell = self._inputs[name]
        return f"IF({_missing(column, cell)},{self.number(fill)},{cell})"

    def call(self, function: Map | None, argument: str) -> str:
        return in_cell(function, argument) if function else f"({argument})"


def cell_formulas(model: Model, sections: Sequence[Section]) -> list[str]:
    """A formula for each output. Empty if any is too long or too deep."""
    formulas = [f"={body}" for body in _bodies(model, sections, input_cells(model))]
    return formulas if all(map(_fits, formulas)) else []


def lambdas(model: Model, sections: Sequence[Section]) -> list[str]:
    """The same as functions of the inputs, if Name Manager can take them."""
    names = symbols(model)
    parameters = [excel_name(names[index]) for index in range(len(model.inputs))]
    formulas = [f"=LAMBDA({','.join(parameters)},{body})" for body in _bodies(model, sections, parameters)]
    return formulas if all(_fits(formula, _LONGEST_NAMED_FORMULA) for formula in formulas) else []


def _bodies(model: Model, sections: Sequence[Section], cells: Sequence[str]) -> list[str]:
    names = symbols(model)
    pairs = zip(model.inputs, cells, strict=True)
    notation = _Cell({names[index]: pair for index, pair in enumerate(pairs)})
    for section in sections:
        for name, right in section.equations.items():
            # Cut short, it is still too long, but cannot grow exponentially with the layers.
            notation.known[name] = notation.expression(right).replace(BREAK, "")[:MAX_FORMULA_LENGTH]
    return [_guarded(model, cells, notation.known[names[value]]) for value in model.results]


def _guarded(model: Model, cells: Sequence[str], formula: str) -> str:
    usable = ",".join(map(_usable, model.inputs, cells))
    return f'IFERROR(IF(AND({usable}),{formula},NA()),"check inputs")'


def range_formula(model: Model) -> str | None:
    """Says whether the inputs are in their training ranges."""
    tests = []
    for column, cell in zip(model.inputs, input_cells(model), strict=True):
        inside = _among_codes(column, cell) if column.categories else _between(cell, column.low, column.high)
        tests.append(f"OR({_missing(column, cell)},{inside})" if column.allow_missing else inside)
    verdict = f'IF(AND({",".join(tests)}),"OK","outside the training range")'
    formula = "=" + _guarded(model, input_cells(model), verdict)
    return formula if _fits(formula) else None


def _between(cell: str, low: float, high: float) -> str:
    return f"AND({cell}>={SPREADSHEET.up(low):.14G},{cell}<={SPREADSHEET.down(high):.14G})"


def _among_codes(column: Input, cell: str) -> str:
    return f"OR({','.join(f'{cell}={code}' for code in column.categories.values())})"


def _missing(column: Input, cell: str) -> str:
    blank = f'{cell}=""'
    return f"OR({blank},{_between(cell, *column.missing_band)})" if column.missing_band else blank


def _usable(column: Input, cell: str) -> str:
    tests = [f"ISNUMBER({cell})"]
    if column.categories:
        tests.append(_among_codes(column, cell))
    if column.floor is not None:
        tests.append(f"{cell}>{SPREADSHEET.down(column.floor):.14G}")
    test = f"AND({','.join(tests)})" if len(tests) > 1 else tests[0]
    return f"OR({_missing(column, cell)},{test})" if column.allow_missing else test


def _fits(formula: str, length: int = MAX_FORMULA_LENGTH) -> bool:
    if len(formula) > length:
        return False
    arguments: list[int] = []  # of each bracket that is open
    for mark in re.findall("[(),]", formula):
        if mark == "(":
            arguments.append(1)
        elif mark == ")":
            arguments.pop()
        else:
            arguments[-1] += 1
        if len(arguments) > MAX_NESTING or max(arguments, default=0) > MAX_INPUTS:
            return False
    return True
