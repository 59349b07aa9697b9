"""What the reader made of each column, for a person to check."""

import numpy as np

from shearcast.tables import roles
from shearcast.tables.dataset import default_group, why_not_input
from shearcast.tables.names import tidy
from shearcast.tables.numbers import Kind
from shearcast.tables.phrases import listed, quoted
from shearcast.tables.table import Column, Table

HEADINGS = ("Column", "Unit", "Read as", "Filled", "Values", "Not numbers")


def describe(table: Table) -> list[tuple[str, ...]]:
    """A row for each column, under HEADINGS."""
    group = default_group(table)
    return [
        (
            column.name,
            column.stated_unit,
            "the group" if column is group else _role(table, column),
            *_contents(table, column),
        )
        for column in table.columns
    ]


def check_numbers(table: Table) -> None:
    """Raise an error for the first mistyped number in a column of measurements."""
    for column in table.columns:
        if why_not_input(table, column) is None:
            table.numbers(column, gaps=True)


def _role(table: Table, column: Column) -> str:
    return why_not_input(table, column) or ("a strength" if roles.is_strength(column) else "numbers")


def _contents(table: Table, column: Column) -> tuple[str, str, str]:
    read = table.read(column)
    if why_not_input(table, column):
        labels = column.cells.filter(column.cells != "")
        kinds = labels.unique(maintain_order=True)
        return f"{len(labels):,}", listed((tidy(label)[:24] for label in kinds), len(kinds), most=3), ""
    numbers = read.values[read.kinds == Kind.NUMBER]
    others = np.flatnonzero(read.kinds > Kind.BLANK)
    marks = (f"{quoted(column.cells[row])} on {table.place(row)}" for row in map(int, others))
    span = f"{numbers.min():g} to {numbers.max():g}" if len(numbers) else ""
    return f"{len(numbers):,}", span, listed(marks, len(others), most=3)
