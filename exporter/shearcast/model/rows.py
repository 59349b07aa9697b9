"""A user's rows, as an array or a DataFrame, to the float64 matrix a model reads."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from shearcast.errors import ShearcastError
from shearcast.model.arrays import Array
from shearcast.model.columns import Input, split_unit

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")


def as_matrix(rows: Any, inputs: Sequence[Input]) -> Array:
    """DataFrame columns are matched by name, array columns by position. Labels become their codes."""
    if hasattr(rows, "columns"):
        columns = [np.asarray(rows[_heading_for(column, rows.columns)]) for column in inputs]
    else:
        table = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
        if table.shape == (len(inputs),):
            table = table[None, :]
        if table.ndim != 2 or table.shape[1] != len(inputs):
            names = ", ".join(column.name for column in inputs)
            raise ShearcastError(f"Expected rows of {len(inputs)} values ({names}), got shape {table.shape}.")
        if table.dtype == np.float64 and not any(map(_renumbered, inputs)):
            return table
        columns = list(table.T)
    return np.column_stack([_numbers(cells, column) for cells, column in zip(columns, inputs, strict=True)])


def _heading_for(column: Input, headings: Sequence[Any]) -> Any:
    found = [h for h in headings if str(h) == column.heading] or [
        h for h in headings if split_unit(str(h))[0] == column.name
    ]
    if len(found) != 1:
        have = ", ".join(map(str, headings))
        raise ShearcastError(f"The rows need exactly one column named {column.name!r}. They have: {have}.")
    unit = split_unit(str(found[0]))[1]
    if unit and column.unit and unit != column.unit:
        raise ShearcastError(f"Column {column.name!r} is in {unit}, but the model needs {column.unit}.")
    return found[0]


def _numbers(cells: Array, column: Input) -> Array:
    if cells.dtype.kind in "biuf":
        values = cells.astype(float)
    else:
        values = np.array([_number(cell, column, row) for row, cell in enumerate(cells)], dtype=float)
    for label, code in _renumbered(column).items():
        values[values == label] = code
    return values


def _renumbered(column: Input) -> dict[float, int]:
    """The labels that are numbers but cannot be codes, such as -1 or 0.5, with their codes."""
    numbers = {float(label): code for label, code in column.categories.items() if _NUMBER.fullmatch(label)}
    return {
        number: code for number, code in numbers.items() if not (number.is_integer() and 0 <= number < 2**24)
    }


def _number(cell: Any, column: Input, row: int) -> float:
    if str(cell) in column.categories:
        return column.categories[str(cell)]
    if cell is None or type(cell).__name__ == "NAType":
        return np.nan
    if isinstance(cell, int | float | np.integer | np.floating | np.bool_):
        return float(cell)
    wanted = f"one of {', '.join(column.categories)}" if column.categories else "a number"
    raise ShearcastError(f"Row {row}, column {column.name!r}: {str(cell)!r} is not {wanted}.")
