"""The start of each row of Working: fetch what was typed, turn it into numbers, and judge each input."""

import re
from dataclasses import dataclass
from enum import IntEnum

from shearcast.backends.excel import limits, names
from shearcast.backends.excel.ledger import Column, Constants, Table, Working, span
from shearcast.backends.text import one_line
from shearcast.model import Input, Model
from shearcast.model.numbers import SPREADSHEET


class State(IntEnum):
    """What is wrong with an input, worst last. From BLANK on there is no prediction."""

    FINE = 0
    MISSING = 1
    OUTSIDE = 2
    BLANK = 3
    NOT_A_NUMBER = 4
    UNKNOWN_LABEL = 5
    BELOW_FLOOR = 6

    @property
    def wording(self) -> str:
        return _WORDING[self]


_WORDING = {
    State.FINE: "in range",
    State.MISSING: "missing, which is allowed",
    State.OUTSIDE: "outside the training range",
    State.BLANK: "blank",
    State.NOT_A_NUMBER: "not a number",
    State.UNKNOWN_LABEL: "not one of its labels",
    State.BELOW_FLOOR: "too low to take its logarithm",
}
_LIMITS = ("Lowest", "Highest", "Must be above", "Missing from", "Missing to")
_LOW, _HIGH, _FLOOR, _BAND_LOW, _BAND_HIGH = range(len(_LIMITS))


@dataclass(frozen=True)
class Entries:
    fetched: list[Column]
    """The sample's name, then each input as typed."""
    values: list[Column]
    """Each input as a number or a category's code; "" where it is missing."""
    states: list[Column]
    worst: Column
    usable: Column
    inputs: Table
    labels: dict[int, Table]
    """For each categorical input: its labels, their numbers and their codes."""
    wording: Table

    def describe(self, state: str) -> str:
        return f"INDEX({self.wording.column(-1)},{state}+1)"

    def status(self, done: Column) -> str:
        """The formula for a sample's status in words."""
        worst = self.worst
        culprit = f"INDEX({self.inputs.column(-1)},MATCH({worst},{span(self.states)},0))"
        refusal = f'"{names.REFUSED}"&{culprit}&" is "&{self.describe(str(worst))}'
        strays = "&".join(
            f'IF({state}={State.OUTSIDE},", "&{self.inputs.label(index)},"")'
            for index, state in enumerate(self.states)
        )
        answered = f'IF({worst}={State.OUTSIDE},"{names.OUTSIDE}"&MID({strays},3,9999),"{names.IN_RANGE}")'
        overflow = f'"{names.REFUSED}the calculation has no finite result"'
        return f'IF({worst}="","",IF({done},{answered},IF({self.usable},{overflow},{refusal})))'


def add_entries(model: Model, working: Working, constants: Constants) -> Entries:
    inputs = _limits_table(model, constants)
    labels = {
        i: _labels_table(column, constants) for i, column in enumerate(model.inputs) if column.categories
    }
    wording = constants.table(
        "States",
        "Working gives each input one of these. From 3 on there is no prediction.",
        ["The input is", "State"],
        [(text, int(state)) for state, text in _WORDING.items()],
    )
    # A direct reference would follow a cell that is cut and pasted, and read another sample's value. Each
    # source begins and ends with a locked cell, which cannot move.
    titles = ["Name", *(one_line(column.name) for column in model.inputs)]
    fetched = [
        working.add("As typed", title, f'IF(INDEX({{source}},{place})="","",INDEX({{source}},{place}))')
        for place, title in enumerate(titles, start=2)
    ]
    values, judged = [], []
    for index, (column, value) in enumerate(zip(model.inputs, fetched[1:], strict=True)):
        if column.categories:
            value = working.add("As numbers", value.label, _code(column, value, labels[index]))
        given = value
        if column.missing_band:
            band = f"AND({value}>={inputs.cell(index, _BAND_LOW)},{value}<={inputs.cell(index, _BAND_HIGH)})"
            value = working.add(
                "As numbers", value.label, f'IF(ISNUMBER({value}),IF({band},"",{value}),{value})'
            )
        values.append(value)
        judged.append(value if column.allow_missing else given)
    states = [
        working.add("State", value.label, _state(column, value, inputs, index, labels.get(index)))
        for index, (column, value) in enumerate(zip(model.inputs, judged, strict=True))
    ]
    worst = working.add(
        "State", "Worst", f'IF(COUNTBLANK({span(fetched)})={len(fetched)},"",MAX({span(states)}))'
    )
    usable = working.add("State", "Usable", f'IF({worst}="",FALSE,{worst}<{State.BLANK})')
    return Entries(fetched, values, states, worst, usable, inputs, labels, wording)


def _limits_table(model: Model, constants: Constants) -> Table:
    # Each limit moves to the nearest number of 14 digits that sorts such numbers as the limit itself does.
    up, down = SPREADSHEET.up, SPREADSHEET.down
    rows = []
    for column in model.inputs:
        ends = (None, None) if column.categories else (up(column.low), down(column.high))
        floor = None if column.floor is None else down(column.floor)
        band = (
            (up(column.missing_band[0]), down(column.missing_band[1]))
            if column.missing_band
            else (None, None)
        )
        rows.append((one_line(column.name), *ends, floor, *band))
    used = max([_HIGH, *(i for row in rows for i, limit in enumerate(row[1:]) if limit is not None)]) + 1
    note = "The training range of each input, ends included."
    return constants.table("Inputs", note, ["Input", *_LIMITS[:used]], [row[: used + 1] for row in rows])


def _labels_table(column: Input, constants: Constants) -> Table:
    name = one_line(column.name)
    limits.require_at_most(len(column.categories), limits.MAX_LABELS, f"labels for {name}")
    rows = [(label, number, code) for number, (label, code) in enumerate(column.categories.items(), start=1)]
    return constants.table(
        f"Labels of {name}", "Capitals and spaces matter.", ["Label", "Number", "Code"], rows
    )


def _code(column: Input, typed: Column, labels: Table) -> str:
    # MATCH would ignore case, though "Cl" and "CL" are different soils, and take "*" for a wildcard.
    number = "+".join(f"EXACT({typed},{labels.label(row)})*{row + 1}" for row in range(labels.rows))
    code = f'IFERROR(VLOOKUP({number},{labels.column(0, 2)},2,FALSE),"unknown")'
    # A number may stand for a code only where it cannot be taken for a label.
    if not any(re.fullmatch(r"[-+\d.,eE ]*\d[-+\d.,eE ]*", label) for label in column.categories):
        code = f"IF(ISNUMBER({typed}),{typed},{code})"
    return f'IF({typed}="","",{code})'


def _state(column: Input, value: Column, inputs: Table, index: int, labels: Table | None) -> str:
    if labels:
        wrong = State.UNKNOWN_LABEL
        number = f"IF(ISNUMBER(MATCH({value},{labels.column(1)},0)),{State.FINE},{wrong})"
    else:
        wrong = State.NOT_A_NUMBER
        outside = f"OR({value}<{inputs.cell(index, _LOW)},{value}>{inputs.cell(index, _HIGH)})"
        number = f"IF({outside},{State.OUTSIDE},{State.FINE})"
    if column.floor is not None:
        number = f"IF({value}<={inputs.cell(index, _FLOOR)},{State.BELOW_FLOOR},{number})"
    blank = State.MISSING if column.allow_missing else State.BLANK
    return f'IF(ISNUMBER({value}),{number},IFERROR(IF({value}="",{blank},{wrong}),{wrong}))'
